/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Placement from the cgroups of a job's tasks: counters only, so the cost does not grow with its
 * memory. */
#ifndef SJOULE_NUMA_JOB_TASKS_H
#define SJOULE_NUMA_JOB_TASKS_H

#include "machine/cgroup.h"
#include "numa/job/placed.h"

/* A job's group in the memory hierarchy. */
struct sj_job_folder {
    int version;
    char path[512];
};

/* The group of a job that runs on this node, from outside it. Its version is 0 if the job has none
 * in the memory hierarchy. */
struct sj_cgroup sj_job_find(const struct sj_root *root, uint32_t job_id);

/* Its version is 0 if there is none. */
struct sj_job_folder sj_job_folder_of(const struct sj_root *root, const struct sj_cgroup *job);

/* step is "0", "batch" and so on. */
typedef void (*sj_step_placed_fn)(void *arg, const char *step, const struct sj_placed *placed);

/* The job's placement now. `each`, which may be NULL, is given every step's. */
void sj_placed_of_tasks(struct sj_placed *placed, const struct sj_root *root,
                        const struct sj_geometry *geometry, const struct sj_job_folder *job,
                        sj_step_placed_fn each, void *arg);

/* All of the job's resident memory, from a single file. */
uint64_t sj_job_resident_bytes(const struct sj_root *root, const struct sj_geometry *geometry,
                               const struct sj_job_folder *job);

/* Memory within this fraction of the peak is still at the peak. */
#define SJ_PLATEAU 64

/* Placement at the peak of resident memory. Zeroed is new. */
struct sj_peak {
    uint64_t bytes;
    struct sj_placed placed;
};

/* True if `now` is taken as the peak. */
bool sj_peak_note(struct sj_peak *peak, const struct sj_placed *now);

/* Add each " N2=5" of a line, times `unit`, to its node. */
void sj_add_node_counts(uint64_t *counts, const struct sj_geometry *geometry, const char *line,
                        uint64_t unit);

/* Add a thread's CPU time to the node where it last ran. False if it has gone. */
bool sj_add_thread_time(double *times, const struct sj_root *root,
                        const struct sj_geometry *geometry, int tid);

#endif
