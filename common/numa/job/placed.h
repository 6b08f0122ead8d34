/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Placement: where memory lies, against where its threads run. It needs no PMU. */
#ifndef SJOULE_NUMA_JOB_PLACED_H
#define SJOULE_NUMA_JOB_PLACED_H

#include "numa/profile.h"

/* Anonymous and shared memory. Arrays are by the geometry's nodes. For each task, local is
 * the sum over nodes of min(its memory there, all its memory x its share of CPU time there). That
 * is an upper bound on locality, and no measure of traffic. */
struct sj_placed {
    bool has_score; /* false with one node or no memory; then local and remote are 0 */
    uint64_t local_bytes, remote_bytes;
    uint64_t bytes[SJ_MAX_NODES];
    double cpu_share[SJ_MAX_NODES]; /* adds up to 1, or to 0 if no thread was found */
};

uint64_t sj_placed_total(const struct sj_placed *placed);

/* Add another task, step or job. */
void sj_placed_add(struct sj_placed *sum, const struct sj_placed *part);

/* Work out the score of one task, whose cpu_share may be in any unit. */
void sj_placed_judge(struct sj_placed *task, const struct sj_geometry *geometry);

/* Make this the profile's placement. */
void sj_placed_store(const struct sj_placed *placed, struct sj_profile *profile);

/* The whole node: its memory against its CPUs' busy time since boot. Reads counters only. */
int sj_placed_of_node(struct sj_placed *placed, const struct sj_root *root,
                      const struct sj_geometry *geometry, struct sj_error *err);

/* A job that runs on this node, now, from its tasks' cgroups. Reads counters only. ESRCH if it has
 * no memory cgroup here. */
int sj_placed_of_job(struct sj_placed *placed, const struct sj_root *root,
                     const struct sj_geometry *geometry, uint32_t job_id, struct sj_error *err);

/* One process. The kernel has no counters for that, so this alone reads numa_maps, which walks the
 * page tables at 7 to 10 ms for each GiB: call it only for a process that the user named. */
int sj_placed_of_process(struct sj_placed *placed, const struct sj_root *root,
                         const struct sj_geometry *geometry, int pid, struct sj_error *err);

#endif
