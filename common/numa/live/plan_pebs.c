/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Intel's load latency event, sampled by PEBS. */
#include <string.h>

#include "base/units.h"
#include "numa/live/pfm.h"
#include "numa/live/plan.h"

/* Below any load from memory, and above those from the core's own caches. */
#define MIN_LATENCY_CYCLES 64

/* A hybrid processor has the last two. */
static const char *const pmus[] = {"cpu", "cpu_core", "cpu_atom"};

/* 0 without load latency sampling. A virtual PMU may list the event and lack PEBS. */
static unsigned precision(const struct sj_root *root, const char *pmu)
{
    uint64_t most = 2;

    if (!sj_pmu_has(root, pmu, "events/mem-loads") || !sj_pmu_has(root, pmu, "format/ldlat"))
        return 0;
    sj_root_u64(root, &most, SJ_PMU_FOLDER "/%s/caps/max_precise", pmu);
    return (unsigned)sj_min(most, 2);
}

bool sj_pebs_find(const struct sj_root *root)
{
    for (size_t i = 0; i < SJ_COUNT(pmus); i++)
        if (precision(root, pmus[i]))
            return true;
    return false;
}

static int encode(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr)
{
    uint64_t config, config1;

    /* A bare name in libpfm4 does not say which kind of core it is for. */
    if (strcmp(pmu, "cpu") == 0 && sj_pfm_load_latency(MIN_LATENCY_CYCLES, &config, &config1)) {
        attr->config = config;
        attr->config1 = config1;
        return 0;
    }
    if (sj_pmu_set_event(root, pmu, attr, "mem-loads") < 0)
        return -1;
    return sj_pmu_set(root, pmu, attr, "ldlat", MIN_LATENCY_CYCLES);
}

static int add_pmu(struct sj_plan *plan, const struct sj_root *root, const char *pmu)
{
    struct sj_plan_event *event = sj_plan_add(plan, root, pmu);

    if (!event || encode(root, pmu, &event->attr) < 0)
        return -1;
    event->attr.precise_ip = precision(root, pmu);
    /* Sapphire Rapids and its kin give a data source only while this event counts too. */
    event->has_leader = sj_pmu_has(root, pmu, "events/mem-loads-aux");
    event->leader = (struct perf_event_attr){
        .type = event->attr.type, .size = event->attr.size, .exclude_kernel = 1};
    return event->has_leader ? sj_pmu_set_event(root, pmu, &event->leader, "mem-loads-aux") : 0;
}

int sj_pebs_plan(struct sj_plan *plan, const struct sj_root *root)
{
    for (size_t i = 0; i < SJ_COUNT(pmus); i++)
        if (precision(root, pmus[i]) && add_pmu(plan, root, pmus[i]) < 0)
            return -1;
    plan->period = sj_max(plan->period, 2);
    plan->max_period = INT32_MAX;
    plan->max_rate = 2000;
    return 0;
}
