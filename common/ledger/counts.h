/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Following every CPU's counters off the meter's thread, and making way for other tools. */
#ifndef SJOULE_LEDGER_COUNTS_H
#define SJOULE_LEDGER_COUNTS_H

#include "base/root.h"
#include "ledger/price.h"

struct sj_counts;

/* NULL where there are no counters. Every function here takes NULL. */
struct sj_counts *sj_counts_create(const struct sj_root *root);
void sj_counts_destroy(struct sj_counts *counts);

/* Start reading these CPUs, and release the counters of all others. Does nothing while the last
 * request is out.
 *
 * If a counter cannot be had, has to take turns or makes no sense, some other tool wants it. All
 * are then released for ten minutes. A task's own events yield to these, and so go unnoticed. */
void sj_counts_request(struct sj_counts *counts, const struct sj_cpuset *cpus);

/* True once the request is done. */
bool sj_counts_wait(struct sj_counts *counts, uint64_t timeout_ns);

/* The rates between the last two requests, if both were done in time. */
void sj_counts_fill(struct sj_counts *counts, struct sj_second *second);

#endif
