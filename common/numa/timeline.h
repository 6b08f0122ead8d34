/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A weighted mean over time, in a fixed number of slots that widen as time goes on. */
#ifndef SJOULE_NUMA_TIMELINE_H
#define SJOULE_NUMA_TIMELINE_H

#include <stdbool.h>
#include <stdint.h>

#define SJ_TIMELINE_SLOTS 256

/* Zeroed is empty. */
struct sj_timeline {
    unsigned shift; /* a slot is 2^shift ns wide */
    unsigned count; /* slots from the first to the last that has a value */
    uint64_t first; /* its start >> shift */
    struct sj_timeline_slot {
        double sum, weight;
    } slots[SJ_TIMELINE_SLOTS]; /* by (time >> shift) % SJ_TIMELINE_SLOTS */
};

/* Make room for this time. */
void sj_timeline_cover(struct sj_timeline *timeline, uint64_t time_ns);

/* Times may come in any order. */
static inline void sj_timeline_add(struct sj_timeline *timeline, uint64_t time_ns, double value,
                                   double weight)
{
    if ((time_ns >> timeline->shift) - timeline->first >= timeline->count)
        sj_timeline_cover(timeline, time_ns);
    struct sj_timeline_slot *slot =
        &timeline->slots[(time_ns >> timeline->shift) % SJ_TIMELINE_SLOTS];
    slot->sum += value * weight;
    slot->weight += weight;
}

void sj_timeline_merge(struct sj_timeline *timeline, const struct sj_timeline *other);

/* The start and mean of slot number `index`, below count. False if nothing fell into it. */
bool sj_timeline_at(const struct sj_timeline *timeline, unsigned index, uint64_t *time_ns,
                    double *mean);

#endif
