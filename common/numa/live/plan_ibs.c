/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The event of AMD's Instruction Based Sampling. */
#include "base/units.h"
#include "numa/live/plan.h"

#define PMU "ibs_op"

bool sj_ibs_find(const struct sj_root *root)
{
    return sj_pmu_has(root, PMU, "type");
}

int sj_ibs_plan(struct sj_plan *plan, const struct sj_root *root)
{
    struct sj_plan_event *event = sj_plan_add(plan, root, PMU);

    if (!event)
        return -1;
    /* Count operations, not cycles. No l3missonly: after a hit the hardware tries again within 127
     * operations, so a thread that seldom misses would weigh nearly as much as one that streams. */
    sj_pmu_set(root, PMU, &event->attr, "cnt_ctl", 1);
    /* Without the driver's filter any exclude bit is refused, and the reader drops the kernel's. */
    event->attr.exclude_kernel = sj_pmu_set(root, PMU, &event->attr, "swfilt", 1) == 0;
    /* A multiple of 16, and no less than the driver's minimum. */
    plan->period = sj_max(plan->period & ~UINT64_C(15), 0x90);
    plan->max_period = (UINT64_C(1) << 27) - 16;
    plan->max_rate = 2000;
    plan->randomised = true;
    return 0;
}
