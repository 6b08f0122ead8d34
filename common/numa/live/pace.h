/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far to stretch the period so that sampling stays cheap. */
#ifndef SJOULE_NUMA_LIVE_PACE_H
#define SJOULE_NUMA_LIVE_PACE_H

#include "numa/live/plan.h"

/* What the reader takes from all CPUs together in a second. */
#define SJ_MAX_SAMPLE_RATE 100000

/* What a stretch of time brought. */
struct sj_load {
    uint64_t duration_ns;
    uint64_t samples, busiest; /* of all CPUs, and of the one with most */
    uint64_t lost, truncations, collisions;
};

/* Zeroed is the plan's period. Both are numbers of doublings. */
struct sj_pace {
    unsigned shift, least_shift;
};

/* Returns the period to go on with. */
uint64_t sj_pace_judge(struct sj_pace *pace, const struct sj_plan *plan,
                       const struct sj_load *load);

#endif
