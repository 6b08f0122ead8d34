/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events of Arm's Statistical Profiling Extension. */
#include "base/units.h"
#include "numa/live/plan.h"

/* Below any access to memory, and above most that hit the first two caches. */
#define MIN_LATENCY_CYCLES 30

/* The interval register has no low byte. */
#define PERIOD_BITS UINT64_C(0xffffff00)

static struct sj_names list_pmus(const struct sj_root *root)
{
    return sj_root_list(root, "arm_spe_[0-9]*", SJ_PMU_FOLDER);
}

bool sj_spe_find(const struct sj_root *root)
{
    struct sj_names pmus = list_pmus(root);
    bool found = pmus.count > 0;

    sj_names_free(&pmus);
    return found;
}

static int add_pmu(struct sj_plan *plan, const struct sj_root *root, const char *pmu)
{
    struct sj_plan_event *event = sj_plan_add(plan, root, pmu);
    struct perf_event_attr filters = {0}, privileged = {0};
    uint64_t min_interval = 4096, exact_jitter = 0;

    if (!event || sj_pmu_set(root, pmu, &event->attr, "ts_enable", 1) < 0 ||
        sj_pmu_set(root, pmu, &event->attr, "jitter", 1) < 0 ||
        sj_pmu_set(root, pmu, &privileged, "pa_enable", 1) < 0)
        return -1;
    /* The filters only save work: records are classified again when they are decoded. */
    sj_pmu_set(root, pmu, &filters, "load_filter", 1);
    sj_pmu_set(root, pmu, &filters, "store_filter", 1);
    sj_pmu_set(root, pmu, &filters, "min_latency", MIN_LATENCY_CYCLES);
    event->privileged_config = privileged.config;
    event->filter_config = filters.config;
    event->filter_config2 = filters.config2;
    event->attr.config |= privileged.config | filters.config;
    event->attr.config2 |= filters.config2;
    event->attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    event->attr.read_format &= ~SJ_FORMAT_LOST; /* what gets lost is another event's records */

    /* The driver would raise the period without a word. */
    sj_root_u64(root, &min_interval, SJ_PMU_FOLDER "/%s/caps/min_interval", pmu);
    plan->period = sj_max(plan->period & PERIOD_BITS, sj_max(min_interval, 256));
    /* Without the enhanced generator, a random byte is added to each interval. */
    sj_root_u64(root, &exact_jitter, SJ_PMU_FOLDER "/%s/caps/ernd", pmu);
    plan->jitter = exact_jitter ? 0 : 128;
    return 0;
}

int sj_spe_plan(struct sj_plan *plan, const struct sj_root *root)
{
    struct sj_names pmus = list_pmus(root);
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < pmus.count; i++)
        rc = add_pmu(plan, root, pmus.names[i]);
    sj_names_free(&pmus);
    plan->max_period = PERIOD_BITS;
    plan->max_rate = 20000; /* a sample raises no interrupt */
    plan->randomised = true;
    return rc;
}
