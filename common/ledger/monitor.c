/* SPDX-License-Identifier: GPL-2.0-or-later */
/* slurmd's figures, or else a meter of our own on a private ledger. */
#include "ledger/monitor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ledger/bulletin.h"
#include "ledger/meter.h"

/* Counters step each millisecond, so this gives their power to a hundredth. */
#define FIRST_SPAN_US 100000

/* Follows the sensors, so that no wrap is missed between two reads. */
struct follower {
    struct sj_ledger *ledger;
    struct sj_meter *meter;
    pthread_t thread;
    bool started;
    _Atomic bool stop;
    struct sj_book book;
};

struct sj_monitor {
    char *root_path, *node;
    struct sj_root *root;
    struct sj_options options;
    struct follower *follower;
    struct sj_snapshot snapshot;
};

static void *follow(void *arg)
{
    struct follower *follower = arg;

    while (!follower->stop)
        sj_meter_serve(follower->meter);
    return NULL;
}

static void stop_follower(struct follower *follower)
{
    if (!follower)
        return;
    follower->stop = true;
    if (follower->started) {
        sj_bell_ring(&sj_ledger_desk(follower->ledger)->asks);
        pthread_join(follower->thread, NULL);
    }
    sj_meter_destroy(follower->meter);
    sj_ledger_close(follower->ledger);
    free(follower);
}

static struct follower *start_follower(const struct sj_monitor *monitor, struct sj_error *err)
{
    struct follower *follower = calloc(1, sizeof(*follower));

    sj_errprintf(err, "out of memory or threads");
    if (!follower || !(follower->ledger = sj_ledger_open_private(err)) ||
        !(follower->meter = sj_meter_create(follower->ledger, monitor->root_path, &monitor->options,
                                            NULL, NULL, err)) ||
        sj_meter_check_sensors(follower->meter, err) < 0)
        goto fail;
    sj_meter_tick(follower->meter);
    usleep(FIRST_SPAN_US);
    sj_meter_tick(follower->meter);
    if (sj_thread_start(&follower->thread, "sjoule-meter", follow, follower) < 0)
        goto fail;
    follower->started = true;
    return follower;
fail:
    stop_follower(follower);
    return NULL;
}

struct sj_monitor *sj_monitor_create(const char *root, const char *node,
                                     const struct sj_options *options, struct sj_error *err)
{
    struct sj_monitor *monitor = calloc(1, sizeof(*monitor));

    sj_errprintf(err, "out of memory");
    if (!monitor || !(monitor->root_path = strdup(root)) ||
        (node && !(monitor->node = strdup(node))) || !(monitor->root = sj_root_create(root, err))) {
        sj_monitor_destroy(monitor);
        return NULL;
    }
    monitor->options = *options;
    monitor->options.core_weights = false;
    return monitor;
}

void sj_monitor_destroy(struct sj_monitor *monitor)
{
    if (!monitor)
        return;
    stop_follower(monitor->follower);
    sj_root_destroy(monitor->root);
    free(monitor->root_path);
    free(monitor->node);
    free(monitor);
}

static bool read_bulletin(struct sj_monitor *monitor, bool jobs)
{
    struct sj_names nodes = sj_root_list(monitor->root, "*", SJ_RUN_FOLDER);
    char folder[320];
    bool found = false;

    for (size_t i = 0; i < nodes.count && !found; i++) {
        snprintf(folder, sizeof(folder), SJ_RUN_FOLDER "/%s", nodes.names[i]);
        found = (!monitor->node || strcmp(monitor->node, nodes.names[i]) == 0) &&
                sj_bulletin_read(&monitor->snapshot, monitor->root, folder, jobs, geteuid());
    }
    sj_names_free(&nodes);
    return found;
}

const struct sj_snapshot *sj_monitor_read(struct sj_monitor *monitor, bool jobs,
                                          struct sj_error *err)
{
    if (read_bulletin(monitor, jobs)) {
        stop_follower(monitor->follower);
        monitor->follower = NULL;
        return &monitor->snapshot;
    }
    if (monitor->node) {
        errno = ENOENT;
        sj_errprintf(err, "no slurmd on this machine publishes figures for node %s", monitor->node);
        return NULL;
    }
    if (!monitor->follower && !(monitor->follower = start_follower(monitor, err)))
        return NULL;
    sj_ledger_copy_book(monitor->follower->ledger, &monitor->follower->book);
    sj_snapshot_take(&monitor->snapshot, &monitor->follower->book, NULL);
    return &monitor->snapshot;
}
