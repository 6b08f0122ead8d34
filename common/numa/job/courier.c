/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Taking profiles from /run to ProfileDirectory. */
#include "numa/job/courier.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "numa/job/call.h"
#include "numa/job/shelf.h"

#define WAITING "*.d[uo]*e"
#define ROUND_NS SJ_SECOND
#define TIDY_NS (60 * SJ_SECOND)
#define STOP_NS (200 * SJ_MS)
/* Longer than any prolog. */
#define WISH_SECONDS 86400

struct sj_courier {
    struct sj_places places;
    sj_log_fn log;
    struct sj_options options;
    pthread_t thread;
    sj_bell stop;
    struct sj_error failure; /* of the last round; empty if none */
};

static int deliver(const struct sj_places *places, int shelf, const char *name,
                   struct sj_error *err)
{
    struct sj_spool_path path = sj_spool_path(places, name);
    struct sj_spooled run;
    int source = sj_spool_parse(&run, name) ? open(path.text, O_RDONLY | O_CLOEXEC) : -1;
    int rc = source < 0 || shelf < 0 ? 0 : sj_shelf_put(shelf, places->node, &run, source, err);

    if (source >= 0 && rc == 0)
        unlink(path.text);
    sj_close(source);
    return rc;
}

/* A courier that was stuck when slurmd was reconfigured may wake. The lock keeps it from putting
 * an early copy over the final profile. */
int sj_courier_deliver(const struct sj_places *places, const char *directory, struct sj_error *err)
{
    int lock = open(sj_spool_path(places, "courier").text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0) {
        sj_close(lock);
        return sj_errprintf(err, "%s", lock < 0 ? strerror(errno) : "an earlier write is stuck");
    }
    struct sj_names names = sj_spool_list(places, WAITING);
    int shelf = *directory ? sj_shelf_open(directory, err) : -1;
    bool reachable = shelf >= 0 || !*directory, failed = !reachable;
    for (size_t i = 0; reachable && i < names.count; i++)
        failed |= deliver(places, shelf, names.names[i], err) < 0;
    sj_names_free(&names);
    sj_close(shelf);
    sj_close(lock);
    return failed ? -1 : 0;
}

static bool has_observer(const struct sj_places *places, uint32_t job_id)
{
    int fd = sj_call_socket(places, job_id, false);

    sj_close(fd);
    return fd >= 0 || (errno != ECONNREFUSED && errno != ENOENT);
}

void sj_courier_tidy(const struct sj_places *places)
{
    struct sj_names names = sj_spool_list(places, "[0-9]*");
    struct sj_spooled run;
    struct stat status;

    for (size_t i = 0; i < names.count; i++) {
        struct sj_spool_path path = sj_spool_path(places, names.names[i]);
        const char *suffix = strrchr(path.text, '.');
        uint32_t job_id = (uint32_t)strtoul(names.names[i], NULL, 10);
        if (!sj_spool_parse(&run, names.names[i])) {
            if (lstat(path.text, &status) == 0 && status.st_mtime + WISH_SECONDS < time(NULL) &&
                !has_observer(places, job_id))
                unlink(path.text);
        } else if (strcmp(suffix, ".live") == 0 && !has_observer(places, job_id)) {
            sj_spool_dispatch(places, &run, true);
            unlink(sj_spool_run_path(places, &run, "draft").text);
        }
    }
    sj_names_free(&names);
}

/* slurmd forks each step, and a child that closes a file on a hung file system hangs too. So this
 * thread gets descriptors of its own. It cannot log after that. */
static void leave_shared_descriptors(void)
{
    struct sj_root *root;
    int fd;

    if (unshare(CLONE_FILES) < 0 || !(root = sj_root_create("/proc/thread-self/fd", NULL)))
        return;
    struct sj_names names = sj_root_list(root, "*", ".");
    sj_root_destroy(root);
    for (size_t i = 0; i < names.count; i++)
        if (sj_is_numbered(names.names[i], "", &fd) && fd > STDERR_FILENO)
            close(fd);
    sj_names_free(&names);
}

static void *make_round(void *arg)
{
    struct sj_courier *courier = arg;

    leave_shared_descriptors();
    sj_courier_deliver(&courier->places, courier->options.profile_directory, &courier->failure);
    return NULL;
}

static void deliver_if_any(struct sj_courier *courier)
{
    struct sj_names waiting = sj_spool_list(&courier->places, WAITING);
    pthread_t thread;

    courier->failure = (struct sj_error){""};
    if (waiting.count && sj_thread_start(&thread, "sjoule-shelve", make_round, courier) == 0)
        pthread_join(thread, NULL);
    sj_names_free(&waiting);
}

static void *run(void *arg)
{
    struct sj_courier *courier = arg;
    const char *directory = courier->options.profile_directory;
    struct sj_error logged = {""};

    sj_options_load(&courier->options, courier->places.conf, NULL);
    for (uint64_t tidy_ns = 0, pause_ns = ROUND_NS; !courier->stop;) {
        if (sj_now_ns() >= tidy_ns) {
            sj_courier_tidy(&courier->places);
            tidy_ns = sj_now_ns() + TIDY_NS;
        }
        deliver_if_any(courier);
        const char *failure = courier->failure.text;
        if (*failure && strcmp(failure, logged.text) != 0 && !courier->stop)
            sj_logf(courier->log, SJ_LOG_ERROR, "profiles are not reaching %s: %s", directory,
                    failure);
        logged = courier->failure;
        pause_ns = *failure ? sj_min(2 * pause_ns, TIDY_NS) : ROUND_NS;
        sj_bell_wait(&courier->stop, 0, sj_now_ns() + (*directory ? pause_ns : TIDY_NS));
    }
    return NULL;
}

struct sj_courier *sj_courier_start(const struct sj_places *places, sj_log_fn log)
{
    struct sj_courier *courier = calloc(1, sizeof(*courier));

    if (!courier)
        return NULL;
    courier->places = *places;
    courier->log = log;
    if (sj_thread_start(&courier->thread, "sjoule-courier", run, courier) == 0)
        return courier;
    free(courier);
    return NULL;
}

void sj_courier_stop(struct sj_courier *courier)
{
    if (!courier)
        return;
    sj_bell_ring(&courier->stop);
    if (sj_thread_join(courier->thread, STOP_NS))
        free(courier);
}
