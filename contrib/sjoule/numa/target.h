/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is watched live: the node, a job on it, or processes with their children. */
#ifndef SJOULE_SJOULE_NUMA_TARGET_H
#define SJOULE_SJOULE_NUMA_TARGET_H

#include "numa/job/tasks.h"
#include "numa/live/sampler.h"
#include "sjoule/numa/request.h"

struct target {
    const struct sj_root *root;
    const struct sj_geometry *geometry;
    uint32_t job_id;
    const int *pids;
    size_t npids;
    bool is_command;         /* pids[0] waits to exec */
    struct sj_cgroup cgroup; /* the job's, from target_find() */
    struct sj_job_folder folder;
};

/* Fails with ESRCH if the job or one of the processes is not here. */
int target_find(struct target *target, struct sj_error *err);
bool target_has_ended(const struct target *target);

struct sj_live *target_sample(const struct target *target, enum sj_method method, uint32_t period,
                              struct sj_error *err);

int target_place(const struct target *target, struct sj_placed *placed, struct sj_error *err);

#endif
