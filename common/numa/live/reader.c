/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the rings to the stream of records, less what is not the target's. */
#include "numa/live/reader.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "numa/live/locate.h"
#include "numa/spe.h"

/* On most cores. It only sets the pace. */
#define SPE_RECORD_BYTES 64

/* A lane with records left, and the time of its next. */
struct turn {
    uint64_t time_ns;
    struct sj_lane *lane;
};

struct sj_reader {
    const struct sj_root *root;
    struct sj_events *events;
    struct sj_family *family;
    void (*tap)(void *arg, int tag, const struct sj_sample *sample);
    void *arg;
    struct sj_geometry *geometry;
    struct sj_stream *stream;
    struct sj_reader_totals totals;
    uint64_t now_ns;
    uint64_t scratch[SJ_MAX_RECORD_BYTES / 8];
    struct turn heap[];
};

static void identify(void *arg, struct sj_stream *stream, int pid, int tid)
{
    const struct sj_reader *reader = arg;
    struct sj_proc_stat task;

    if (tid <= 0 || (pid <= 0 && (pid = sj_proc_process_of(reader->root, tid)) <= 0))
        return;
    bool alive = sj_proc_read(&task, reader->root, pid, tid) == 0;
    sj_stream_name(stream, pid, tid, alive ? task.command : NULL);
    if (pid != tid && sj_proc_read(&task, reader->root, pid, pid) == 0)
        sj_stream_name(stream, pid, pid, task.command);
}

static int tag_of(const struct sj_reader *reader, const struct sj_sample *sample)
{
    return sj_family_tag(reader->family, sample->pid > 0 ? sample->pid : sample->tid,
                         reader->now_ns);
}

static size_t resolve(void *arg, struct sj_sample *samples, size_t count)
{
    const struct sj_reader *reader = arg;
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        int pid = samples[i].pid;
        if (!tag_of(reader, &samples[i]))
            continue;
        if (pid > 0 && sj_family_maps_due(reader->family, pid, reader->now_ns))
            sj_proc_map(reader->root, pid, reader->stream);
        samples[kept++] = samples[i];
    }
    sj_locate(reader->geometry, samples, kept);
    return kept;
}

static void tallied(void *arg, const struct sj_sample *sample)
{
    const struct sj_reader *reader = arg;

    reader->tap(reader->arg, tag_of(reader, sample), sample);
}

static uint64_t read_midr(const struct sj_root *root, int cpu)
{
    char line[32];

    if (sj_root_line(root, line, sizeof(line),
                     "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu) < 0)
        return 0;
    return strtoull(line, NULL, 16);
}

struct sj_reader *sj_reader_create(const struct sj_root *root, struct sj_events *events,
                                   struct sj_family *family, const struct sj_live_request *request,
                                   struct sj_error *err)
{
    struct sj_reader *reader = calloc(1, sizeof(*reader) + events->nlanes * sizeof(struct turn));
    struct sj_stream_hooks hooks = {.identify = identify,
                                    .resolve = resolve,
                                    .tallied = request->tap ? tallied : NULL,
                                    .arg = reader};

    if (reader && !(reader->geometry = sj_geometry_read(root, err))) {
        free(reader);
        return NULL;
    }
    if (!reader || !(reader->stream = sj_stream_create(reader->geometry, &hooks))) {
        sj_errprintf(err, "cannot start sampling: %m");
        sj_reader_destroy(reader);
        return NULL;
    }
    reader->root = root;
    reader->events = events;
    reader->family = family;
    reader->tap = request->tap;
    reader->arg = request->arg;
    for (size_t i = 0; events->plan.method == SJ_METHOD_SPE && i < events->nlanes; i++)
        events->lanes[i].event.midr = read_midr(root, events->lanes[i].cpu);
    return reader;
}

void sj_reader_destroy(struct sj_reader *reader)
{
    if (!reader)
        return;
    sj_stream_destroy(reader->stream);
    sj_geometry_destroy(reader->geometry);
    free(reader);
}

static uint64_t word(const struct perf_event_header *record, size_t offset)
{
    uint64_t value;

    memcpy(&value, (const char *)record + offset, sizeof(value));
    return value;
}

static int id(const struct perf_event_header *record, size_t offset)
{
    int32_t value;

    memcpy(&value, (const char *)record + offset, sizeof(value));
    return value;
}

static void take_aux(struct sj_reader *reader, struct sj_profile *profile, struct sj_lane *lane,
                     uint64_t until, int tid, bool partial)
{
    const void *data;
    size_t size;

    /* The driver pads before the ring's end, so no record is in two pieces. */
    while ((data = sj_ring_take_aux(&lane->ring, until, &size))) {
        lane->samples += size / SPE_RECORD_BYTES;
        reader->totals.samples += size / SPE_RECORD_BYTES;
        sj_stream_aux(reader->stream, profile, &lane->event, lane->cpu, tid, data,
                      partial ? sj_spe_before_last(data, size) : size);
    }
}

/* Offset, size and flags, and at the end the thread that ran when the chunk was closed. */
static void note_aux(struct sj_reader *reader, struct sj_profile *profile, struct sj_lane *lane,
                     const struct perf_event_header *record)
{
    uint64_t flags = word(record, 24);
    int tid = id(record, record->size - 20U);
    /* No record is from the future, so the least delay is the nearest to the clocks' distance. */
    int64_t offset_ns = (int64_t)(reader->now_ns - word(record, record->size - 16U));

    if (!lane->event.offset_ns || offset_ns < lane->event.offset_ns)
        lane->event.offset_ns = offset_ns;
    take_aux(reader, profile, lane, word(record, 8) + word(record, 16), tid > 0 ? tid : -1,
             flags & PERF_AUX_FLAG_PARTIAL);
    lane->stopped |= (flags & PERF_AUX_FLAG_TRUNCATED) != 0;
    reader->totals.truncations += (flags & PERF_AUX_FLAG_TRUNCATED) != 0;
    reader->totals.collisions += (flags & PERF_AUX_FLAG_COLLISION) != 0;
}

static bool accept_sample(struct sj_reader *reader, struct sj_lane *lane,
                          const struct perf_event_header *record)
{
    lane->samples++;
    reader->totals.samples++;
    if (lane->event.method != SJ_METHOD_FAULTS &&
        (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        return false;
    return sj_family_tag(reader->family, id(record, 8), reader->now_ns) > 0;
}

/* False for a record that the stream is not to see. */
static bool accept(struct sj_reader *reader, struct sj_profile *profile, struct sj_lane *lane,
                   const struct perf_event_header *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return accept_sample(reader, lane, record);
    case PERF_RECORD_FORK:
        if (id(record, 8) != id(record, 12))
            sj_family_fork(reader->family, id(record, 8), id(record, 12));
        break;
    case PERF_RECORD_COMM:
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
            sj_family_exec(reader->family, id(record, 8), reader->now_ns);
        break;
    case PERF_RECORD_LOST:
        /* Where the event counts them itself, it also has those that no record follows. */
        if (lane->event.attr.read_format & SJ_FORMAT_LOST)
            return false;
        reader->totals.lost += word(record, 16);
        break;
    case PERF_RECORD_AUX:
        note_aux(reader, profile, lane, record);
        break;
    default:
        break;
    }
    return true;
}

static struct sj_clock read_clock(const struct perf_event_mmap_page *page)
{
    struct sj_clock clock;
    uint32_t version;

    do {
        version = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
        clock = (struct sj_clock){
            .zero = page->time_zero, .mult = page->time_mult, .shift = page->time_shift};
        if (page->cap_user_time_short) {
            clock.cycles = page->time_cycles;
            clock.mask = page->time_mask;
        }
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
    } while (version != __atomic_load_n(&page->lock, __ATOMIC_RELAXED));
    return clock;
}

static void begin_lane(const struct sj_reader *reader, struct sj_lane *lane)
{
    double jitter = (double)reader->events->plan.jitter / (double)lane->event.period;

    sj_ring_begin(&lane->ring);
    lane->event.unit_bytes = lane->event.method == SJ_METHOD_FAULTS
                                 ? getpagesize()
                                 : reader->geometry->line_bytes * lane->scale * (1 + jitter);
    if (lane->ring.aux)
        lane->event.clock = read_clock(lane->ring.page);
}

static void sift_down(struct turn *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && heap[child + 1].time_ns < heap[child].time_ns)
            child++;
        if (heap[at].time_ns <= heap[child].time_ns)
            break;
        struct turn parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* In the order of time, since a fork, a mapping and a sample in it may each be on another CPU. */
static void merge(struct sj_reader *reader, struct sj_profile *profile)
{
    uint64_t *bad = &profile->counts[SJ_COUNT_BAD_PACKETS];
    struct turn *heap = reader->heap;
    size_t count = 0;

    for (size_t i = 0; i < reader->events->nlanes; i++) {
        heap[count].lane = &reader->events->lanes[i];
        count += sj_ring_peek(&heap[count].lane->ring, &heap[count].time_ns, bad);
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);
    while (count > 0) {
        struct sj_lane *lane = heap->lane;
        const struct perf_event_header *record = sj_ring_take(&lane->ring, reader->scratch);
        if (accept(reader, profile, lane, record))
            sj_stream_record(reader->stream, profile, &lane->event, lane->cpu, record,
                             record->size);
        if (!sj_ring_peek(&lane->ring, &heap->time_ns, bad))
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }
}

void sj_reader_drain(struct sj_reader *reader, struct sj_profile *profile)
{
    struct sj_events *events = reader->events;

    for (size_t i = 0; i < events->nlanes; i++)
        begin_lane(reader, &events->lanes[i]);
    reader->now_ns = sj_now_ns();
    merge(reader, profile);
    for (size_t i = 0; i < events->nlanes; i++) {
        /* Chunks whose records were lost would otherwise fill the ring for good. */
        take_aux(reader, profile, &events->lanes[i], events->lanes[i].ring.aux_head, -1, false);
        sj_ring_end(&events->lanes[i].ring);
    }
    sj_events_revive(events);
    sj_stream_drain(reader->stream, profile);
}

void sj_reader_flush(struct sj_reader *reader, struct sj_profile *profile)
{
    sj_stream_flush(reader->stream, profile);
}

bool sj_reader_has_physical(const struct sj_reader *reader)
{
    return reader->geometry->count == 1 ||
           (reader->events->plan.physical && reader->geometry->nranges > 0);
}

const struct sj_reader_totals *sj_reader_totals(const struct sj_reader *reader)
{
    return &reader->totals;
}
