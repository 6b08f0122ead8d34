/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a CPU second costs on each core. */
#include "ledger/price.h"

/* Busy time comes in ticks of 10 ms, so below this a core's watts for each busy CPU are noise. */
#define MIN_BUSY 0.05

static double dynamic_watts(const struct sj_core_load *core, const double *floor_watts)
{
    return core->watts > floor_watts[core->socket] ? core->watts - floor_watts[core->socket] : 0;
}

void sj_price_cores(struct sj_core_load *cores, size_t count, double floor_watts[SJ_MAX_SOCKETS])
{
    double resting_watts[SJ_MAX_SOCKETS] = {0}, resting[SJ_MAX_SOCKETS] = {0};
    double watts[SJ_MAX_SOCKETS] = {0}, busy[SJ_MAX_SOCKETS] = {0};

    for (const struct sj_core_load *core = cores; core < cores + count; core++) {
        if (core->busy > 0)
            continue;
        resting_watts[core->socket] += core->watts;
        floor_watts[core->socket] = resting_watts[core->socket] / ++resting[core->socket];
    }
    for (const struct sj_core_load *core = cores; core < cores + count; core++) {
        if (core->busy < MIN_BUSY)
            continue;
        watts[core->socket] += dynamic_watts(core, floor_watts);
        busy[core->socket] += core->busy;
    }
    for (struct sj_core_load *core = cores; core < cores + count; core++) {
        core->price = 1;
        if (core->busy >= MIN_BUSY && watts[core->socket] > 0)
            core->price = dynamic_watts(core, floor_watts) / core->busy /
                          (watts[core->socket] / busy[core->socket]);
    }
}
