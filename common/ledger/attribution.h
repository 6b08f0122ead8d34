/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who pays for a joule. Pure: no clock, no file, no memory but what is passed in. */
#ifndef SJOULE_LEDGER_ATTRIBUTION_H
#define SJOULE_LEDGER_ATTRIBUTION_H

#include "ledger/account.h"
#include "machine/cpuset.h"

/* Energy is charged in two stages. sj_accrue() charges at once what depends only on who
 * holds which CPUs and devices, and pools the rest. sj_divide() pays the pool out by activity.
 * The kernel counts busy time in ticks of 10 ms, so dividing every short interval on its own would
 * make a bill depend on how often steps come and go.
 *
 * After any call, jobs + system + unallocated = node, to the microjoule, and no job's steps hold
 * more than the job. After a division for everyone, node is all the energy ever accrued. */

#define SJ_MAX_SOCKETS 32
#define SJ_MAX_DEVICES 64
#define SJ_MAX_JOBS 4096
#define SJ_MAX_STEPS 8192

/* Of a job's steps on one CPU, those of the highest kind pay its idle share. */
enum sj_step_kind {
    SJ_STEP_EXTERN,
    SJ_STEP_SCRIPT, /* batch or interactive */
    SJ_STEP_SRUN,
};

struct sj_job {
    struct sj_account account; /* its steps, and what it owes beyond them */
    struct sj_rate rate;
    uint64_t began_ns;
    uint64_t devices; /* a bit for each accelerator that it held in the last interval */
    uint32_t id, uid;
    bool used;
    bool suspended;  /* holds no CPUs */
    bool whole_node; /* holds every CPU that can be allocated */
    bool has_extern;
    bool superseded; /* by a later run with the same id */
    bool due;        /* pay all its steps in the next division */
};

struct sj_step {
    struct sj_account account;
    struct sj_rate rate;
    uint64_t ticket;    /* of its slot in the ledger */
    uint64_t usage_ns;  /* its cgroup's last reading */
    uint64_t unpaid_ns; /* CPU time that no division has paid for yet */
    uint64_t paid_ns;   /* when it was last paid on its own */
    uint32_t answered;  /* the last of its requests that was served */
    uint16_t job;       /* index */
    uint8_t kind;
    bool used;
    bool timed; /* the caller adds its CPU time; otherwise its CPUs' busy time stands in */
    bool has_gres;
    bool due;
    bool at_ease; /* its standby thread may sleep until it is rung */
};

struct sj_pool {
    struct sj_amount dynamic;
    uint64_t idle_due_uj; /* idle energy that the counter has not shown yet */
};

/* What has happened since the last division for everyone. */
struct sj_window {
    uint32_t owner; /* 1 + the index of the job that has the node to itself; else 0 */
    struct sj_pool pools[SJ_MAX_SOCKETS][SJ_SOCKET_PARTS];
    double paid_weight[SJ_MAX_SOCKETS]
                      [SJ_SOCKET_PARTS]; /* activity of steps that were paid early */
    uint64_t busy_ns[SJ_MAX_CPUS];
};

/* A node meter against the parts: the power found over the last span is charged in this one. */
struct sj_other {
    uint64_t meter_uj, parts_uj, span_ns;
    bool span_estimated;
    bool known, estimated;
    double watts;
};

/* Holds no pointer, so it can lie in shared memory. Zeroed is new. */
struct sj_accounts {
    struct sj_account node, all_jobs, system, unallocated;
    struct sj_window window;
    struct sj_other other;
    uint32_t njobs, nsteps; /* no entry from here on is used */
    struct sj_job jobs[SJ_MAX_JOBS];
    struct sj_step steps[SJ_MAX_STEPS];
};

struct sj_layout {
    int nsockets, npackages; /* one counter for all packages makes them one socket */
    int cpus_on[SJ_MAX_SOCKETS];
    struct sj_cpuset cpus;          /* the online ones */
    uint8_t socket_of[SJ_MAX_CPUS]; /* for those in `cpus` */
    uint16_t core_of[SJ_MAX_CPUS];  /* its core's first CPU */
};

/* Jobs split an accelerator by weight. Within a job, the steps of the highest rank pay. */
struct sj_hold {
    uint16_t device, step;
    uint16_t weight; /* its slices or shards; never 0 */
    uint8_t rank;
    bool sliced; /* it holds a part of the board */
};

/* The cost of a CPU second on each CPU, against its socket's mean. */
struct sj_prices {
    double of[SJ_SOCKET_PARTS][SJ_MAX_CPUS];
};

struct sj_site {
    const struct sj_layout *layout;
    const struct sj_cpuset *step_cpus; /* by step index; a job holds the CPUs of its steps */
    const struct sj_prices *prices;    /* NULL if all are the same */
    bool charge_idle;
    const struct sj_hold *holds; /* in the order of their devices */
    size_t nholds;
};

/* One socket's package or DRAM over an interval. */
struct sj_flow {
    bool known;
    bool idle_guessed;
    struct sj_amount energy;
    uint64_t idle_uj; /* baseline x time */
};

struct sj_device_flow {
    bool known;
    uint8_t part;
    struct sj_amount energy;
    bool gap; /* it bridges a gap, or makes up for one */
};

struct sj_meter_flow {
    bool known;
    struct sj_amount energy;
    uint64_t period_ns;
};

struct sj_interval {
    uint64_t ns;
    struct sj_flow flows[SJ_MAX_SOCKETS][SJ_SOCKET_PARTS];
    unsigned ndevices;
    struct sj_device_flow devices[SJ_MAX_DEVICES];
    struct sj_meter_flow meter;
    uint64_t busy_ns[SJ_MAX_CPUS];
};

/* 1 + the index of the job that has the node to itself; else 0. */
uint32_t sj_find_owner(const struct sj_accounts *accounts);

/* Book an interval through which jobs, steps and CPUs were as they are now. Add the CPU time that
 * timed steps used in it to their unpaid_ns afterwards. */
void sj_accrue(struct sj_accounts *accounts, const struct sj_site *site,
               const struct sj_interval *interval);

/* Pay the steps and jobs that are due, or everyone, and clear their marks. A step must be paid
 * before its entry is dropped. */
void sj_divide(struct sj_accounts *accounts, const struct sj_site *site, bool everyone);

#endif
