/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notes from memory to disk, and the recorder's keeper. */
#include "jobcomp/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/root.h"
#include "base/thread.h"
#include "base/units.h"
#include "jobcomp/spawn.h"
#include "recorder/protocol.h"

#define RING_NOTES 65536
#define TICK_MS 500
#define LONGEST_PAUSE_NS (64 * SJ_SECOND)

struct sj_relay {
    struct sj_relay_settings settings;
    sj_log_fn log;
    pthread_t thread;
    int stop; /* an eventfd */
    bool disk_failed;

    int recorder; /* its socket, or -1 */
    uint64_t started_ns, pause_ns;
    char line[1024];
    size_t line_length;

    _Atomic uint32_t noted, saved;
    struct recorder_note ring[RING_NOTES];
};

void sj_relay_note(struct sj_relay *relay, uint32_t job_id)
{
    uint32_t noted = relay->noted;

    if (noted - relay->saved == RING_NOTES)
        return;
    relay->ring[noted % RING_NOTES] = (struct recorder_note){.job_id = job_id, .time = time(NULL)};
    relay->noted = noted + 1;
}

static int append_notes(struct sj_relay *relay, int fd, uint32_t end)
{
    const off_t size = sizeof(struct recorder_note);
    struct stat file;

    flock(fd, LOCK_EX); /* where there are no locks, the sweep makes up for a lost race */
    if (fstat(fd, &file) < 0)
        return -1;
    for (off_t at = file.st_size / size * size; relay->saved != end;) {
        uint32_t first = relay->saved % RING_NOTES;
        size_t count = sj_min(end - relay->saved, RING_NOTES - first);
        ssize_t written = pwrite(fd, &relay->ring[first], count * size, at);
        if (written < size) {
            errno = written < 0 ? errno : ENOSPC;
            return -1;
        }
        relay->saved += (uint32_t)(written / size);
        at += written / size * size;
    }
    return fdatasync(fd);
}

static void save_notes(struct sj_relay *relay)
{
    char path[PATH_MAX + sizeof(RECORDER_NOTES)];
    uint32_t end = relay->noted;

    if (relay->saved == end)
        return;
    snprintf(path, sizeof(path), "%s/" RECORDER_NOTES, relay->settings.folder);
    mkdir(relay->settings.folder, 0700);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool failed = fd < 0 || append_notes(relay, fd, end) < 0;
    if (failed && !relay->disk_failed)
        sj_logf(relay->log, SJ_LOG_ERROR, "cannot write %s: %m; completion records wait", path);
    relay->disk_failed = failed;
    /* Closing is not enough if slurmctld has forked meanwhile. */
    if (fd >= 0)
        flock(fd, LOCK_UN);
    sj_close(fd);
}

/* The pause grows for as long as the recorder keeps dying young. */
static void start_recorder(struct sj_relay *relay)
{
    const struct sj_relay_settings *settings = &relay->settings;
    const char *comment = settings->comment ? RECORDER_COMMENT : NULL;
    const char *arguments[] = {
        NULL, RECORDER_RECORD, settings->slurm_conf, settings->folder, settings->log, comment,
        NULL};
    uint64_t now = sj_now_ns(), age = now - relay->started_ns;
    struct sj_error err;
    pid_t pid;

    if (age < relay->pause_ns)
        return;
    bool young = age < relay->pause_ns + SJ_SECOND;
    relay->pause_ns =
        young && relay->pause_ns ? sj_min(relay->pause_ns * 3 / 2, LONGEST_PAUSE_NS) : SJ_SECOND;
    relay->started_ns = now;
    relay->line_length = 0;
    if ((relay->recorder = sj_recorder_spawn(arguments, &pid, &err)) < 0)
        sj_logf(relay->log, SJ_LOG_ERROR, "%s; completion records wait", err.text);
    else
        sj_recorder_reap(pid); /* it detaches at once */
}

static void log_line(struct sj_relay *relay)
{
    size_t prefix = strlen(RECORDER_INFO);

    relay->line[relay->line_length] = '\0';
    relay->line_length = 0;
    if (strncmp(relay->line, RECORDER_INFO, prefix) == 0)
        sj_logf(relay->log, SJ_LOG_INFO, "%s", relay->line + prefix);
    else
        sj_logf(relay->log, SJ_LOG_ERROR, "%s", relay->line);
}

static void hear_recorder(struct sj_relay *relay)
{
    char heard[1024];
    ssize_t count = read(relay->recorder, heard, sizeof(heard));

    for (ssize_t i = 0; i < count; i++) {
        if (heard[i] == '\n')
            log_line(relay);
        else if (relay->line_length < sizeof(relay->line) - 1)
            relay->line[relay->line_length++] = heard[i];
    }
    if (count > 0)
        return;
    sj_logf(relay->log, SJ_LOG_ERROR, "sjoule-recorder has ended, and will be started again");
    sj_close(relay->recorder);
    relay->recorder = -1;
}

static void *run(void *arg)
{
    struct sj_relay *relay = arg;

    for (bool stopping = false; !stopping;) {
        if (relay->recorder < 0)
            start_recorder(relay);
        struct pollfd events[] = {{relay->stop, POLLIN, 0}, {relay->recorder, POLLIN, 0}};
        poll(events, SJ_COUNT(events), TICK_MS);
        if (events[1].revents)
            hear_recorder(relay);
        stopping = events[0].revents;
        save_notes(relay);
    }
    if (relay->recorder >= 0)
        shutdown(relay->recorder, SHUT_RDWR);
    sj_close(relay->recorder);
    return NULL;
}

struct sj_relay *sj_relay_create(const struct sj_relay_settings *settings, sj_log_fn log)
{
    struct sj_relay *relay = calloc(1, sizeof(*relay));

    if (!relay)
        return NULL;
    relay->settings = *settings;
    relay->log = log;
    relay->recorder = -1;
    relay->stop = eventfd(0, EFD_CLOEXEC);
    if (relay->stop >= 0 && sj_thread_start(&relay->thread, "sjoule-jobcomp", run, relay) == 0)
        return relay;
    sj_close(relay->stop);
    free(relay);
    return NULL;
}

void sj_relay_destroy(struct sj_relay *relay)
{
    if (!relay)
        return;
    eventfd_write(relay->stop, 1);
    if (!sj_thread_join(relay->thread, 2 * SJ_SECOND))
        return;
    sj_close(relay->stop);
    free(relay);
}
