/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Slurm program that has loaded the plugin, and the node that it serves. */
#ifndef SJOULE_SLURM_HOST_H
#define SJOULE_SLURM_HOST_H

#include "base/error.h"
#include "ledger/resident.h"

enum sj_host {
    SJ_HOST_OTHER,
    SJ_HOST_SLURMCTLD,
    SJ_HOST_SLURMD,
    SJ_HOST_SLURMSTEPD,
};

enum sj_host sj_host_kind(void);

/* For daemons. In slurmstepd, errors would reach the user's output. */
void sj_host_log(enum sj_log_level level, const char *message);

/* sjoule.conf beside the slurm.conf in use. */
void sj_host_conf_path(char *path, size_t size);

/* Append every option to the list that `scontrol show config` prints. */
void sj_host_show_options(void *list, const struct sj_options *options);

struct sj_host_node {
    struct sj_places places;
    int allocatable_cores; /* less those kept for the system */
    bool hides_threads;    /* slurm.conf leaves SMT siblings out, as with ThreadsPerCore=1 */
};

/* In slurmd and slurmstepd, from what the daemon holds: no request to the controller. */
int sj_host_node(struct sj_host_node *node, struct sj_error *err);

#endif
