/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Placement: where memory lies, against where its threads run. It needs no PMU. */
#ifndef SJOULE_NUMA_JOB_PLACED_H
#define SJOULE_NUMA_JOB_PLACED_H

#include "machine/nodes.h"

/* Nodes past this many are left out. */
#define SJ_PLACED_NODES 64

/* Anonymous and shared memory. Arrays are indexed as sj_numa_nodes_at(). For each task, local is
 * the sum over nodes of min(its memory there, all its memory x its share of CPU time there). That
 * is an upper bound on locality, and no measure of traffic. */
struct sj_placed {
    bool has_score; /* false with one node or no memory; then local and remote are 0 */
    uint64_t local_bytes, remote_bytes;
    uint64_t bytes[SJ_PLACED_NODES];
    double cpu_share[SJ_PLACED_NODES]; /* adds up to 1, or to 0 if no thread was found */
};

/* The whole node: its memory against its CPUs' busy time since boot. Reads counters only. */
int sj_placed_of_node(struct sj_placed *placed, const struct sj_root *root,
                      const struct sj_numa_nodes *nodes, struct sj_error *err);

/* A job that runs on this node, now, from its tasks' cgroups. Reads counters only. ESRCH if it has
 * no memory cgroup here. */
int sj_placed_of_job(struct sj_placed *placed, const struct sj_root *root,
                     const struct sj_numa_nodes *nodes, uint32_t job_id, struct sj_error *err);

/* One process. The kernel has no counters for that, so this alone reads numa_maps, which walks the
 * page tables at 7 to 10 ms for each GiB: call it only for a process that the user named. */
int sj_placed_of_process(struct sj_placed *placed, const struct sj_root *root,
                         const struct sj_numa_nodes *nodes, int pid, struct sj_error *err);

#endif
