/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Playing a perf.data file into a profile. */
#include "numa/perfdata.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/guard.h"
#include "base/units.h"
#include "numa/ahead.h"
#include "numa/order.h"
#include "numa/perffile.h"
#include "numa/records.h"
#include "numa/spe.h"

#define MAX_UNPLAYED (1U << 19)
#define MAX_SWITCHES (1U << 24)
#define MAX_CUTS 1024
#define ASSUMED_PAGE_BYTES 4096

/* perf drains each CPU's ring in turn, and then marks a round. What a round holds may depend on
 * records of the next: so records are played in the order of time, a round late, and a round's AUX
 * data after them. */
struct player {
    const struct sj_perfdata_request *request;
    struct sj_perffile file;
    struct sj_stream *stream;
    struct sj_profile *profile;
    struct sj_ahead *ahead;
    struct sj_order unplayed;
    struct sj_order chunks; /* AUXTRACE records */
    size_t ripe_chunks;     /* those of the round before */
    uint64_t ripe_ns;       /* the latest time of that round */
    uint64_t first_ns, last_ns;
    bool losses_reported;
    size_t ncuts;
    struct cut {
        int cpu;
        uint64_t offset;
    } cuts[MAX_CUTS]; /* where the latest partial chunks end, which perf joins to what follows */
};

static void note_time(struct player *player, uint64_t time_ns)
{
    player->first_ns = sj_min(player->first_ns, time_ns ? time_ns : UINT64_MAX);
    player->last_ns = sj_max(player->last_ns, time_ns);
}

static size_t keep_wanted(void *arg, struct sj_sample *samples, size_t count)
{
    struct player *player = arg;
    const struct sj_perfdata_request *request = player->request;
    uint64_t before_first = player->first_ns - 1, last_ns = player->last_ns;
    size_t kept = 0;

    /* An unknown time is 0, and so wraps around. */
    for (size_t i = 0; i < count; i++) {
        before_first = sj_min(before_first, samples[i].time_ns - 1);
        last_ns = sj_max(last_ns, samples[i].time_ns);
    }
    note_time(player, last_ns ? before_first + 1 : 0);
    note_time(player, last_ns);
    for (size_t i = 0; request->npids && i < count; i++) {
        for (size_t j = 0; j < request->npids; j++)
            if (samples[i].pid == request->pids[j]) {
                samples[kept++] = samples[i];
                break;
            }
    }
    return request->npids ? kept : count;
}

static void play_records(struct player *player, uint64_t until_ns)
{
    struct sj_order *order = &player->unplayed;
    size_t count = 0;

    sj_order_sort(order);
    for (; count < order->count && order->entries[count].time_ns <= until_ns; count++) {
        const struct sj_timed *entry = &order->entries[count];
        struct perf_event_header header;
        memcpy(&header, entry->record, sizeof(header));
        if (header.type != PERF_RECORD_SAMPLE)
            sj_stream_drain(player->stream, player->profile);
        sj_stream_record(player->stream, player->profile, entry->event, -1, entry->record,
                         header.size);
    }
    sj_order_drop(order, count);
}

static void play_spe(struct player *player, const struct sj_event *event,
                     const struct sj_chunk *chunk, struct sj_bytes data, bool whole)
{
    const struct sj_parcel *parcel = whole ? sj_ahead_next(player->ahead, data.at) : NULL;

    if (!parcel)
        sj_stream_aux(player->stream, player->profile, event, chunk->cpu, chunk->tid, data.at,
                      data.left);
    for (; parcel; parcel = parcel->last ? NULL : sj_ahead_next(player->ahead, data.at))
        sj_stream_decoded(player->stream, player->profile, event, chunk->cpu, chunk->tid,
                          parcel->samples, parcel->count, parcel->counts);
}

static void play_chunk(struct player *player, const uint8_t *start)
{
    const struct sj_bytes *all = &player->file.data;
    struct sj_bytes data = {start, all->left - (size_t)(start - all->at), false};
    struct sj_file_record record = {0};
    struct sj_chunk chunk;

    sj_perffile_next(&data, &record);
    bool understood = sj_perffile_chunk(&record, &chunk), whole = true;
    if (!understood || record.aux.overrun)
        sj_profile_mark_partial(player->profile, "the recording is damaged in its Arm SPE data");
    if (!understood)
        return;
    struct sj_event event = sj_perffile_spe(&player->file, chunk.cpu);
    for (size_t i = sj_excess(player->ncuts, MAX_CUTS); i < player->ncuts; i++) {
        const struct cut *cut = &player->cuts[i % MAX_CUTS];
        if (cut->cpu != chunk.cpu || cut->offset <= chunk.offset ||
            cut->offset - chunk.offset > record.aux.left)
            continue;
        struct sj_bytes part = sj_take_bytes(&record.aux, cut->offset - chunk.offset);
        part.left = sj_spe_before_last(part.at, part.left);
        whole = false;
        play_spe(player, &event, &chunk, part, whole);
        chunk.offset = cut->offset;
    }
    play_spe(player, &event, &chunk, record.aux, whole);
}

static void end_round(struct player *player)
{
    /* AUX data has no place in that order, and needs all the context switches that there are. */
    play_records(player, player->file.spe ? UINT64_MAX : player->ripe_ns);
    for (size_t i = 0; i < player->ripe_chunks; i++)
        play_chunk(player, player->chunks.entries[i].record);
    sj_order_drop(&player->chunks, player->ripe_chunks);
    player->ripe_chunks = player->chunks.count;
    /* What waits is in order, so its last is the latest. */
    const struct sj_order *left = &player->unplayed;
    player->ripe_ns = left->count ? left->entries[left->count - 1].time_ns : 0;
}

static void note_cut(struct player *player, int cpu, struct sj_bytes body)
{
    uint64_t offset = sj_take(&body, 8), size = sj_take(&body, 8);

    if (sj_take(&body, 8) & PERF_AUX_FLAG_PARTIAL)
        player->cuts[player->ncuts++ % MAX_CUTS] = (struct cut){cpu, offset + size};
}

static int queue(struct player *player, const struct sj_file_record *record, const uint8_t *start)
{
    uint32_t type = record->header.type;
    struct sj_bytes body = record->body;
    const struct sj_event *event = sj_perffile_event(&player->file, type, body);
    struct sj_record_fields fields;

    sj_record_read(&event->attr, type, &body, false, &fields);
    note_time(player, fields.sample.time_ns);
    if (type == PERF_RECORD_AUX)
        note_cut(player, fields.sample.cpu, body);
    /* At its end, perf adds up the same losses once more. */
    player->losses_reported |= type == PERF_RECORD_LOST;
    if (type == PERF_RECORD_LOST_SAMPLES && !fields.sample.time_ns && player->losses_reported)
        return 0;
    if (player->unplayed.count == MAX_UNPLAYED)
        play_records(player, UINT64_MAX);
    return sj_order_add(&player->unplayed, (struct sj_timed){fields.sample.time_ns, start, event});
}

static int play(struct player *player)
{
    struct sj_bytes data = player->file.data;
    struct sj_file_record record;
    int result = 0;

    player->ahead = sj_ahead_start(&player->file);
    for (const uint8_t *start = data.at; result == 0 && sj_perffile_next(&data, &record);
         start = data.at) {
        uint32_t type = record.header.type;
        if (type == SJ_RECORD_FINISHED_ROUND)
            end_round(player);
        else if (type == SJ_RECORD_AUXTRACE && player->file.spe)
            result = sj_order_add(&player->chunks, (struct sj_timed){.record = start});
        else if (type == SJ_RECORD_AUXTRACE || !type || type > UINT8_MAX)
            player->profile->counts[SJ_COUNT_BAD_PACKETS]++;
        else if (type < SJ_RECORD_FIRST_OF_PERF)
            result = queue(player, &record, start);
    }
    if (data.left)
        sj_profile_mark_partial(player->profile,
                                "the recording is damaged: its last %zu bytes are no records",
                                data.left);
    end_round(player);
    end_round(player);
    sj_ahead_stop(player->ahead);
    sj_stream_flush(player->stream, player->profile);
    return result;
}

static void explain(struct sj_profile *profile, const struct sj_geometry *geometry)
{
    const uint64_t *counts = profile->counts;

    if (counts[SJ_COUNT_BAD_PACKETS])
        sj_profile_mark_partial(profile, "the recording is damaged: %" PRIu64 " bad packets",
                                counts[SJ_COUNT_BAD_PACKETS]);
    if (profile->total.samples || !counts[SJ_COUNT_UNRESOLVED])
        return;
    snprintf(profile->unsampled, sizeof(profile->unsampled),
             "no memory sample has a CPU and a physical address on a known node: record with "
             "--phys-data and --sample-cpu (for Arm SPE, pa_enable=1)%s",
             geometry->nranges ? "" : ", and give the machine's memory blocks with --root");
}

static int run(struct player *player, const struct sj_geometry *geometry)
{
    struct sj_perffile *file = &player->file;
    struct sj_profile *profile = player->profile;
    struct sj_bytes host = file->features[SJ_FEATURE_HOSTNAME];

    for (struct sj_event *event = file->events; event < file->events + file->nevents; event++) {
        event->period = event->attr.freq ? 1 : event->attr.sample_period;
        event->unit_bytes =
            event->method == SJ_METHOD_FAULTS ? ASSUMED_PAGE_BYTES : geometry->line_bytes;
    }
    profile->method = file->method;
    snprintf(profile->host, sizeof(profile->host), "%s", sj_take_string(&host));
    if (file->damage)
        sj_profile_mark_partial(profile, "%s", file->damage);
    if (play(player) < 0)
        return -1;
    /* SPE's ticks are no time without a conversion. */
    if (file->spe && !file->spe->clock.mult) {
        profile->scores = (struct sj_timeline){0};
    } else if (player->last_ns) {
        profile->began_ns = player->first_ns;
        profile->duration_ns = player->last_ns - player->first_ns;
    }
    explain(profile, geometry);
    return 0;
}

struct sj_profile *sj_perfdata_parse(const void *data, size_t size,
                                     const struct sj_perfdata_request *request,
                                     struct sj_error *err)
{
    struct player player = {.request = request, .first_ns = UINT64_MAX};
    struct sj_stream_hooks hooks = {
        .resolve = keep_wanted, .arg = &player, .max_switches = MAX_SWITCHES};
    struct sj_geometry *geometry = NULL;

    if (sj_perffile_open(&player.file, data, size, err) < 0 ||
        !(geometry = sj_perffile_geometry(&player.file, request->root, err))) {
        errno = EINVAL;
    } else if (!(player.profile = sj_profile_create(geometry)) ||
               !(player.stream = sj_stream_create(geometry, &hooks)) ||
               run(&player, geometry) < 0) {
        sj_errprintf(err, "%m");
        sj_profile_destroy(player.profile);
        player.profile = NULL;
    }
    sj_order_free(&player.unplayed);
    sj_order_free(&player.chunks);
    sj_stream_destroy(player.stream);
    sj_geometry_destroy(geometry);
    sj_perffile_close(&player.file);
    return player.profile;
}

static struct sj_profile *
read_mapped(int fd, size_t size, const struct sj_perfdata_request *request, struct sj_error *err)
{
    if (!size)
        return sj_perfdata_parse("", 0, request, err);
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED) {
        sj_errprintf(err, "%m");
        return NULL;
    }
    sj_guard(data, size);
    struct sj_profile *profile = sj_perfdata_parse(data, size, request, err);
    struct stat status;

    /* After a fault the guard has zeroed it all. */
    if ((profile && !sj_perfdata_is(data, size)) ||
        (fstat(fd, &status) == 0 && (size_t)status.st_size < size)) {
        sj_profile_destroy(profile);
        profile = NULL;
        errno = EIO;
        sj_errprintf(err, "the recording was cut short, or its disk failed, while it was read");
    }
    sj_unguard(data);
    munmap(data, size);
    return profile;
}

struct sj_profile *sj_perfdata_read(const char *path, const struct sj_perfdata_request *request,
                                    struct sj_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct sj_profile *profile = NULL;
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        sj_errprintf(err, "%m");
    } else if (!S_ISREG(status.st_mode)) {
        errno = EINVAL;
        sj_errprintf(err, "not a regular file: a recording cannot be a pipe or a folder");
    } else {
        profile = read_mapped(fd, (size_t)status.st_size, request, err);
    }
    sj_close(fd);
    return profile;
}
