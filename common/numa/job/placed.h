/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Placement: where memory lies, against where its threads run. It needs no PMU. */
#ifndef SJOULE_NUMA_JOB_PLACED_H
#define SJOULE_NUMA_JOB_PLACED_H

#include "numa/profile.h"

/* Anonymous and shared memory. Arrays are by the geometry's nodes. For each task, local is
 * the sum over nodes of min(its memory there, all its memory x its share of CPU time there). That
 * is an upper bound on locality, and no measure of traffic. */
struct sj_placed {
    uint64_t local_bytes, remote_bytes; /* both 0 where there is no score, as with one node */
    uint64_t bytes[SJ_MAX_NODES];
    double cpu_time[SJ_MAX_NODES]; /* of one task, in any unit */
};

uint64_t sj_placed_total(const struct sj_placed *placed);

/* Add another task, step or job. */
void sj_placed_add(struct sj_placed *sum, const struct sj_placed *part);

/* Work out the score of one task, once. */
void sj_placed_judge(struct sj_placed *task, const struct sj_geometry *geometry);

/* Make this the profile's placement. */
void sj_placed_store(const struct sj_placed *placed, struct sj_profile *profile);

/* The whole node's memory. Its counters do not say whose that is, so there is no score. */
int sj_placed_of_node(struct sj_placed *placed, const struct sj_root *root,
                      const struct sj_geometry *geometry, struct sj_error *err);

/* One process. The kernel has no counters for that, so this alone reads numa_maps, which walks the
 * page tables at 7 to 10 ms for each GiB: call it only for a process that the user named. */
int sj_placed_of_process(struct sj_placed *placed, const struct sj_root *root,
                         const struct sj_geometry *geometry, int pid, struct sj_error *err);

#endif
