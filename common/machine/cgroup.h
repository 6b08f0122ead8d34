/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cgroup that holds a Slurm step's tasks, and the CPU time they used. */
#ifndef SJOULE_MACHINE_CGROUP_H
#define SJOULE_MACHINE_CGROUP_H

#include <stdbool.h>

#include "base/root.h"

/* Holds no pointer, so it can lie in shared memory. */
struct sj_cgroup {
    uint8_t version; /* 1 or 2; 0 if the step has no cgroup */
    char path[303];  /* below the hierarchy's root */
};

/* Find it from the cgroups of the calling slurmstepd. step is "0", "batch", "extern" or
 * "interactive". The group need not exist: on v1 only jobacct_gather/cgroup makes it. */
struct sj_cgroup sj_cgroup_of_step(const struct sj_root *root, uint32_t job_id, const char *step);

/* Where the hierarchies are mounted. */
struct sj_cgroup_mounts;

struct sj_cgroup_mounts *sj_cgroup_mounts_read(const struct sj_root *root);
void sj_cgroup_mounts_destroy(struct sj_cgroup_mounts *mounts);

/* Open the group's CPU time, for sj_cgroup_usage_ns(). */
int sj_cgroup_open_usage(const struct sj_cgroup_mounts *mounts, const struct sj_cgroup *cgroup);

/* CPU time since the group was made, of its subgroups too. Fails once the group is removed. */
int sj_cgroup_usage_ns(int fd, const struct sj_cgroup *cgroup, uint64_t *usage_ns);

/* Open the root group's CPU time in nanoseconds, a number for each CPU. Only v1 has it. */
int sj_cgroup_open_usage_by_cpu(const struct sj_cgroup_mounts *mounts);

/* The top folder of the hierarchy that has the memory controller, in this version. */
int sj_cgroup_memory_folder(const struct sj_cgroup_mounts *mounts, int version, char *folder,
                            size_t size);

/* The group of the job that a step's group lies in. */
struct sj_cgroup sj_cgroup_job_of(const struct sj_cgroup *step);

/* The cgroups that a process is in. */
struct sj_membership {
    char text[4096];
};

int sj_membership_read(struct sj_membership *membership, const struct sj_root *root, int pid);

/* True if the process is in this group or below it. */
bool sj_membership_has(const struct sj_membership *membership, const struct sj_cgroup *cgroup);

#endif
