/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of methods, what their events share, and the first-touch method. */
#include "numa/live/plan.h"

#include <errno.h>
#include <string.h>

#include "base/units.h"
#include "machine/cpuinfo.h"
#include "machine/topology.h"
#include "numa/live/sampler.h"

static bool find_faults(const struct sj_root *root)
{
    return sj_pmu_has(root, "software", "type");
}

/* Minor faults, since the event for all faults fires before the page exists. */
static int plan_faults(struct sj_plan *plan, const struct sj_root *root)
{
    struct sj_plan_event *event = sj_plan_add(plan, root, "software");

    if (!event)
        return -1;
    event->attr.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
    event->attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
    event->attr.sample_type |= SJ_SAMPLE_DATA_PAGE_SIZE;
    event->attr.exclude_kernel = 0; /* read() into a new buffer touches it first */
    plan->max_period = UINT32_MAX;
    plan->max_rate = 20000;
    return 0;
}

static const struct back_end {
    bool (*find)(const struct sj_root *root);
    int (*plan)(struct sj_plan *plan, const struct sj_root *root);
    uint64_t period;
    const char *absent;
} back_ends[SJ_METHODS] = {
    [SJ_METHOD_SPE] = {sj_spe_find, sj_spe_plan, 65536,
                       "no Arm SPE PMU: load the module arm_spe_pmu; boot with kpti=off if the "
                       "kernel's log asks for it; enable SPE in the firmware. Virtual machines "
                       "have none"},
    [SJ_METHOD_PEBS] = {sj_pebs_find, sj_pebs_plan, 10007,
                        "no PMU with Intel PEBS load latency: virtual machines seldom have one; "
                        "on bare metal, use a kernel that knows this processor"},
    /* Each sample is an interrupt, and a busy core takes about 1000 a second. */
    [SJ_METHOD_IBS] = {sj_ibs_find, sj_ibs_plan, UINT64_C(1) << 23,
                       "no AMD IBS PMU: enable IBS in the firmware. Virtual machines have none"},
    [SJ_METHOD_FAULTS] = {find_faults, plan_faults, 1,
                          "no software PMU: the kernel lacks CONFIG_PERF_EVENTS, or /sys is not "
                          "mounted"},
};

static const char *why_none(const struct sj_root *root)
{
    enum sj_vendor vendor = sj_cpuinfo_read(root).vendor;
    char line[32];

    if (vendor != SJ_VENDOR_OTHER)
        return back_ends[vendor == SJ_VENDOR_INTEL ? SJ_METHOD_PEBS : SJ_METHOD_IBS].absent;
    if (sj_root_line(root, line, sizeof(line),
                     "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1") == 0)
        return back_ends[SJ_METHOD_SPE].absent;
    return "no PMU that samples memory accesses: that takes Arm SPE, Intel PEBS or AMD IBS";
}

int sj_live_choose(const struct sj_root *root, enum sj_method *method, struct sj_error *err)
{
    bool any = *method == SJ_METHOD_AUTO;

    for (enum sj_method next = SJ_METHOD_SPE; next < SJ_METHODS; next++) {
        if ((any ? next != SJ_METHOD_FAULTS : next == *method) && back_ends[next].find(root)) {
            *method = next;
            return 0;
        }
    }
    sj_errprintf(err, "%s", any ? why_none(root) : back_ends[*method].absent);
    errno = ENODEV;
    return -1;
}

struct sj_plan_event *sj_plan_add(struct sj_plan *plan, const struct sj_root *root, const char *pmu)
{
    char folder[96];

    if (plan->count == SJ_MAX_PLAN_PMUS) {
        errno = E2BIG;
        return NULL;
    }
    struct sj_plan_event *event = &plan->events[plan->count++];
    snprintf(event->pmu, sizeof(event->pmu), "%s", pmu);
    snprintf(folder, sizeof(folder), SJ_PMU_FOLDER "/%s", pmu);
    /* Only where cores differ does a PMU list its CPUs. */
    if (sj_read_cpuset(root, &event->cpus, folder,
                       plan->method == SJ_METHOD_SPE ? "cpumask" : "cpus", NULL) < 0)
        for (int cpu = 0; cpu < SJ_MAX_CPUS; cpu++)
            sj_cpuset_add(&event->cpus, cpu);
    /* User mode alone: an interrupt's accesses are not the job's, nor are kernel addresses. */
    event->attr = (struct perf_event_attr){
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_ADDR |
                       PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC,
        .read_format =
            PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | SJ_FORMAT_LOST,
        .exclude_kernel = 1,
        .sample_id_all = 1,
    };
    return sj_pmu_identify(root, pmu, &event->attr) < 0 ? NULL : event;
}

int sj_plan_make(struct sj_plan *plan, const struct sj_root *root, enum sj_method method,
                 uint64_t period, struct sj_error *err)
{
    memset(plan, 0, sizeof(*plan));
    plan->method = method;
    plan->period = period ? period : back_ends[method].period;
    plan->physical = true;
    if (back_ends[method].plan(plan, root) < 0) {
        if (errno == EXDEV)
            sj_errprintf(err, "a captured tree has no PMU to sample");
        else
            sj_errprintf(err, "cannot use the PMU %s: %m",
                         plan->count ? plan->events[plan->count - 1].pmu : sj_method_name(method));
        errno = ENODEV;
        return -1;
    }
    plan->period = sj_min(plan->period, plan->max_period);
    for (size_t i = 0; i < plan->count; i++)
        plan->events[i].attr.sample_period = plan->period;
    return 0;
}

static bool drop(__u64 *word, uint64_t bits)
{
    bool had = *word & bits;

    *word &= ~bits;
    return had;
}

static bool relax(struct sj_plan_event *event, int error)
{
    struct perf_event_attr *attr = &event->attr;

    switch (error) {
    case EACCES:
    case EPERM:
        if (attr->type == PERF_TYPE_SOFTWARE)
            attr->exclude_kernel = 1;
        return drop(&attr->sample_type, PERF_SAMPLE_PHYS_ADDR) ||
               drop(&attr->config, event->privileged_config);
    case EINVAL:
        return drop(&attr->read_format, SJ_FORMAT_LOST) ||
               drop(&attr->sample_type, SJ_SAMPLE_DATA_PAGE_SIZE);
    case EOPNOTSUPP:
        return drop(&attr->config2, event->filter_config2) ||
               drop(&attr->config, event->filter_config);
    default:
        return false;
    }
}

bool sj_plan_relax(struct sj_plan *plan, int error)
{
    bool changed = false;

    for (size_t i = 0; i < plan->count; i++)
        changed |= relax(&plan->events[i], error);
    if (error == EACCES || error == EPERM)
        plan->physical = false;
    return changed;
}

const struct sj_plan_event *sj_plan_event_of(const struct sj_plan *plan, int cpu)
{
    for (size_t i = 0; i < plan->count; i++)
        if (sj_cpuset_has(&plan->events[i].cpus, cpu))
            return &plan->events[i];
    return NULL;
}
