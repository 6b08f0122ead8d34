/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening and closing events and their rings. */
#include "numa/live/events.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"

#define MAX_RING_BYTES (UINT64_C(2) << 20)

/* For two seconds of samples at the highest rate that a CPU is left at. */
#define ROOM_PER_SAMPLE_BYTES 128

struct opening {
    struct sj_events *events;
    const struct sj_events_target *target;
    size_t data_bytes, aux_bytes;
};

static bool raise_file_limit(void)
{
    struct rlimit limit;
    bool raised = getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max;

    if (raised) {
        limit.rlim_cur = sj_min(2 * limit.rlim_cur, limit.rlim_max);
        raised = setrlimit(RLIMIT_NOFILE, &limit) == 0;
    }
    errno = EMFILE;
    return raised;
}

/* The reader opens files in /proc all the time, so the events must not take the last descriptor. */
static void leave_room(int fd)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd + 64 > limit.rlim_cur)
        raise_file_limit();
}

static int open_event(const struct opening *opening, struct perf_event_attr attr, int tid, int cpu,
                      int leader)
{
    const struct sj_events_target *target = opening->target;
    bool cgroup = target->cgroup_fd >= 0;
    int fd;

    attr.disabled = leader < 0;
    attr.enable_on_exec = leader < 0 && target->at_exec;
    attr.inherit = target->threads != NULL;
    /* SPE's ticks convert to the kernel's own clock only. On Intel this also gives each sample an
     * interrupt of its own, so that the page is still there when the kernel looks it up. */
    attr.use_clockid = !opening->aux_bytes;
    attr.clockid = attr.use_clockid ? CLOCK_MONOTONIC : 0;
    attr.watermark = 1;
    attr.wakeup_watermark = (uint32_t)opening->data_bytes / 4;
    do
        fd = sj_event_open(&attr, cgroup ? target->cgroup_fd : tid, cpu, leader,
                           cgroup ? PERF_FLAG_PID_CGROUP : 0);
    while (fd < 0 && errno == EMFILE && raise_file_limit());
    if (fd >= 0)
        leave_room(fd);
    return fd;
}

static struct perf_event_attr with_task_records(struct perf_event_attr attr)
{
    attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap_data = 1;
    return attr;
}

/* SPE's records may name no thread. The switches come from an event of their own, which goes on
 * while SPE is stopped. */
static struct perf_event_attr tracker_for(const struct perf_event_attr *attr)
{
    return with_task_records((struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(*attr),
        .config = PERF_COUNT_SW_DUMMY,
        .sample_period = 1,
        .sample_type = attr->sample_type,
        .sample_id_all = 1,
        .exclude_kernel = 1,
        .context_switch = 1,
    });
}

static int attach(const struct opening *opening, struct sj_lane *lane, int fd)
{
    if (lane->ring.page)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, lane->fd);
    lane->fd = fd;
    if (sj_ring_map(&lane->ring, fd, opening->data_bytes, opening->aux_bytes) == 0)
        return 0;
    if (errno == EPERM || errno == ENOMEM)
        errno = ENOBUFS;
    return -1;
}

static void close_slot(const struct sj_slot *slot)
{
    sj_close(slot->tracker);
    sj_close(slot->sampler);
    sj_close(slot->leader);
}

static int open_slot(const struct opening *opening, struct sj_lane *lane, int tid)
{
    struct sj_events *events = opening->events;
    const struct sj_plan_event *event = sj_plan_event_of(&events->plan, lane->cpu);
    struct sj_slot slot = {.lane = lane, .sampler = -1, .leader = -1, .tracker = -1};
    bool tracked = opening->aux_bytes;

    lane->event.attr = tracked ? event->attr : with_task_records(event->attr);
    if ((event->has_leader &&
         (slot.leader = open_event(opening, event->leader, tid, lane->cpu, -1)) < 0) ||
        (slot.sampler = open_event(opening, lane->event.attr, tid, lane->cpu, slot.leader)) < 0 ||
        (tracked &&
         (slot.tracker = open_event(opening, tracker_for(&event->attr), tid, lane->cpu, -1)) < 0)) {
        close_slot(&slot);
        return -1;
    }
    events->slots[events->nslots++] = slot;
    if (attach(opening, lane, slot.sampler) < 0)
        return -1;
    return tracked ? attach(opening, lane, slot.tracker) : 0;
}

/* A thread may have ended since it was listed, and a CPU gone offline. */
static int open_lane(const struct opening *opening, int cpu)
{
    struct sj_events *events = opening->events;
    const struct sj_ids *threads = opening->target->threads;
    struct sj_lane *lane = &events->lanes[events->nlanes];
    int rc = 0;

    *lane = (struct sj_lane){.cpu = cpu, .scale = 1};
    lane->event.method = events->plan.method;
    lane->event.period = events->plan.period;
    for (size_t i = 0; rc == 0 && i < (threads ? threads->count : 1); i++)
        if (open_slot(opening, lane, threads ? threads->ids[i] : -1) < 0 && errno != ESRCH &&
            errno != ENODEV)
            rc = -1;
    if (lane->ring.page)
        events->nlanes++;
    return rc;
}

static void release(struct sj_events *events)
{
    for (size_t i = 0; i < events->nlanes; i++)
        sj_ring_unmap(&events->lanes[i].ring);
    for (size_t i = 0; i < events->nslots; i++)
        close_slot(&events->slots[i]);
    events->nlanes = events->nslots = 0;
}

static int open_all(struct sj_events *events, const struct sj_events_target *target, size_t bytes)
{
    struct opening opening = {events, target, bytes, 0};
    int rc = 0;

    if (events->plan.method == SJ_METHOD_SPE) {
        opening.aux_bytes = bytes;
        opening.data_bytes = bytes / 2;
    }
    errno = ENODEV;
    SJ_FOR_EACH_CPU (cpu, &target->cpus)
        if (rc == 0 && sj_plan_event_of(&events->plan, cpu))
            rc = open_lane(&opening, cpu);
    if (rc == 0 && events->nlanes > 0)
        return 0;
    release(events);
    return -1;
}

static void switch_trackers(const struct sj_events *events, unsigned long request)
{
    for (size_t i = 0; i < events->nslots; i++)
        if (events->slots[i].tracker >= 0)
            ioctl(events->slots[i].tracker, request, 0);
}

int sj_events_open(struct sj_events *events, const struct sj_plan *plan,
                   const struct sj_events_target *target)
{
    size_t cpus = (size_t)sj_cpuset_count(&target->cpus), least = 2 * (size_t)getpagesize();
    size_t bytes = MAX_RING_BYTES, threads = target->threads ? target->threads->count : 1;

    *events = (struct sj_events){.plan = *plan, .per_task = target->threads != NULL};
    events->lanes = calloc(cpus + 1, sizeof(*events->lanes));
    events->slots = calloc(cpus * threads + 1, sizeof(*events->slots));
    while (bytes > least && (cpus * (bytes + bytes / 2) > SJ_RING_BUDGET_BYTES ||
                             bytes / 2 >= plan->max_rate * ROOM_PER_SAMPLE_BYTES))
        bytes /= 2;
    while (!events->lanes || !events->slots || open_all(events, target, bytes) < 0) {
        if (errno == ENOBUFS && bytes > least) {
            bytes /= 2;
        } else if (!sj_plan_relax(&events->plan, errno)) {
            sj_events_close(events);
            return -1;
        }
    }
    if (!target->at_exec) {
        switch_trackers(events, PERF_EVENT_IOC_ENABLE);
        sj_events_start(events);
    }
    return 0;
}

void sj_events_close(struct sj_events *events)
{
    int saved = errno;

    /* A forked child may still hold the descriptors. */
    sj_events_stop(events);
    switch_trackers(events, PERF_EVENT_IOC_DISABLE);
    release(events);
    free(events->lanes);
    free(events->slots);
    *events = (struct sj_events){0};
    errno = saved;
}
