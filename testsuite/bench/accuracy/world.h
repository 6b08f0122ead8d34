/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated node with a seeded mix of jobs, whose true energy is known job by job. */
#ifndef SJOULE_ACCURACY_WORLD_H
#define SJOULE_ACCURACY_WORLD_H

#include "ledger/attribution.h"
#include "machine/counters.h"

#define SOCKETS 2
#define THREADS 2
#define MAX_CORES 128 /* in the node; CPU n is thread n % THREADS of core n / THREADS */
#define MAX_RUNNING MAX_CORES

struct family {
    const char *name;
    bool amd;        /* has a counter for each core, and none for DRAM */
    bool has_pmu;    /* as with CountEvents=yes */
    bool never_idle; /* no socket is quiet for a moment, from the first reading on */
};

/* What any method may know of a running job. */
struct seen_job {
    uint32_t id; /* 0 for a free entry; ids count up from 1 */
    struct sj_cpuset cpus;
    uint64_t cpu_ns; /* used in the interval */
    double memory_gb;
    bool ends; /* with the interval */
};

/* What sensors and the kernel show of an interval. One ends each second, and with each job's start
 * and end. */
struct seen {
    uint64_t ns;
    bool tick; /* it ends on a whole second */
    uint64_t uj[SOCKETS][SJ_SOCKET_PARTS];
    uint64_t busy_ns[MAX_CORES * THREADS]; /* in ticks of 10 ms */
    double core_joules[MAX_CORES];
    double counts[MAX_CORES * THREADS][SJ_COUNTS];
    struct seen_job jobs[MAX_RUNNING];
};

/* What only the simulator knows of a job. */
struct truth {
    double dynamic_joules;
    double idle_joules;        /* of the CPUs that it held */
    double shared_idle_joules; /* if the running jobs share the idle power of free CPUs too */
};

struct world;

/* The seed picks the machine's constants as well as the jobs. */
struct world *world_create(const struct family *family, uint64_t seed);
void world_destroy(struct world *world);

int world_cores(const struct world *world);

/* Run one more interval. */
const struct seen *world_advance(struct world *world);

/* NULL for an id that has not started. */
const struct truth *world_truth(const struct world *world, uint32_t id);

/* The true idle power of a socket's part. */
double world_idle_watts(const struct world *world, enum sj_part part);

#endif
