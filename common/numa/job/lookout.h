/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Following a job's placement: often enough to see its peak, and within a share of one CPU. */
#ifndef SJOULE_NUMA_JOB_LOOKOUT_H
#define SJOULE_NUMA_JOB_LOOKOUT_H

#include "base/units.h"
#include "numa/job/tasks.h"

/* Zeroed, with `job` set, is new. */
struct sj_lookout {
    struct sj_job_folder job;
    uint64_t due_ns, newest_step_ns;
    uint64_t read_ns, read_cost_ns; /* when the tasks were last read, and the CPU time it took */
    uint64_t read_bytes;            /* the job's memory then, or less if it has shrunk since */
    struct sj_peak peak;
};

/* A step is starting. */
void sj_lookout_expect(struct sj_lookout *lookout, uint64_t now_ns);

/* Call at due_ns. Keeps the job's peak in the profile, with the nodes' free memory then. */
void sj_lookout_look(struct sj_lookout *lookout, const struct sj_root *root,
                     struct sj_profile *profile, sj_step_placed_fn each, void *arg);

#endif
