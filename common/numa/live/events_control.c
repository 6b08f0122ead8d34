/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stopping, starting and reading open events. */
#include <sys/ioctl.h>

#include "base/units.h"
#include "numa/live/events.h"

/* Counters are read one after another, so a short time or a small shortfall tells nothing. */
#define MIN_SCALING_NS (100 * SJ_MS)
#define MIN_SCALE 1.03
#define MAX_SCALE 100.0

static void switch_slot(const struct sj_slot *slot, unsigned long request)
{
    ioctl(slot->leader >= 0 ? slot->leader : slot->sampler, request, 0);
}

void sj_events_stop(const struct sj_events *events)
{
    for (size_t i = 0; i < events->nslots; i++)
        switch_slot(&events->slots[i], PERF_EVENT_IOC_DISABLE);
}

void sj_events_start(const struct sj_events *events)
{
    for (size_t i = 0; i < events->nslots; i++)
        switch_slot(&events->slots[i], PERF_EVENT_IOC_ENABLE);
}

/* One by one, so that no CPU misses more than a moment. */
void sj_events_cycle(const struct sj_events *events)
{
    for (size_t i = 0; i < events->nslots; i++) {
        switch_slot(&events->slots[i], PERF_EVENT_IOC_DISABLE);
        switch_slot(&events->slots[i], PERF_EVENT_IOC_ENABLE);
    }
}

void sj_events_revive(struct sj_events *events)
{
    for (size_t i = 0; i < events->nslots; i++)
        if (events->slots[i].lane->stopped)
            switch_slot(&events->slots[i], PERF_EVENT_IOC_ENABLE);
    for (size_t i = 0; i < events->nlanes; i++)
        events->lanes[i].stopped = false;
}

void sj_events_set_period(struct sj_events *events, uint64_t period)
{
    for (size_t i = 0; i < events->nslots; i++)
        if (ioctl(events->slots[i].sampler, PERF_EVENT_IOC_PERIOD, &period) == 0)
            events->slots[i].lane->event.period = period;
}

static void read_slot(struct sj_events *events, struct sj_slot *slot)
{
    struct sj_event_count count;

    if (sj_event_read(slot->sampler, &count) < 0)
        return;
    uint64_t enabled_ns = sj_excess(count.enabled_ns, slot->count.enabled_ns);
    uint64_t running_ns = sj_excess(count.running_ns, slot->count.running_ns);
    struct sj_lane *lane = slot->lane;
    /* A thread's event on each CPU is enabled while it runs on any, so they are judged as one. */
    if (events->per_task) {
        enabled_ns /= events->nlanes;
        lane = events->lanes;
    }
    lane->enabled_ns += enabled_ns;
    lane->running_ns += running_ns;
    events->total.enabled_ns += enabled_ns;
    events->total.running_ns += running_ns;
    events->total.value += sj_excess(count.value, slot->count.value);
    events->total.lost += sj_excess(count.lost, slot->count.lost);
    slot->count = count;
}

static void rescale(struct sj_lane *lane)
{
    if (lane->enabled_ns < MIN_SCALING_NS || lane->running_ns == 0)
        return;
    double scale = (double)lane->enabled_ns / (double)lane->running_ns;
    lane->scale = scale < MIN_SCALE ? 1 : scale < MAX_SCALE ? scale : MAX_SCALE;
    lane->enabled_ns = lane->running_ns = 0;
}

bool sj_events_count(struct sj_events *events)
{
    bool multiplexed = false;

    for (size_t i = 0; i < events->nslots; i++)
        read_slot(events, &events->slots[i]);
    for (size_t i = 0; events->scaled && i < events->nlanes; i++) {
        struct sj_lane *lane = &events->lanes[i];
        rescale(lane);
        if (events->per_task)
            lane->scale = events->lanes[0].scale;
        multiplexed |= lane->scale > 1;
    }
    return multiplexed;
}
