/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The header of a perf.data file, and the framing of its records. */
#include "numa/perffile.h"

#include <stdlib.h>

#include "base/units.h"
#include "numa/perfdata.h"
#include "numa/records.h"

#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define MAX_EVENTS 4096
#define MAX_IDS (1U << 22)

struct sj_event_id {
    uint64_t id;
    const struct sj_event *event;
};

bool sj_perfdata_is(const void *data, size_t size)
{
    return size >= 8 && (memcmp(data, "PERFILE2", 8) == 0 || memcmp(data, "2ELIFREP", 8) == 0);
}

/* With `overrun`, as much of it as the file has. */
static struct sj_bytes take_section(struct sj_bytes *table, struct sj_bytes file)
{
    uint64_t offset = sj_take(table, 8), size = sj_take(table, 8);

    sj_take_bytes(&file, offset);
    return (struct sj_bytes){file.at, sj_min(size, file.left),
                             table->overrun || file.overrun || size > file.left};
}

static int compare_ids(const void *a, const void *b)
{
    const struct sj_event_id *left = a, *right = b;

    return (left->id > right->id) - (left->id < right->id);
}

static int read_events(struct sj_perffile *file, struct sj_bytes attrs, uint64_t entry_size,
                       struct sj_bytes whole, struct sj_error *err)
{
    if (attrs.overrun || entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
        attrs.left < entry_size || attrs.left / entry_size > MAX_EVENTS)
        return sj_errprintf(err, "the recording's list of events is truncated or damaged");
    file->nevents = attrs.left / entry_size;
    if (!(file->events = calloc(file->nevents, sizeof(*file->events))))
        return sj_errprintf(err, "%m");
    for (struct sj_event *event = file->events; event < file->events + file->nevents; event++) {
        struct sj_bytes attr = sj_take_bytes(&attrs, entry_size - SECTION_SIZE);
        struct sj_bytes ids = take_section(&attrs, whole);
        size_t total = file->nids + ids.left / 8;
        memcpy(&event->attr, attr.at, sj_min(attr.left, sizeof(event->attr)));
        if (ids.overrun || total > sj_min(whole.left / 8, MAX_IDS))
            return sj_errprintf(err, "the recording's event ids are truncated or damaged");
        struct sj_event_id *more = reallocarray(file->ids, total + 1, sizeof(*more));
        if (!more)
            return sj_errprintf(err, "%m");
        for (file->ids = more; file->nids < total; file->nids++)
            more[file->nids] = (struct sj_event_id){sj_take(&ids, 8), event};
    }
    qsort(file->ids, file->nids, sizeof(*file->ids), compare_ids);
    return 0;
}

static void read_features(struct sj_perffile *file, uint64_t present, struct sj_bytes whole)
{
    const uint8_t *after = file->data.at + file->data.left;
    struct sj_bytes table = {after, whole.left - (size_t)(after - whole.at), false};

    for (int feature = 0; feature < SJ_FEATURES; feature++) {
        if (!(present >> feature & 1))
            continue;
        struct sj_bytes section = take_section(&table, whole);
        if (section.overrun)
            file->damage = "the recording is truncated in its description of the machine";
        else
            file->features[feature] = section;
    }
}

int sj_perffile_open(struct sj_perffile *file, const void *data, size_t size, struct sj_error *err)
{
    struct sj_bytes whole = {data, size, false}, header = whole;

    *file = (struct sj_perffile){.spe_cpus.at = data};
    for (int feature = 0; feature < SJ_FEATURES; feature++)
        file->features[feature].at = data;
    if (!sj_perfdata_is(data, size))
        return sj_errprintf(err, size ? "not a recording of `perf record`" : "the file is empty");
    if ((sj_take(&header, 8) & 0xFF) != 'P')
        return sj_errprintf(err, "recordings of big-endian machines are not supported");
    if (sj_take(&header, 8) == PIPE_HEADER_SIZE)
        return sj_errprintf(err, "recorded to a pipe: convert it with `perf inject -i - -o FILE`");
    uint64_t entry_size = sj_take(&header, 8);
    struct sj_bytes attrs = take_section(&header, whole);
    file->data = take_section(&header, whole);
    sj_take_bytes(&header, SECTION_SIZE);
    uint64_t features = sj_take(&header, 8);
    if (header.overrun)
        return sj_errprintf(err, "the recording is truncated in its header");
    if (features >> SJ_FEATURE_COMPRESSED & 1)
        return sj_errprintf(err, "the recording is compressed: record without -z");
    if (features >> SJ_FEATURE_DIR_FORMAT & 1)
        return sj_errprintf(err, "the recording is split over a folder: record without --threads");
    if (read_events(file, attrs, entry_size, whole, err) < 0)
        return -1;
    if (file->data.overrun) {
        file->damage = "the recording is truncated";
    } else if (!file->data.left) {
        file->damage = "perf did not finish the recording";
        file->data.left = size - (size_t)(file->data.at - whole.at);
    } else {
        read_features(file, features, whole);
    }
    file->data.overrun = false;
    return sj_perffile_choose(file, err);
}

void sj_perffile_close(struct sj_perffile *file)
{
    free(file->events);
    free(file->ids);
}

/* perf makes sure that all events have their id in the same place. */
const struct sj_event *sj_perffile_event(const struct sj_perffile *file, uint32_t type,
                                         struct sj_bytes body)
{
    const struct perf_event_attr *attr = &file->events[0].attr;
    struct sj_record_fields fields;

    if (file->nevents == 1 || body.left < 8)
        return file->events;
    if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
        fields.id = sj_load(type == PERF_RECORD_SAMPLE ? body.at : body.at + body.left - 8, 8);
    else
        sj_record_read(attr, type, &body, false, &fields);
    const struct sj_event_id key = {.id = fields.id};
    const struct sj_event_id *found =
        bsearch(&key, file->ids, file->nids, sizeof(key), compare_ids);

    return found ? found->event : file->events;
}

bool sj_perffile_next(struct sj_bytes *data, struct sj_file_record *record)
{
    struct perf_event_header *header = &record->header;

    if (data->left < sizeof(*header))
        return false;
    memcpy(header, data->at, sizeof(*header));
    if (header->size < sizeof(*header) || header->size > data->left)
        return false;
    record->body = sj_take_bytes(data, header->size);
    sj_take_bytes(&record->body, sizeof(*header));
    if (header->type == SJ_RECORD_AUXTRACE) {
        struct sj_bytes body = record->body;
        uint64_t size = sj_take(&body, 8);
        bool cut = size > data->left;
        record->aux = sj_take_bytes(data, sj_min(size, data->left));
        record->aux.overrun = cut;
    }
    return true;
}

bool sj_perffile_chunk(const struct sj_file_record *record, struct sj_chunk *chunk)
{
    struct sj_bytes body = record->body;

    sj_take_bytes(&body, 8);
    chunk->offset = sj_take(&body, 8);
    sj_take_bytes(&body, 12);
    chunk->tid = (int)(uint32_t)sj_take(&body, 4);
    chunk->cpu = (int)(uint32_t)sj_take(&body, 4);
    return !body.overrun;
}
