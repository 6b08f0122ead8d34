/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter's view of per-core counters: from their readings to a price for each CPU. */
#ifndef SJOULE_LEDGER_CORES_H
#define SJOULE_LEDGER_CORES_H

#include "ledger/channels.h"

struct sj_cores;

/* NULL where no core has a counter. Valid until the channels search again. */
struct sj_cores *sj_cores_create(const struct sj_channels *channels);
void sj_cores_destroy(struct sj_cores *cores);

/* Price the time since the last call, from a fresh batch of readings and each CPU's busy time
 * so far. The first call only takes a starting point. */
void sj_cores_update(struct sj_cores *cores, const uint64_t *busy_ns);

/* Forget readings and prices, because the counters are no longer followed. */
void sj_cores_rest(struct sj_cores *cores);
bool sj_cores_are_resting(const struct sj_cores *cores);

/* For struct sj_site; NULL while resting, or if cores is. */
const double *sj_cores_prices(const struct sj_cores *cores);

#endif
