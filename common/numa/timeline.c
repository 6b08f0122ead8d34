/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Widening and merging timelines. */
#include "numa/timeline.h"

#include "base/units.h"

static void add_slots(struct sj_timeline *timeline, const struct sj_timeline *other)
{
    for (unsigned i = 0; i < other->count; i++) {
        uint64_t number = other->first + i, wider = number >> (timeline->shift - other->shift);
        const struct sj_timeline_slot *from = &other->slots[number % SJ_TIMELINE_SLOTS];
        timeline->slots[wider % SJ_TIMELINE_SLOTS].sum += from->sum;
        timeline->slots[wider % SJ_TIMELINE_SLOTS].weight += from->weight;
    }
}

static uint64_t last_start_ns(const struct sj_timeline *timeline)
{
    return (timeline->first + timeline->count - 1) << timeline->shift;
}

static void cover(struct sj_timeline *timeline, uint64_t first_ns, uint64_t last_ns, unsigned shift)
{
    if (timeline->count) {
        first_ns = sj_min(first_ns, timeline->first << timeline->shift);
        last_ns = sj_max(last_ns, last_start_ns(timeline));
    }
    while (shift < timeline->shift || (last_ns >> shift) - (first_ns >> shift) >= SJ_TIMELINE_SLOTS)
        shift++;
    if (shift != timeline->shift) {
        struct sj_timeline narrow = *timeline;
        *timeline = (struct sj_timeline){.shift = shift};
        add_slots(timeline, &narrow);
    }
    timeline->first = first_ns >> shift;
    timeline->count = (unsigned)((last_ns >> shift) - timeline->first) + 1;
}

void sj_timeline_cover(struct sj_timeline *timeline, uint64_t time_ns)
{
    cover(timeline, time_ns, time_ns, 0);
}

void sj_timeline_merge(struct sj_timeline *timeline, const struct sj_timeline *other)
{
    if (!other->count)
        return;
    cover(timeline, other->first << other->shift, last_start_ns(other), other->shift);
    add_slots(timeline, other);
}

bool sj_timeline_at(const struct sj_timeline *timeline, unsigned index, uint64_t *time_ns,
                    double *mean)
{
    uint64_t number = timeline->first + index;
    const struct sj_timeline_slot *slot = &timeline->slots[number % SJ_TIMELINE_SLOTS];

    *time_ns = number << timeline->shift;
    if (slot->weight <= 0)
        return false;
    *mean = slot->sum / slot->weight;
    return true;
}
