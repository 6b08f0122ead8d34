/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the profiles that are kept of a job: one for each node and run. */
#ifndef SJOULE_NUMA_JOB_KEPT_H
#define SJOULE_NUMA_JOB_KEPT_H

#include <stdbool.h>

#include "base/root.h"

struct sj_kept {
    char node[128];    /* Slurm's name for it */
    int64_t began;     /* when the run's extern step began there, in seconds since 1970 */
    char path[512];    /* below the root */
    bool is_on_node;   /* in this node's run folder, which is fresher than ProfileDirectory */
    char shelved[512]; /* where it is or will be in ProfileDirectory; empty without one */
};

struct sj_kept_list {
    size_t count;
    struct sj_kept *items; /* by node, then oldest run first; no run of a node comes twice */
};

/* List what this node holds of a job, and what `directory` (ProfileDirectory; NULL or empty for
 * none) holds from any node. job_id is the raw id. A job without profiles gives an empty list. */
int sj_kept_find(struct sj_kept_list *list, const struct sj_root *root, const char *directory,
                 uint32_t job_id, struct sj_error *err);
void sj_kept_list_free(struct sj_kept_list *list);

/* Keep only the profiles that began from `from` to `to`, and of these the newest of each node.
 * With a run's start and end, that leaves this run's: job ids come round again, and a requeued job
 * runs again. Allow some seconds for the nodes' clocks. */
void sj_kept_choose_run(struct sj_kept_list *list, int64_t from, int64_t to);

/* A descriptor to read a stored profile from. Only the job's owner and root get one: EACCES
 * otherwise. The owner can change the file, so its contents are not to be trusted. */
int sj_kept_open(const struct sj_kept *kept, const struct sj_root *root, struct sj_error *err);

#endif
