/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a CPU second costs on each core. Pure. */
#ifndef SJOULE_LEDGER_PRICE_H
#define SJOULE_LEDGER_PRICE_H

#include "ledger/attribution.h"
#include "machine/counters.h"

/* What counters say of one CPU, as rates. */
struct sj_cpu_load {
    bool has_watts, has_counts;
    double watts;           /* of its whole core; only on the core's first CPU */
    double giga[SJ_COUNTS]; /* events in a nanosecond */
};

/* The intervals since the last tick. Zeroed is new. */
struct sj_second {
    uint64_t ns;
    bool inexact[SJ_MAX_SOCKETS][SJ_SOCKET_PARTS];
    uint64_t uj[SJ_MAX_SOCKETS][SJ_SOCKET_PARTS], idle_uj[SJ_MAX_SOCKETS][SJ_SOCKET_PARTS];
    uint64_t busy_ns[SJ_MAX_CPUS];
    struct sj_cpu_load cpus[SJ_MAX_CPUS]; /* for the caller to fill in */
};

void sj_second_add(struct sj_second *second, const struct sj_layout *layout,
                   const struct sj_interval *interval);

/* What has been learned of a machine. */
struct sj_tariff;

/* Release it with free(). */
struct sj_tariff *sj_tariff_create(void);

/* Learn from a second, and price it. A core is taken to draw what its own counter shows, plus its
 * counted events at the weights that best explain the sockets' power, plus a share of the rest by
 * its time awake. A core too quiet to tell gets its socket's mean. */
void sj_price(struct sj_prices *prices, struct sj_tariff *tariff, const struct sj_layout *layout,
              const struct sj_second *second);

#endif
