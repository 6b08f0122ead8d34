/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPU time of the nodes and of sampled processes and threads, into a profile. */
#ifndef SJOULE_NUMA_LIVE_USAGE_H
#define SJOULE_NUMA_LIVE_USAGE_H

#include "numa/profile.h"

struct sj_cpu_usage;

struct sj_cpu_usage *sj_cpu_usage_create(const struct sj_root *root, const struct sj_cpuset *cpus);
void sj_cpu_usage_destroy(struct sj_cpu_usage *usage);

/* Add what the profile's rows have used since the last call. A process takes its time with it when
 * it ends, so call this every second or so. */
void sj_cpu_usage_update(struct sj_cpu_usage *usage, struct sj_profile *profile);

/* The same, add the busy time of the CPUs to their nodes, and start a new interval. Returns that
 * busy time. */
uint64_t sj_cpu_usage_close_interval(struct sj_cpu_usage *usage, struct sj_profile *profile);

#endif
