/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a method opens on this machine: a back end is a function that fills in a plan. */
#ifndef SJOULE_NUMA_LIVE_PLAN_H
#define SJOULE_NUMA_LIVE_PLAN_H

#include "base/options.h"
#include "machine/cpuset.h"
#include "machine/pmu.h"

#define SJ_MAX_PLAN_PMUS 8

/* Newer than the oldest kernel headers that this builds with. */
#define SJ_FORMAT_LOST (UINT64_C(1) << 4)            /* Linux 6.0 */
#define SJ_SAMPLE_DATA_PAGE_SIZE (UINT64_C(1) << 22) /* Linux 5.11 */

/* The event for one kind of core. */
struct sj_plan_event {
    char pmu[32];
    struct sj_cpuset cpus;
    struct perf_event_attr attr;
    bool has_leader; /* it works only in a group behind `leader` */
    struct perf_event_attr leader;
    /* Bits of attr to do without if the kernel refuses them. */
    uint64_t privileged_config, filter_config, filter_config2;
};

struct sj_plan {
    enum sj_method method;
    uint64_t period; /* as the hardware will use it, and so is any double up to max_period */
    uint64_t max_period;
    uint64_t jitter;   /* what the hardware adds to a period on average */
    uint64_t max_rate; /* samples a second that one CPU can take without being slowed */
    bool randomised;   /* the hardware varies the period */
    bool physical;     /* samples have physical addresses */
    size_t count;
    struct sj_plan_event events[SJ_MAX_PLAN_PMUS];
};

/* Plan a method that sj_live_choose() has found. period is 0 for the method's own. */
int sj_plan_make(struct sj_plan *plan, const struct sj_root *root, enum sj_method method,
                 uint64_t period, struct sj_error *err);

/* Give up something that may have made the kernel answer `error`. False if nothing is left. */
bool sj_plan_relax(struct sj_plan *plan, int error);

/* NULL for a CPU that the method cannot sample. */
const struct sj_plan_event *sj_plan_event_of(const struct sj_plan *plan, int cpu);

/* For the back ends: add an event that counts in user mode, with all that the methods share. NULL
 * if the PMU cannot be used. */
struct sj_plan_event *sj_plan_add(struct sj_plan *plan, const struct sj_root *root,
                                  const char *pmu);

/* `find` reads sysfs and nothing else. In `plan`, plan->period is what was asked for. */
bool sj_spe_find(const struct sj_root *root);
int sj_spe_plan(struct sj_plan *plan, const struct sj_root *root);
bool sj_pebs_find(const struct sj_root *root);
int sj_pebs_plan(struct sj_plan *plan, const struct sj_root *root);
bool sj_ibs_find(const struct sj_root *root);
int sj_ibs_plan(struct sj_plan *plan, const struct sj_root *root);

#endif
