/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a CPU second costs on each core, from per-core counters. Pure. */
#ifndef SJOULE_LEDGER_PRICE_H
#define SJOULE_LEDGER_PRICE_H

#include "ledger/attribution.h"

/* One core over about a second. */
struct sj_core_load {
    double watts;
    double busy; /* busy CPUs, so up to 2 with SMT */
    uint8_t socket;
    double price; /* result: against the mean of the socket's busy cores */
};

/* floor_watts holds, by socket, what a core with nothing to do draws. It is kept up to date here,
 * and starts at 0. A core too quiet to tell gets the mean price. */
void sj_price_cores(struct sj_core_load *cores, size_t count, double floor_watts[SJ_MAX_SOCKETS]);

#endif
