/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which processes count, where the kernel does not say or the caller wants tags. */
#ifndef SJOULE_NUMA_LIVE_FAMILY_H
#define SJOULE_NUMA_LIVE_FAMILY_H

#include "numa/live/proc.h"
#include "numa/live/sampler.h"

struct sj_family;

/* `processes` are those of a request that names any; the list must outlive the family.
 * `filtered` says that the kernel samples only the request's target. */
struct sj_family *sj_family_create(const struct sj_root *root,
                                   const struct sj_live_request *request,
                                   const struct sj_ids *processes, bool filtered);
void sj_family_destroy(struct sj_family *family);

/* 0 for a stranger. */
int sj_family_tag(struct sj_family *family, int pid, uint64_t now_ns);

/* True the first time for a process, and then now and again: no record tells of mremap(). */
bool sj_family_maps_due(struct sj_family *family, int pid, uint64_t now_ns);

void sj_family_fork(struct sj_family *family, int pid, int parent);
void sj_family_exec(struct sj_family *family, int pid, uint64_t now_ns);

#endif
