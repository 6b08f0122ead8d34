/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated node in plain files, with steps whose true energy is known. */
#ifndef SJOULE_SUPPORT_NODE_H
#define SJOULE_SUPPORT_NODE_H

#include "ledger/meter.h"
#include "ledger/resident.h"
#include "ledger/tenant.h"
#include "support/tree.h"

#define NODE_MAX_SOCKETS 4

struct node_model {
    struct shape shape;
    double idle_watts, busy_watts;           /* of a package; of a busy CPU */
    double dram_idle_watts, dram_busy_watts; /* 0 and 0: no DRAM counter */
    bool core_counters;                      /* amd_energy beside powercap */
    int cgroup_version;                      /* 0: steps have no cgroup */
};

struct node_step {
    struct node_step *next;
    struct sj_ledger *ledger;
    struct sj_tenant *tenant;
    struct sj_step_info info;
    struct sj_cpuset runs_on; /* its own CPUs, unless a test moves it */
    double load;              /* on each of them, 0 to 1 */
    double heat;              /* its power against busy_watts */
    double cpu_seconds;
};

struct node {
    struct node_model model;
    struct tree tree;
    struct sj_places places;
    int cpus;
    struct node_step *steps;
    struct sj_cpuset offline; /* left out of /proc/stat */
    uint32_t uid;             /* of the steps that start */
    double system_load;       /* on CPU 0 */
    double package_joules[NODE_MAX_SOCKETS], dram_joules[NODE_MAX_SOCKETS];
    double busy_seconds[SJ_MAX_CPUS], core_joules[SJ_MAX_CPUS];
};

struct node *node_create(struct node_model model);
void node_destroy(struct node *node);

/* Let the machine run, and write its files. No clock moves. */
void node_run(struct node *node, double seconds);

/* All that the packages and DRAM have used. */
double node_joules(const struct node *node);

/* The job holds the whole node if `cpus` is all of it. */
struct node_step *node_start_step(struct node *node, uint32_t job_id, enum sj_step_kind kind,
                                  const char *cpus, double load);

/* With `cleanly` false, as if its process were killed. */
void node_end_step(struct node *node, struct node_step *step, bool cleanly);

/* The file with the step's CPU time. */
const char *node_usage_file(const struct node *node, const struct node_step *step);

#endif
