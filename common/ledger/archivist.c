/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread that writes the archive. */
#include "ledger/archivist.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "ledger/archive.h"
#include "machine/cpuinfo.h"

#define LOOK_NS (5 * SJ_SECOND)
#define SAVE_NS (300 * SJ_SECOND)

struct sj_archivist {
    const struct sj_ledger *ledger;
    sj_log_fn log;
    char folder[PATH_MAX / 2], machine[128];
    pthread_t thread;
    sj_bell stop;
    bool failing;
    struct sj_lasting lasting;
    struct sj_day written[SJ_KEPT_DAYS];
};

static void copy_lasting(const struct sj_book *book, void *arg)
{
    *(struct sj_lasting *)arg = book->lasting;
}

static int count_learned(const struct sj_lasting *lasting)
{
    int count = 0;

    for (int socket = 0; socket < SJ_MAX_SOCKETS; socket++)
        for (int part = 0; part < SJ_SOCKET_PARTS; part++)
            count += lasting->baselines[socket][part].learned;
    return count;
}

static void save(struct sj_archivist *archivist)
{
    struct sj_error err;
    int rc = sj_baselines_save(archivist->folder, archivist->machine, &archivist->lasting, &err);

    for (int i = 0; i < SJ_KEPT_DAYS; i++) {
        const struct sj_day *day = &archivist->lasting.days[i];
        const struct sj_totals *totals = &day->totals;
        if (!(totals->jobs_uj || totals->system_uj || totals->unallocated_uj) ||
            memcmp(day, &archivist->written[i], sizeof(*day)) == 0)
            continue;
        if (sj_daily_save(archivist->folder, sj_ledger_id(archivist->ledger), day, &err) < 0)
            rc = -1;
        else
            archivist->written[i] = *day;
    }
    if (rc < 0 && !archivist->failing)
        sj_logf(archivist->log, SJ_LOG_ERROR,
                "%s; jobs are still charged, but baselines and daily totals will not survive a "
                "reboot (see StateDirectory in sjoule.conf)",
                err.text);
    archivist->failing = rc < 0;
}

static void *run(void *arg)
{
    struct sj_archivist *archivist = arg;
    uint64_t saved_ns = sj_now_ns();
    int learned = count_learned(&archivist->lasting);
    bool stopping;

    do {
        sj_bell_wait(&archivist->stop, 0, sj_now_ns() + LOOK_NS);
        stopping = archivist->stop;
        sj_ledger_read(archivist->ledger, copy_lasting, &archivist->lasting);
        if (!stopping && count_learned(&archivist->lasting) <= learned &&
            sj_now_ns() - saved_ns < SAVE_NS)
            continue;
        save(archivist);
        learned = count_learned(&archivist->lasting);
        saved_ns = sj_now_ns();
    } while (!stopping);
    return NULL;
}

/* A baseline learned on other processors is no use, and a disk image may move between them. */
static void name_machine(const char *root_path, char *name, size_t size)
{
    struct sj_root *root = sj_root_create(root_path, NULL);
    struct sj_cpuinfo cpu = root ? sj_cpuinfo_read(root) : (struct sj_cpuinfo){0};

    snprintf(name, size, "%s (family %d model %d)", *cpu.name ? cpu.name : "unnamed", cpu.family,
             cpu.model);
    for (char *special = name; (special = strpbrk(special, "#;"));)
        *special = '_';
    sj_root_destroy(root);
}

struct sj_archivist *sj_archivist_start(const struct sj_ledger *ledger, const char *root,
                                        const char *folder, struct sj_lasting *saved, sj_log_fn log)
{
    struct sj_archivist *archivist = calloc(1, sizeof(*archivist));

    if (!archivist)
        return NULL;
    archivist->ledger = ledger;
    archivist->log = log;
    snprintf(archivist->folder, sizeof(archivist->folder), "%s", folder);
    name_machine(root, archivist->machine, sizeof(archivist->machine));
    sj_baselines_load(folder, archivist->machine, &archivist->lasting, log);
    *saved = archivist->lasting;
    if (sj_thread_start(&archivist->thread, "sjoule-archive", run, archivist) < 0) {
        free(archivist);
        return NULL;
    }
    return archivist;
}

void sj_archivist_stop(struct sj_archivist *archivist)
{
    if (!archivist)
        return;
    sj_bell_ring(&archivist->stop);
    pthread_join(archivist->thread, NULL);
    free(archivist);
}
