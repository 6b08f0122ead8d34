/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread that stands in for slurmd. */
#include "ledger/standby.h"

#include <stdlib.h>

#include "ledger/meter.h"

/* Counters take minutes to wrap, and a step that needs the meter rings. The pace is set by
 * suspension, for which Slurm has no hook. */
#define LOOK_NS (2 * SJ_SECOND)
/* For one that is at ease, in case the meter and all its sentries are killed together. */
#define EASY_LOOK_NS (120 * SJ_SECOND)
#define AWAY_NS (1500 * SJ_MS)
#define STOP_NS SJ_SECOND

struct sj_standby {
    struct sj_ledger *ledger;
    struct sj_slot *slot;
    struct sj_payer payer;
    struct sj_places places;
    bool (*is_suspended)(void);
    pthread_t thread;
    _Atomic bool stop, metering;
};

static void report_suspension(const struct sj_standby *standby)
{
    uint32_t suspended = standby->is_suspended();

    if (atomic_exchange(&standby->slot->suspended, suspended) != suspended)
        sj_bell_ring(&sj_ledger_desk(standby->ledger)->asks);
}

static bool is_needed(const struct sj_standby *standby)
{
    return !standby->stop && !sj_ledger_is_locked(standby->ledger, SJ_LOCK_RESIDENT);
}

/* Logs nothing: a step's errors go to the user's output, and slurmd has said it all. */
static void stand_in(struct sj_standby *standby)
{
    struct sj_options options;

    if (!is_needed(standby) || !sj_ledger_lock(standby->ledger, SJ_LOCK_METER))
        return;
    standby->metering = true;
    sj_options_load(&options, standby->places.conf, NULL);
    struct sj_meter *meter =
        sj_meter_create(standby->ledger, standby->places.root, &options, NULL, NULL, NULL);
    if (meter)
        sj_meter_post_in(meter, standby->places.ledger, standby->places.node);
    for (bool rivalled = false; meter && is_needed(standby);) {
        if (!rivalled && (rivalled = sj_ledger_has_rival(standby->ledger, standby->places.ledger)))
            sj_meter_yield_to_rival(meter);
        sj_meter_serve(meter);
        report_suspension(standby);
    }
    if (meter)
        sj_meter_settle(meter);
    sj_meter_destroy(meter);
    standby->metering = false;
    sj_ledger_unlock(standby->ledger, SJ_LOCK_METER);
}

/* The meter rings before it publishes, so just after a ring the book may be behind. Tickets spread
 * the long pauses evenly over time. */
static uint64_t next_look_ns(const struct sj_standby *standby, bool rung)
{
    uint64_t now_ns = sj_now_ns(), phase_ns = standby->payer.ticket * (EASY_LOOK_NS / 1000 * 382);

    if (rung || !sj_usage_read(standby->ledger, standby->payer).at_ease)
        return now_ns + LOOK_NS;
    return now_ns + EASY_LOOK_NS - (now_ns + phase_ns) % EASY_LOOK_NS;
}

static void *run(void *arg)
{
    struct sj_standby *standby = arg;
    const struct sj_payer node = {.slot = -1};
    uint32_t seen = standby->slot->bell;

    while (!standby->stop) {
        report_suspension(standby);
        uint32_t bell = standby->slot->bell;
        bool rung = bell != seen;
        if (rung || sj_usage_read(standby->ledger, node).as_of_ns + AWAY_NS < sj_now_ns())
            stand_in(standby);
        seen = bell;
        if (!standby->stop)
            sj_bell_wait(&standby->slot->bell, seen, next_look_ns(standby, rung));
    }
    return NULL;
}

struct sj_standby *sj_standby_start(struct sj_ledger *ledger, const struct sj_tenant *tenant,
                                    const struct sj_places *places, bool (*is_suspended)(void))
{
    struct sj_standby *standby = calloc(1, sizeof(*standby));

    if (!standby)
        return NULL;
    standby->ledger = ledger;
    standby->slot = sj_tenant_slot(tenant);
    standby->payer = sj_tenant_payer(tenant);
    standby->places = *places;
    standby->is_suspended = is_suspended;
    if (sj_thread_start(&standby->thread, "sjoule-standby", run, standby) < 0) {
        free(standby);
        return NULL;
    }
    return standby;
}

bool sj_standby_stop(struct sj_standby *standby)
{
    if (!standby)
        return true;
    standby->stop = true;
    sj_bell_ring(&standby->slot->bell);
    if (standby->metering)
        sj_bell_ring(&sj_ledger_desk(standby->ledger)->asks);
    if (!sj_thread_join(standby->thread, STOP_NS))
        return false;
    free(standby);
    return true;
}
