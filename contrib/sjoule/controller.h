/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What slurmctld knows of its nodes' energy. */
#ifndef SJOULE_SJOULE_CONTROLLER_H
#define SJOULE_SJOULE_CONTROLLER_H

#include <stddef.h>

#include "base/error.h"
#include "sensors/device.h"

struct cluster_node {
    const char *name;
    const char *reason; /* why its figures are absent; empty if they are not */
    struct sj_maybe watts, average_watts, joules, age_seconds;
};

struct cluster {
    size_t count;
    struct cluster_node *nodes;
    bool unpolled; /* AcctGatherNodeFreq=0, by this host's slurm.conf */
    void *reply;
};

/* Makes one request. libslurm ends the process if it cannot use its configuration. */
int cluster_load(struct cluster *cluster, struct sj_error *err);
void cluster_free(struct cluster *cluster);

#endif
