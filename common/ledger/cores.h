/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter's view of the cores: from their counters to a price for each CPU. */
#ifndef SJOULE_LEDGER_CORES_H
#define SJOULE_LEDGER_CORES_H

#include "ledger/channels.h"

struct sj_cores;

/* NULL where the options ask for CPU time alone. */
struct sj_cores *sj_cores_create(const struct sj_channels *channels, const struct sj_root *root,
                                 const struct sj_options *options);
void sj_cores_destroy(struct sj_cores *cores);

/* After the channels have searched again. What was learned stays. */
void sj_cores_rebind(struct sj_cores *cores);

/* For every interval. cores may be NULL. */
void sj_cores_observe(struct sj_cores *cores, const struct sj_interval *interval);

/* Have the PMU read, beside the sampler's batch of cores. True once it has been. */
void sj_cores_request(struct sj_cores *cores);
bool sj_cores_wait(struct sj_cores *cores, uint64_t timeout_ns);

/* Price the intervals since the last call, from fresh readings. The first call only takes a
 * starting point. */
void sj_cores_update(struct sj_cores *cores);

/* Forget readings and prices, and release the PMU. */
void sj_cores_rest(struct sj_cores *cores);
bool sj_cores_are_resting(const struct sj_cores *cores);

/* For struct sj_site; NULL while there are none, or if cores is. */
const struct sj_prices *sj_cores_prices(const struct sj_cores *cores);

#endif
