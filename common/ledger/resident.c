/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter's thread in slurmd. */
#include "ledger/resident.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ledger/archivist.h"
#include "ledger/meter.h"

#define RETRY_NS (10 * SJ_SECOND)
#define STOP_NS (3 * SJ_SECOND)

struct sj_resident {
    struct sj_places places;
    sj_log_fn log;
    struct sj_options options;
    struct sj_lasting saved;
    pthread_t thread;
    sj_bell stop;
    pthread_mutex_t lock; /* other threads use `ledger` only under it */
    struct sj_ledger *ledger;
};

struct sj_places sj_places_of_node(const char *node, const char *slurm_conf)
{
    struct sj_places places = {.root = "/"};

    snprintf(places.node, sizeof(places.node), "%s", node);
    snprintf(places.ledger, sizeof(places.ledger), SJ_RUN_FOLDER "/%s", places.node);
    sj_options_locate(slurm_conf, places.conf, sizeof(places.conf));
    return places;
}

static void set_ledger(struct sj_resident *resident, struct sj_ledger *ledger)
{
    pthread_mutex_lock(&resident->lock);
    sj_ledger_close(resident->ledger);
    resident->ledger = ledger;
    pthread_mutex_unlock(&resident->lock);
}

/* A step that stands in lets go when it next wakes and finds the resident's lock taken. */
static bool take_office(struct sj_resident *resident)
{
    for (uint64_t pause_ns = SJ_MS; !resident->stop; pause_ns = sj_min(2 * pause_ns, SJ_SECOND)) {
        if (sj_ledger_lock(resident->ledger, SJ_LOCK_RESIDENT) &&
            sj_ledger_lock(resident->ledger, SJ_LOCK_METER))
            return true;
        sj_bell_ring(&sj_ledger_desk(resident->ledger)->asks);
        sj_bell_wait(&resident->stop, 0, sj_now_ns() + pause_ns);
    }
    return false;
}

/* Returns when told to stop, or when the ledger is lost. */
static int keep_ledger(struct sj_resident *resident, struct sj_error *err)
{
    const struct sj_places *places = &resident->places;
    struct sj_ledger *ledger = resident->ledger;
    struct sj_meter *meter = NULL;
    char folder[PATH_MAX];
    int rc = 0;

    snprintf(folder, sizeof(folder), "%s/%s", resident->options.state_directory, places->node);
    struct sj_archivist *archivist =
        sj_archivist_start(ledger, places->root, folder, &resident->saved, resident->log);
    if (take_office(resident) && !(meter = sj_meter_create(ledger, places->root, &resident->options,
                                                           &resident->saved, resident->log, err)))
        rc = -1;
    if (meter)
        sj_meter_post_in(meter, places->ledger, places->node);
    while (meter && !resident->stop && sj_ledger_is_intact(ledger))
        sj_meter_serve(meter);
    if (meter && resident->stop)
        sj_meter_tick(meter);
    sj_meter_destroy(meter);
    sj_ledger_unlock(ledger, SJ_LOCK_METER);
    sj_ledger_unlock(ledger, SJ_LOCK_RESIDENT);
    sj_archivist_stop(archivist);
    return rc;
}

static void *run(void *arg)
{
    struct sj_resident *resident = arg;
    struct sj_error err, logged = {""};

    sj_options_load(&resident->options, resident->places.conf, resident->log);
    while (!resident->stop) {
        if (!resident->ledger || !sj_ledger_is_intact(resident->ledger))
            set_ledger(resident, sj_ledger_open(resident->places.ledger, &err));
        if (resident->ledger && keep_ledger(resident, &err) == 0)
            continue;
        if (strcmp(err.text, logged.text) != 0)
            sj_logf(resident->log, SJ_LOG_ERROR, "no joules are reported: %s", err.text);
        logged = err;
        sj_bell_wait(&resident->stop, 0, sj_now_ns() + RETRY_NS);
    }
    return NULL;
}

struct sj_resident *sj_resident_start(const struct sj_places *places, sj_log_fn log)
{
    struct sj_resident *resident = calloc(1, sizeof(*resident));

    if (!resident)
        return NULL;
    resident->places = *places;
    resident->log = log;
    pthread_mutex_init(&resident->lock, NULL);
    /* Here, so that the node's joules do not read 0 for a moment after a reconfigure. */
    resident->ledger = sj_ledger_open(places->ledger, NULL);
    if (sj_thread_start(&resident->thread, "sjoule-meter", run, resident) < 0) {
        sj_ledger_close(resident->ledger);
        free(resident);
        return NULL;
    }
    return resident;
}

void sj_resident_stop(struct sj_resident *resident)
{
    if (!resident)
        return;
    sj_bell_ring(&resident->stop);
    pthread_mutex_lock(&resident->lock);
    if (resident->ledger)
        sj_bell_ring(&sj_ledger_desk(resident->ledger)->asks);
    pthread_mutex_unlock(&resident->lock);
    if (!sj_thread_join(resident->thread, STOP_NS))
        return;
    sj_ledger_close(resident->ledger);
    pthread_mutex_destroy(&resident->lock);
    free(resident);
}

struct sj_usage sj_resident_usage(struct sj_resident *resident, bool settled)
{
    const struct sj_payer node = {.slot = -1};
    struct sj_usage usage = {0};

    pthread_mutex_lock(&resident->lock);
    if (resident->ledger && settled)
        sj_usage_settle(resident->ledger, node, SJ_ANSWER_NS, &usage);
    else if (resident->ledger)
        usage = sj_usage_read(resident->ledger, node);
    pthread_mutex_unlock(&resident->lock);
    return usage;
}
