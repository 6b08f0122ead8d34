/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stored profile. One walk over its fields both writes and reads them. */
#include "numa/stored.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "numa/bytes.h"
#include "numa/rows.h"

#define MAGIC "SJNUMA\r\n"
#define MAGIC_SIZE 8
#define FORMAT 1
#define CHECKSUM_SIZE 8

/* Writes if `out` is set, and then changes nothing that it is shown. */
struct codec {
    FILE *out;
    struct sj_bytes in;
};

static void require(struct codec *codec, bool holds)
{
    if (!holds)
        sj_take_bytes(&codec->in, UINT64_MAX);
}

static uint64_t number(struct codec *codec, uint64_t value, uint64_t most)
{
    if (codec->out) {
        uint64_t rest = value;
        for (; rest > 0x7F; rest >>= 7)
            putc_unlocked((int)(rest & 0x7F) | 0x80, codec->out);
        putc_unlocked((int)rest, codec->out);
        return value;
    }
    uint64_t byte = 0x80;
    value = 0;
    for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
        byte = sj_take(&codec->in, 1);
        value |= (byte & 0x7F) << shift;
    }
    require(codec, !(byte & 0x80) && value <= most);
    return codec->in.overrun ? 0 : value;
}

#define FIELD(codec, field, most)                                                                  \
    do {                                                                                           \
        uint64_t value_ = number(codec, (uint64_t)(field), most);                                  \
        if (!(codec)->out)                                                                         \
            (field) = (__typeof__(field))value_;                                                   \
    } while (0)

static void numbers(struct codec *codec, uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        FIELD(codec, values[i], UINT64_MAX);
}

static void raw(struct codec *codec, void *data, size_t size)
{
    if (codec->out) {
        fwrite(data, 1, size, codec->out);
        return;
    }
    struct sj_bytes part = sj_take_bytes(&codec->in, size);
    if (!part.overrun)
        memcpy(data, part.at, size);
}

static void real(struct codec *codec, double *value)
{
    raw(codec, value, sizeof(*value));
    require(codec, fabs(*value) < 1e100);
}

/* What is read into must be zeroed. */
static void text(struct codec *codec, char *value, size_t size)
{
    raw(codec, value, number(codec, strnlen(value, size - 1), size - 1));
}

static void walk_node(struct codec *codec, struct sj_geometry_node *node)
{
    FIELD(codec, node->id, INT32_MAX);
    int socket = (int)number(codec, (uint64_t)node->socket + 1, INT32_MAX) - 1;
    if (!codec->out)
        node->socket = socket;
    FIELD(codec, node->cpus.used, SJ_MAX_CPUS / 64);
    numbers(codec, node->cpus.words, node->cpus.used);
    numbers(codec, &node->total_bytes, 1);
    numbers(codec, &node->free_bytes, 1);
}

static void walk_geometry(struct codec *codec, struct sj_geometry *geometry)
{
    size_t count = number(codec, geometry->count, SJ_MAX_NODES);

    require(codec, count > 0);
    for (size_t i = 0; i < count; i++) {
        struct sj_geometry_node node = geometry->nodes[i];
        walk_node(codec, &node);
        require(codec, codec->out || sj_geometry_add_node(geometry, &node, NULL) == 0);
        raw(codec, geometry->distances[i], count);
    }
    FIELD(codec, geometry->line_bytes, UINT32_MAX);
}

static void walk_facts(struct codec *codec, struct sj_profile *profile)
{
    FIELD(codec, profile->method, SJ_METHODS - 1);
    numbers(codec, &profile->period, 1);
    numbers(codec, &profile->sample_bytes, 1);
    FIELD(codec, profile->multiplexed, 1);
    FIELD(codec, profile->job_id, UINT32_MAX);
    text(codec, profile->host, sizeof(profile->host));
    numbers(codec, &profile->start_time, 1);
    numbers(codec, &profile->began_ns, 1);
    numbers(codec, &profile->duration_ns, 1);
    numbers(codec, profile->counts, SJ_COUNTS);
    text(codec, profile->partial, sizeof(profile->partial));
    text(codec, profile->unsampled, sizeof(profile->unsampled));
}

static void walk_nodes(struct codec *codec, struct sj_profile *profile)
{
    size_t nodes = profile->geometry->count;

    FIELD(codec, profile->has_cpu_time, 1);
    numbers(codec, profile->node_cpu_ns, nodes);
    FIELD(codec, profile->has_placement, 1);
    numbers(codec, &profile->placed_local_bytes, 1);
    numbers(codec, &profile->placed_remote_bytes, 1);
    numbers(codec, profile->node_placed_bytes, nodes);
    for (size_t i = 0; i < nodes * nodes; i++) {
        numbers(codec, &profile->matrix[i].samples, 1);
        numbers(codec, &profile->matrix[i].bytes, 1);
    }
}

static void walk_timeline(struct codec *codec, struct sj_timeline *timeline)
{
    FIELD(codec, timeline->shift, 56);
    uint64_t last = UINT64_MAX >> timeline->shift;
    FIELD(codec, timeline->count, SJ_TIMELINE_SLOTS);
    FIELD(codec, timeline->first, timeline->count ? last - (timeline->count - 1) : last);
    for (unsigned i = 0; i < timeline->count; i++) {
        struct sj_timeline_slot *slot = &timeline->slots[(timeline->first + i) % SJ_TIMELINE_SLOTS];
        real(codec, &slot->sum);
        real(codec, &slot->weight);
        require(codec, slot->weight == 0 || slot->weight > 1e-100);
    }
}

static void walk_tally(struct codec *codec, struct sj_tally *tally)
{
    numbers(codec, &tally->samples, 1);
    numbers(codec, tally->bytes, SJ_REACHES);
    real(codec, &tally->cost);
    require(codec, tally->cost >= 0);
}

static void walk_actor(struct codec *codec, struct sj_actor *actor, size_t columns)
{
    FIELD(codec, actor->pid, INT32_MAX);
    FIELD(codec, actor->tid, INT32_MAX);
    FIELD(codec, actor->threads, UINT32_MAX);
    FIELD(codec, actor->has_cpu_time, 1);
    numbers(codec, &actor->cpu_ns, 1);
    numbers(codec, &actor->migrations, 1);
    walk_tally(codec, &actor->tally);
    text(codec, actor->command, sizeof(actor->command));
    numbers(codec, actor->node_bytes, columns);
}

static void walk_area(struct codec *codec, struct sj_area *area, size_t columns)
{
    FIELD(codec, area->pid, INT32_MAX);
    numbers(codec, &area->start, 1);
    numbers(codec, &area->end, 1);
    require(codec, area->start <= area->end);
    numbers(codec, &area->latency_cycles, 1);
    numbers(codec, &area->latency_samples, 1);
    walk_tally(codec, &area->tally);
    text(codec, area->name, sizeof(area->name));
    numbers(codec, area->node_bytes, columns);
}

static void walk_list(struct codec *codec, struct sj_profile *profile, enum sj_list list)
{
    struct sj_table *table = profile->lists[list];
    size_t nodes = profile->geometry->count, rows = number(codec, table->count, table->limit);

    FIELD(codec, profile->overflowed[list], 1);
    for (size_t i = 0; i < rows && (codec->out || !codec->in.overrun); i++) {
        void *row = codec->out ? sj_table_row(table, i) : NULL;
        struct sj_row_head head = row ? *sj_row_head(row) : (struct sj_row_head){0};
        numbers(codec, &head.key, 1);
        numbers(codec, &head.rank, 1);
        if (!row) {
            require(codec, !sj_table_find(table, head.key));
            row = sj_profile_charge(profile, list, head.key, head.rank);
        }
        if (list == SJ_LIST_AREAS)
            walk_area(codec, row, nodes);
        else
            walk_actor(codec, row, list == SJ_LIST_PROCESSES ? 2 * nodes : 0);
    }
}

static void walk_profile(struct codec *codec, struct sj_profile *profile)
{
    walk_facts(codec, profile);
    walk_nodes(codec, profile);
    walk_timeline(codec, &profile->scores);
    walk_timeline(codec, &profile->watts);
    for (int list = 0; list < SJ_LISTS; list++)
        walk_list(codec, profile, list);
}

void *sj_profile_encode(const struct sj_profile *profile, size_t *size)
{
    char *data = NULL;
    struct codec codec = {.out = open_memstream(&data, size)};

    if (!codec.out)
        return NULL;
    fputs(MAGIC, codec.out);
    number(&codec, FORMAT, FORMAT);
    walk_geometry(&codec, profile->geometry);
    walk_profile(&codec, (struct sj_profile *)profile);
    bool failed = fflush(codec.out) != 0;
    uint64_t checksum = failed ? 0 : sj_hash(data, *size);
    raw(&codec, &checksum, CHECKSUM_SIZE);
    failed |= ferror(codec.out) != 0;
    if (fclose(codec.out) == 0 && !failed)
        return data;
    free(data);
    errno = ENOMEM;
    return NULL;
}

bool sj_profile_is_stored(const void *data, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(data, MAGIC, MAGIC_SIZE) == 0;
}

static int open_stored(struct codec *codec, const uint8_t *data, size_t size, struct sj_error *err)
{
    errno = EINVAL;
    if (!sj_profile_is_stored(data, size))
        return sj_errprintf(err, "not a profile of sjoule's");
    if (size <= MAGIC_SIZE + CHECKSUM_SIZE || size > SJ_STORED_MAX_BYTES ||
        sj_hash(data, size - CHECKSUM_SIZE) != sj_load(data + size - CHECKSUM_SIZE, CHECKSUM_SIZE))
        return sj_errprintf(err, "the profile is truncated or damaged");
    codec->in = (struct sj_bytes){data + MAGIC_SIZE, size - MAGIC_SIZE - CHECKSUM_SIZE, false};
    unsigned version = (unsigned)number(codec, 0, UINT32_MAX);
    if (version != FORMAT)
        return sj_errprintf(err, "the profile has format %u, which needs a newer sjoule", version);
    return 0;
}

struct sj_profile *sj_profile_decode(const void *data, size_t size, struct sj_error *err)
{
    struct codec codec = {0};
    struct sj_profile *profile = NULL;

    if (open_stored(&codec, data, size, err) < 0)
        return NULL;
    struct sj_geometry *geometry = sj_geometry_create();
    if (geometry)
        walk_geometry(&codec, geometry);
    if (geometry && !codec.in.overrun && (profile = sj_profile_create(geometry)))
        walk_profile(&codec, profile);
    sj_geometry_destroy(geometry);
    if (profile && !codec.in.overrun && !codec.in.left) {
        sj_profile_total(profile);
        return profile;
    }
    errno = profile || codec.in.overrun ? EINVAL : ENOMEM;
    sj_errprintf(err, errno == EINVAL ? "the profile is damaged" : "%m");
    sj_profile_destroy(profile);
    return NULL;
}
