/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each kind of perf record does to a stream. */
#include "numa/stream.h"

#include <stdlib.h>

#include "numa/batch.h"
#include "numa/records.h"

#define DEFAULT_MAX_SWITCHES 8192
#define MAX_SAMPLE_BYTES 0x1p50

struct sj_stream *sj_stream_create(const struct sj_geometry *geometry,
                                   const struct sj_stream_hooks *hooks)
{
    struct sj_stream *stream = calloc(1, sizeof(*stream));

    if (!stream || !(stream->spe = sj_spe_create()) || sj_tasks_init(&stream->tasks) < 0) {
        sj_stream_destroy(stream);
        return NULL;
    }
    stream->geometry = geometry;
    if (hooks)
        stream->hooks = *hooks;
    if (!stream->hooks.max_switches)
        stream->hooks.max_switches = DEFAULT_MAX_SWITCHES;
    return stream;
}

void sj_stream_destroy(struct sj_stream *stream)
{
    if (!stream)
        return;
    for (int cpu = 0; cpu < SJ_MAX_CPUS; cpu++)
        sj_switches_free(&stream->switches[cpu]);
    sj_tasks_free(&stream->tasks);
    sj_spe_destroy(stream->spe);
    free(stream);
}

void sj_stream_name(struct sj_stream *stream, int pid, int tid, const char *command)
{
    if (tid < 0)
        return;
    struct sj_task *task = sj_tasks_get(&stream->tasks, pid, tid);

    task->named = true;
    if (command)
        strncpy(task->command, command, sizeof(task->command) - 1);
}

void sj_stream_map(struct sj_stream *stream, int pid, uint64_t start, uint64_t end,
                   const char *name)
{
    sj_tasks_map(&stream->tasks, pid, start, end, name);
}

static uint64_t weight(uint64_t period, double unit_bytes)
{
    double bytes = (double)period * unit_bytes;

    return (uint64_t)(bytes < MAX_SAMPLE_BYTES ? bytes : MAX_SAMPLE_BYTES);
}

uint64_t sj_stream_weigh(struct sj_profile *profile, const struct sj_event *event, uint64_t period)
{
    profile->method = event->method;
    profile->period = period;
    profile->sample_bytes = weight(period, event->unit_bytes);
    return profile->sample_bytes;
}

static void take_sample(struct sj_stream *stream, struct sj_profile *profile,
                        const struct sj_event *event, const struct sj_record_fields *fields)
{
    bool touch = event->method == SJ_METHOD_FAULTS;

    if (event->method == SJ_METHOD_AUTO)
        return;
    uint64_t period = fields->period ? fields->period : event->period;
    uint64_t bytes = sj_stream_weigh(profile, event, period);
    if (touch && fields->page_bytes)
        bytes = weight(period, (double)fields->page_bytes);
    profile->counts[SJ_COUNT_SEEN]++;
    if (!touch && fields->sample.level == SJ_LEVEL_CACHE)
        return;
    struct sj_sample *sample = &stream->batch[stream->waiting++];

    *sample = fields->sample;
    sample->bytes = bytes;
    sample->level = touch ? SJ_LEVEL_MEMORY : sample->level;
    sample->time_ns += sample->time_ns ? (uint64_t)event->offset_ns : 0;
    sj_stream_locate(stream, sample);
    if (stream->waiting == SJ_BATCH)
        sj_stream_drain(stream, profile);
}

static int take_id(struct sj_bytes *body)
{
    return (int)(uint32_t)sj_take(body, 4);
}

static void take_mmap(struct sj_stream *stream, uint32_t type, struct sj_bytes *body)
{
    int pid = (int)(uint32_t)sj_take(body, 8);
    uint64_t start = sj_take(body, 8), length = sj_take(body, 8);

    sj_take_bytes(body, type == PERF_RECORD_MMAP2 ? 40 : 8);
    if (!body->overrun)
        sj_stream_map(stream, pid, start, start + length, sj_bytes_text(*body));
}

static void take_comm(struct sj_stream *stream, uint16_t misc, struct sj_bytes *body)
{
    int pid = take_id(body), tid = take_id(body);

    if (body->overrun || tid < 0)
        return;
    sj_stream_name(stream, pid, tid, sj_bytes_text(*body));
    if (misc & PERF_RECORD_MISC_COMM_EXEC)
        sj_tasks_get(&stream->tasks, pid, tid)->parent = 0;
}

static void take_fork_or_exit(struct sj_stream *stream, uint32_t type, struct sj_bytes *body)
{
    int pid = take_id(body), parent_pid = take_id(body);
    int tid = take_id(body), parent_tid = take_id(body);
    uint64_t time_ns = sj_take(body, 8);

    if (body->overrun || tid < 0)
        return;
    /* A thread that has gone stays known: other CPUs may still hold samples of it. */
    if (type == PERF_RECORD_EXIT)
        sj_tasks_get(&stream->tasks, pid, tid)->exit_ns = time_ns;
    else
        sj_tasks_fork(&stream->tasks, pid, tid, parent_pid, parent_tid, time_ns);
}

static void note_running(struct sj_stream *stream, const struct sj_event *event,
                         const struct sj_sample *at, int pid, int tid)
{
    int node = sj_geometry_cpu_node(stream->geometry, at->cpu);

    if (node < 0)
        return;
    sj_switches_add(&stream->switches[at->cpu], at->time_ns, tid, stream->hooks.max_switches);
    if (tid < 0)
        return;
    struct sj_task *task = sj_tasks_get(&stream->tasks, pid, tid);
    /* Every CPU has an idle thread 0. */
    if (tid > 0 && at->time_ns)
        sj_task_ran(task, node, at->time_ns + (uint64_t)event->offset_ns);
}

static void take_switch(struct sj_stream *stream, const struct sj_event *event,
                        const struct perf_event_header *header, const struct sj_sample *at,
                        struct sj_bytes *body)
{
    bool wide = header->type == PERF_RECORD_SWITCH_CPU_WIDE;
    bool out = header->misc & PERF_RECORD_MISC_SWITCH_OUT;
    int pid = wide ? take_id(body) : -1, tid = wide ? take_id(body) : -1;

    if (body->overrun || sj_geometry_cpu_node(stream->geometry, at->cpu) < 0)
        return;
    /* The first record also tells who ran until then. */
    if (!stream->switches[at->cpu].count && (out || wide))
        note_running(stream, event, &(struct sj_sample){.cpu = at->cpu}, out ? at->pid : pid,
                     out ? at->tid : tid);
    if (!out || wide)
        note_running(stream, event, at, out ? pid : at->pid, out ? tid : at->tid);
}

static void take_start(struct sj_stream *stream, const struct sj_event *event,
                       const struct sj_sample *at, struct sj_bytes *body)
{
    int pid = take_id(body), tid = take_id(body);

    if (!body->overrun)
        note_running(stream, event, at, pid, tid);
}

static void take_loss(struct sj_profile *profile, uint32_t type, struct sj_bytes *body)
{
    uint64_t *counts = profile->counts;

    if (type == PERF_RECORD_THROTTLE) {
        counts[SJ_COUNT_GAPS]++;
    } else if (type == PERF_RECORD_AUX) {
        sj_take_bytes(body, 16);
        uint64_t flags = sj_take(body, 8);
        counts[SJ_COUNT_GAPS] += (flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)) != 0;
        counts[SJ_COUNT_COLLISIONS] += (flags & PERF_AUX_FLAG_COLLISION) != 0;
    } else {
        sj_take_bytes(body, type == PERF_RECORD_LOST ? 8 : 0);
        counts[SJ_COUNT_LOST] += sj_take(body, 8);
    }
}

void sj_stream_record(struct sj_stream *stream, struct sj_profile *profile,
                      const struct sj_event *event, int cpu, const void *record, size_t size)
{
    struct perf_event_header header = {0};
    struct sj_bytes body = {record, size, false};
    struct sj_record_fields fields;

    if (!sj_take_bytes(&body, sizeof(header)).overrun)
        memcpy(&header, record, sizeof(header));
    if (body.overrun || !sj_record_read(&event->attr, header.type, &body, true, &fields)) {
        profile->counts[SJ_COUNT_BAD_PACKETS]++;
        return;
    }
    if (fields.sample.cpu < 0)
        fields.sample.cpu = cpu;
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        take_sample(stream, profile, event, &fields);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        take_mmap(stream, header.type, &body);
        break;
    case PERF_RECORD_COMM:
        take_comm(stream, header.misc, &body);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        take_fork_or_exit(stream, header.type, &body);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        take_switch(stream, event, &header, &fields.sample, &body);
        break;
    case PERF_RECORD_ITRACE_START:
        take_start(stream, event, &fields.sample, &body);
        break;
    case PERF_RECORD_LOST_SAMPLES:
    case PERF_RECORD_THROTTLE:
        if (event->method != SJ_METHOD_AUTO)
            take_loss(profile, header.type, &body);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_AUX:
        take_loss(profile, header.type, &body);
        break;
    default:
        break;
    }
    profile->counts[SJ_COUNT_BAD_PACKETS] += body.overrun;
}
