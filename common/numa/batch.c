/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples on their way from a stream into a profile. */
#include "numa/batch.h"

#include "base/units.h"

static int find_node(const struct sj_geometry *geometry, const struct sj_sample *sample)
{
    int node = sample->physical ? sj_geometry_address_node(geometry, sample->physical) : -1;

    return geometry->count == 1 ? 0 : node;
}

static inline void locate(struct sj_stream *stream, struct sj_sample *sample)
{
    sample->node = find_node(stream->geometry, sample);
    if (sample->tid < 0)
        return;
    struct sj_task *task = sj_tasks_find(&stream->tasks, sample->tid);

    if (!task || !task->named) {
        if (stream->hooks.identify)
            stream->hooks.identify(stream->hooks.arg, stream, sample->pid, sample->tid);
        task = sj_tasks_get(&stream->tasks, sample->pid, sample->tid);
        task->named = true;
    }
    if (sample->pid < 0)
        sample->pid = task->pid;
}

void sj_stream_locate(struct sj_stream *stream, struct sj_sample *sample)
{
    locate(stream, sample);
}

/* With one node on each of two sockets, "local" and "remote" each name a node. */
static int node_by_level(const struct sj_geometry *geometry, int from, enum sj_level level)
{
    if (geometry->count != 2 || from < 0 ||
        sj_geometry_reach(geometry, from, !from) != SJ_REACH_SOCKET)
        return -1;
    if (level == SJ_LEVEL_LOCAL_MEMORY)
        return from;
    return level == SJ_LEVEL_REMOTE_MEMORY ? !from : -1;
}

static void describe(struct sj_actor *actor, const struct sj_task *task)
{
    if (actor && task && task->command[0])
        memcpy(actor->command, task->command, sizeof(actor->command));
}

static void hand_over_migrations(struct sj_task *task, struct sj_actor *thread,
                                 struct sj_actor *process)
{
    thread->migrations += task->migrations;
    if (process)
        process->migrations += task->migrations;
    task->migrations = 0;
}

static void name_area(struct sj_stream *stream, struct sj_area *area, uint64_t key)
{
    const char *name = sj_tasks_mapping_name(&stream->tasks, key);

    if (name)
        memcpy(area->name, name, sizeof(area->name));
}

static void enter(struct sj_stream *stream, struct sj_profile *profile, struct sj_sample *sample)
{
    struct sj_task *thread = sj_tasks_find(&stream->tasks, sample->tid);
    struct sj_task *process =
        sample->pid == sample->tid ? thread : sj_tasks_find(&stream->tasks, sample->pid);
    const struct sj_named_mapping *named = NULL;
    int from = sj_geometry_cpu_node(stream->geometry, sample->cpu);

    if (process && (process->nmappings || process->parent))
        named = sj_tasks_mapping(&stream->tasks, process, sample->address);
    if (sample->node < 0)
        sample->node = node_by_level(stream->geometry, from, sample->level);
    struct sj_entry entry = sj_profile_add(profile, sample, named ? &named->mapping : NULL);

    if (stream->hooks.tallied && from >= 0 && sample->node >= 0)
        stream->hooks.tallied(stream->hooks.arg, sample);
    if (named && entry.area && entry.area->tally.samples == 1)
        name_area(stream, entry.area, named->name);
    if (!thread || !entry.thread || from < 0)
        return;
    if (entry.thread->tally.samples == 1) {
        describe(entry.thread, thread);
        if (!entry.process->command[0])
            describe(entry.process, process ? process : thread);
    }
    sj_task_ran(thread, from, sample->time_ns);
    if (thread->migrations)
        hand_over_migrations(thread, entry.thread, entry.process);
}

void sj_stream_drain(struct sj_stream *stream, struct sj_profile *profile)
{
    size_t count = stream->waiting;

    if (count && stream->hooks.resolve)
        count = stream->hooks.resolve(stream->hooks.arg, stream->batch, count);
    for (size_t i = 0; i < count; i++)
        enter(stream, profile, &stream->batch[i]);
    stream->waiting = 0;
}

void sj_stream_flush(struct sj_stream *stream, struct sj_profile *profile)
{
    const struct sj_table *tasks = stream->tasks.threads;

    sj_stream_drain(stream, profile);
    for (size_t i = 0; i < tasks->count; i++) {
        struct sj_task *task = sj_table_row(tasks, i);
        int tid = (int)sj_row_head(task)->key;
        struct sj_actor *thread = sj_profile_thread(profile, tid);
        struct sj_actor *process = sj_profile_process(profile, task->pid);
        describe(thread, task);
        if (tid == task->pid)
            describe(process, task);
        if (thread)
            hand_over_migrations(task, thread, process);
    }
}

static uint64_t to_ns(const struct sj_clock *clock, uint64_t ticks)
{
    unsigned shift = clock->shift % 64;

    if (!clock->mult || !ticks)
        return ticks;
    if (clock->mask)
        ticks = clock->cycles + ((ticks - clock->cycles) & clock->mask);
    uint64_t rest = ticks & ((UINT64_C(1) << shift) - 1);
    return clock->zero + (ticks >> shift) * clock->mult + (rest * clock->mult >> shift);
}

/* Complete the samples that were just decoded to the end of the batch. */
static void adopt(struct sj_stream *stream, struct sj_profile *profile,
                  const struct sj_event *event, int cpu, int tid, size_t count)
{
    struct sj_switches *switches = cpu >= 0 && cpu < SJ_MAX_CPUS ? &stream->switches[cpu] : NULL;
    struct sj_sample *samples = &stream->batch[stream->waiting];
    uint64_t bytes = sj_stream_weigh(profile, event, event->period);

    for (struct sj_sample *sample = samples; sample < samples + count; sample++) {
        uint64_t time_ns = to_ns(&event->clock, sample->time_ns);
        if (sample->tid < 0)
            sample->tid = switches ? sj_switches_thread(switches, time_ns, tid) : tid;
        sample->time_ns = time_ns ? time_ns + (uint64_t)event->offset_ns : 0;
        sample->pid = -1;
        sample->cpu = cpu;
        sample->bytes = bytes;
        locate(stream, sample);
    }
    stream->waiting += count;
    if (stream->waiting == SJ_BATCH)
        sj_stream_drain(stream, profile);
}

static void add_counts(struct sj_profile *profile, struct sj_spe_counts counts)
{
    profile->counts[SJ_COUNT_SEEN] += counts.records;
    profile->counts[SJ_COUNT_BAD_PACKETS] += counts.bad_packets;
}

void sj_stream_aux(struct sj_stream *stream, struct sj_profile *profile,
                   const struct sj_event *event, int cpu, int tid, const void *data, size_t size)
{
    struct sj_bytes rest = {data, size, false};
    struct sj_spe_counts counts = {0};

    do
        adopt(stream, profile, event, cpu, tid,
              sj_spe_decode(stream->spe, &rest, event->midr, &stream->batch[stream->waiting],
                            SJ_BATCH - stream->waiting, &counts));
    while (rest.left);
    add_counts(profile, counts);
}

void sj_stream_decoded(struct sj_stream *stream, struct sj_profile *profile,
                       const struct sj_event *event, int cpu, int tid,
                       const struct sj_sample *samples, size_t count, struct sj_spe_counts counts)
{
    do {
        size_t part = sj_min(count, SJ_BATCH - stream->waiting);
        memcpy(&stream->batch[stream->waiting], samples, part * sizeof(*samples));
        adopt(stream, profile, event, cpu, tid, part);
        samples += part;
        count -= part;
    } while (count);
    add_counts(profile, counts);
}
