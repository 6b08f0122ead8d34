/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sampler's life: waiting, draining, keeping pace and closing intervals. */
#include "numa/live/sampler.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "base/units.h"
#include "numa/live/pace.h"
#include "numa/live/reader.h"
#include "numa/live/target.h"
#include "numa/live/usage.h"

/* Rounds start short, to catch a short command alive, and double up to a second. A virtual address
 * has a node only while its page lives, so without physical ones the rings are read more often. */
#define FIRST_ROUND_NS (10 * SJ_MS)
#define VIRTUAL_DRAIN_NS (50 * SJ_MS)

/* Whatever the kernel writes, the reader works for one part of the time in so many, once it has
 * spent a burst. Per-task events cannot back off, and someone is waiting for their result. */
#define WORK_PARTS 20
#define PER_TASK_WORK_PARTS 2
#define BURST_NS SJ_SECOND

/* Of the target's running, before silence says anything about the counters. */
#define SILENCE_NS SJ_SECOND

struct sj_live {
    const struct sj_root *root;
    struct sj_ids processes;
    struct sj_events events;
    struct sj_family *family;
    struct sj_reader *reader;
    struct sj_cpu_usage *usage;
    int rings, watched; /* an epoll of the events, and the caller's */
    size_t running;     /* events whose threads have not all ended */
    size_t ended;       /* processes, from the first, that are known to have */
    uint64_t round_ns, next_round_ns, drained_ns, interval_began_ns;
    uint64_t paid_ns; /* when the work so far will have been rested for */
    uint64_t busy_ns, lost;
    struct sj_pace pace;
    struct sj_reader_totals judged;
    uint64_t judged_ns, period;
};

static int listen_to_rings(struct sj_live *live)
{
    if ((live->rings = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return -1;
    for (; live->running < live->events.nslots; live->running++) {
        int fd = live->events.slots[live->running].sampler;
        struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
        if (epoll_ctl(live->rings, EPOLL_CTL_ADD, fd, &event) < 0)
            return -1;
    }
    return 0;
}

static int start(struct sj_live *live, const struct sj_live_request *request, struct sj_error *err)
{
    struct sj_cpuset cpus = {0};
    bool filtered;

    if (sj_target_open(&live->events, live->root, request, &live->processes, &filtered, err) < 0)
        return -1;
    live->interval_began_ns = live->judged_ns = sj_now_ns();
    live->round_ns = FIRST_ROUND_NS;
    live->next_round_ns = live->interval_began_ns + live->round_ns;
    live->period = live->events.plan.period;
    for (size_t i = 0; i < live->events.nlanes; i++)
        sj_cpuset_add(&cpus, live->events.lanes[i].cpu);
    if (!(live->family = sj_family_create(live->root, request, &live->processes, filtered)) ||
        !(live->usage = sj_cpu_usage_create(live->root, &cpus)) || listen_to_rings(live) < 0)
        return sj_errprintf(err, "cannot start sampling: %m");
    live->reader = sj_reader_create(live->root, &live->events, live->family, request, err);
    return live->reader ? 0 : -1;
}

struct sj_live *sj_live_open(const struct sj_root *root, const struct sj_live_request *request,
                             struct sj_error *err)
{
    struct sj_live *live = calloc(1, sizeof(*live));

    if (!live) {
        sj_errprintf(err, "cannot start sampling: %m");
        return NULL;
    }
    live->root = root;
    live->rings = live->watched = -1;
    if (start(live, request, err) < 0) {
        sj_live_close(live);
        return NULL;
    }
    return live;
}

void sj_live_close(struct sj_live *live)
{
    int saved = errno;

    if (!live)
        return;
    sj_close(live->rings);
    sj_events_close(&live->events);
    sj_reader_destroy(live->reader);
    sj_cpu_usage_destroy(live->usage);
    sj_family_destroy(live->family);
    free(live->processes.ids);
    free(live);
    errno = saved;
}

enum sj_method sj_live_method(const struct sj_live *live)
{
    return live->events.plan.method;
}

void sj_live_watch(struct sj_live *live, int fd)
{
    live->watched = fd;
}

/* All that was sampled up to now, weighed by how long the events had their counters. */
static void collect(struct sj_live *live, struct sj_profile *profile)
{
    profile->multiplexed |= sj_events_count(&live->events);
    profile->counts[SJ_COUNT_LOST] += live->events.total.lost - live->lost;
    live->lost = live->events.total.lost;
    if (sj_live_method(live) == SJ_METHOD_SPE)
        sj_events_cycle(&live->events);
    sj_reader_drain(live->reader, profile);
}

static void keep_pace(struct sj_live *live, struct sj_profile *profile, uint64_t now_ns)
{
    struct sj_reader_totals totals = *sj_reader_totals(live->reader);

    totals.lost += live->lost;
    struct sj_load load = {
        .duration_ns = now_ns - live->judged_ns,
        .samples = totals.samples - live->judged.samples,
        .lost = totals.lost - live->judged.lost,
        .truncations = totals.truncations - live->judged.truncations,
        .collisions = totals.collisions - live->judged.collisions,
    };
    for (size_t i = 0; i < live->events.nlanes; i++) {
        load.busiest = sj_max(load.busiest, live->events.lanes[i].samples);
        live->events.lanes[i].samples = 0;
    }
    live->judged = totals;
    live->judged_ns = now_ns;
    uint64_t period = sj_pace_judge(&live->pace, &live->events.plan, &load);
    if (period == live->period)
        return;
    /* No sample of the old period may be left to be weighed by the new. */
    sj_events_stop(&live->events);
    sj_reader_drain(live->reader, profile);
    sj_events_set_period(&live->events, live->period = period);
    sj_events_start(&live->events);
}

static void do_round(struct sj_live *live, struct sj_profile *profile, uint64_t now_ns)
{
    collect(live, profile);
    sj_cpu_usage_update(live->usage, profile);
    if (!live->events.per_task && now_ns - live->judged_ns >= SJ_SECOND)
        keep_pace(live, profile, now_ns);
    live->round_ns = sj_min(2 * live->round_ns, SJ_SECOND);
    live->next_round_ns = now_ns + live->round_ns;
}

static uint64_t work_parts(const struct sj_live *live)
{
    return live->events.per_task ? PER_TASK_WORK_PARTS : WORK_PARTS;
}

/* An event hangs up when its thread and all that inherited it have ended. */
static void work(struct sj_live *live, struct sj_profile *profile, uint64_t now_ns)
{
    uint64_t began_ns = sj_thread_cpu_ns();
    struct epoll_event ready[64];
    int count = epoll_wait(live->rings, ready, SJ_COUNT(ready), 0);

    for (int i = 0; i < count; i++)
        if (ready[i].events & (EPOLLHUP | EPOLLERR) &&
            epoll_ctl(live->rings, EPOLL_CTL_DEL, ready[i].data.fd, NULL) == 0)
            live->running--;
    if (now_ns >= live->next_round_ns) {
        do_round(live, profile, now_ns);
    } else {
        if (sj_live_method(live) == SJ_METHOD_SPE && !sj_reader_has_physical(live->reader))
            sj_events_cycle(&live->events);
        sj_reader_drain(live->reader, profile);
    }
    live->drained_ns = now_ns;
    live->paid_ns =
        sj_max(live->paid_ns, now_ns) + (sj_thread_cpu_ns() - began_ns) * work_parts(live);
}

static bool has_ended(struct sj_live *live)
{
    struct sj_proc_stat task;

    if (live->events.per_task)
        return live->running == 0;
    while (
        live->ended < live->processes.count &&
        (sj_proc_read(&task, live->root, live->processes.ids[live->ended], 0) < 0 || task.exiting))
        live->ended++;
    return live->ended > 0 && live->ended == live->processes.count;
}

static int milliseconds(uint64_t ns)
{
    return (int)((ns + SJ_MS - 1) / SJ_MS);
}

int sj_live_wait(struct sj_live *live, struct sj_profile *profile, uint64_t deadline_ns,
                 struct sj_error *err)
{
    while (!has_ended(live)) {
        uint64_t now_ns = sj_now_ns(), due_ns = live->next_round_ns;
        uint64_t rested_ns = sj_excess(live->paid_ns, BURST_NS * work_parts(live));
        if (!sj_reader_has_physical(live->reader))
            due_ns = sj_min(due_ns, live->drained_ns + VIRTUAL_DRAIN_NS);
        if (rested_ns > now_ns)
            due_ns = rested_ns;
        struct pollfd fds[] = {{live->watched, POLLIN, 0},
                               {rested_ns > now_ns ? -1 : live->rings, POLLIN, 0}};
        int timeout = milliseconds(sj_excess(sj_min(due_ns, deadline_ns), now_ns));
        if (poll(fds, SJ_COUNT(fds), timeout) < 0 && errno != EINTR)
            return sj_errprintf(err, "cannot wait for samples: %m");
        now_ns = sj_now_ns();
        if (fds[1].revents || now_ns >= due_ns)
            work(live, profile, now_ns);
        if (fds[0].revents)
            return SJ_LIVE_INTERRUPTED;
        if (now_ns >= deadline_ns)
            return SJ_LIVE_DEADLINE;
    }
    return SJ_LIVE_ENDED;
}

/* A counter that opens need not count, and no samples must not pass for no remote accesses. */
static int check_counting(const struct sj_live *live, struct sj_error *err)
{
    const struct sj_event_count *total = &live->events.total;

    if (sj_live_method(live) == SJ_METHOD_FAULTS || total->value ||
        sj_reader_totals(live->reader)->samples)
        return 0;
    if (total->enabled_ns >= SILENCE_NS && total->running_ns == 0) {
        errno = EBUSY;
        return sj_errprintf(err, "the PMU is busy: another profiler has held the counters all the "
                                 "time. Stop it, and try again");
    }
    if (sj_min(total->running_ns, live->busy_ns) < SILENCE_NS)
        return 0;
    errno = ENODATA;
    return sj_errprintf(err,
                        "sampling by %s is unavailable: the counters opened but have counted "
                        "nothing, as happens under a hypervisor or firmware that keeps the PMU",
                        sj_method_name(sj_live_method(live)));
}

int sj_live_flush(struct sj_live *live, struct sj_profile *profile, struct sj_error *err)
{
    collect(live, profile);
    sj_reader_flush(live->reader, profile);
    live->busy_ns += sj_cpu_usage_close_interval(live->usage, profile);

    uint64_t now_ns = sj_now_ns(), duration_ns = now_ns - live->interval_began_ns;
    if (!profile->began_ns)
        profile->began_ns = live->interval_began_ns;
    if (!profile->start_time)
        profile->start_time = (uint64_t)time(NULL) - duration_ns / SJ_SECOND;
    profile->duration_ns += duration_ns;
    profile->method = sj_live_method(live);
    profile->period = live->period;
    live->interval_began_ns = now_ns;
    return check_counting(live, err);
}
