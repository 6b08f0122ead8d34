/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan's events, open on every CPU and thread of a target. */
#ifndef SJOULE_NUMA_LIVE_EVENTS_H
#define SJOULE_NUMA_LIVE_EVENTS_H

#include "numa/live/plan.h"
#include "numa/live/proc.h"
#include "numa/live/ring.h"

/* The rings of one sampler together, unless that leaves a CPU less than the kernel's minimum. */
#define SJ_RING_BUDGET_BYTES (UINT64_C(48) << 20)

/* Every CPU, each of the threads on every CPU, or a cgroup on every CPU. */
struct sj_events_target {
    struct sj_cpuset cpus;
    const struct sj_ids *threads; /* or NULL */
    int cgroup_fd;                /* or -1 */
    bool at_exec;
};

/* A CPU's rings, which all its events write to. */
struct sj_lane {
    int cpu, fd;
    struct sj_ring ring;
    struct sj_event event;
    uint64_t enabled_ns, running_ns; /* since `scale` was set */
    double scale;                    /* for the time that other events had the counter */
    uint64_t samples;                /* since the period was last judged */
    bool stopped;                    /* by the kernel, at a full AUX ring */
};

struct sj_slot {
    struct sj_lane *lane;
    int sampler, leader, tracker; /* descriptors; the last two may be -1 */
    struct sj_event_count count;
};

/* Zeroed is closed. */
struct sj_events {
    struct sj_plan plan; /* as the kernel took it */
    bool per_task;
    bool scaled; /* time without a counter can be told from time on other CPUs */
    size_t nlanes, nslots;
    struct sj_lane *lanes;
    struct sj_slot *slots;
    struct sj_event_count total; /* at the last sj_events_count() */
};

/* Open and start, giving up what the kernel refuses and can be done without. errno is the
 * kernel's, or ENOBUFS if it would lock not even the smallest rings. */
int sj_events_open(struct sj_events *events, const struct sj_plan *plan,
                   const struct sj_events_target *target);
void sj_events_close(struct sj_events *events);

/* Stop or start sampling, or both to have the hardware hand over its buffers. */
void sj_events_stop(const struct sj_events *events);
void sj_events_start(const struct sj_events *events);
void sj_events_cycle(const struct sj_events *events);

/* Start the events of the lanes that are `stopped`. */
void sj_events_revive(struct sj_events *events);

/* Not for per-task events, whose inherited copies would keep the old period. */
void sj_events_set_period(struct sj_events *events, uint64_t period);

/* Read the counters into `total`, and set the lanes' scales. True if any is above 1. */
bool sj_events_count(struct sj_events *events);

#endif
