/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decoding SPE records at once where their layout is known. */
#include <stdlib.h>

#include "base/units.h"
#include "numa/spe_packet.h"

#define LAYOUTS 16
#define LAYOUT_BYTES 128
#define READ_AHEAD (LAYOUT_BYTES + 8)
#define PREFETCH_BYTES 2048
#define MISSES_TO_RELEARN 64
#define STREAK_TO_GIVE_UP 16

typedef uint64_t lanes __attribute__((vector_size(16)));

/* A core writes few kinds of record, and those of a kind differ only in their payloads. A record
 * with the same headers and padding in the same places needs no walk over its packets. */
struct layout {
    lanes mask[LAYOUT_BYTES / sizeof(lanes)], headers[LAYOUT_BYTES / sizeof(lanes)];
    uint64_t bits[SJ_SPE_FIELDS + 1]; /* of each payload */
    uint32_t offsets[SJ_SPE_FIELDS + 1];
    unsigned present;
    size_t size;
};

struct sj_spe {
    struct layout layouts[LAYOUTS];
    size_t learned, latest, misses;
    size_t streak; /* of records that fit no layout */
    struct kind {
        uint8_t size; /* 0 unless one byte is a whole header */
        uint8_t field;
        uint64_t bits;
    } kinds[256];
};

struct sj_spe *sj_spe_create(void)
{
    struct sj_spe *spe = calloc(1, sizeof(*spe));

    for (size_t header = 0; spe && header < SJ_COUNT(spe->kinds); header++) {
        struct packet packet = read_packet(&(uint8_t){(uint8_t)header}, 1);
        spe->kinds[header] = (struct kind){(uint8_t)(packet.head + packet.payload),
                                           (uint8_t)packet.field, payload_bits(packet.payload)};
    }
    return spe;
}

void sj_spe_destroy(struct sj_spe *spe)
{
    free(spe);
}

/* From an undamaged record. */
static void learn(struct layout *layout, const uint8_t *record, size_t size)
{
    uint8_t *mask = (uint8_t *)layout->mask, *headers = (uint8_t *)layout->headers;

    *layout = (struct layout){.size = size};
    for (size_t at = 0; at < size;) {
        struct packet packet = read_packet(record + at, size - at);
        memset(mask + at, 0xFF, packet.head);
        memcpy(headers + at, record + at, packet.head);
        at += packet.head;
        layout->offsets[packet.field] = (uint32_t)at;
        layout->bits[packet.field] = payload_bits(packet.payload);
        layout->present |= 1U << packet.field;
        at += packet.payload;
    }
}

static inline lanes differences(const struct layout *layout, const uint8_t *at, size_t first)
{
    lanes found = {0};

#pragma GCC unroll 4
    for (size_t i = first; i < first + 4; i++) {
        lanes bytes;
        memcpy(&bytes, at + i * sizeof(bytes), sizeof(bytes));
        found |= (bytes & layout->mask[i]) ^ layout->headers[i];
    }
    return found;
}

static inline bool fits(const struct layout *layout, const uint8_t *at)
{
    lanes found = differences(layout, at, 0);

    if (layout->size > LAYOUT_BYTES / 2)
        found |= differences(layout, at, 4);
    return !(found[0] | found[1]);
}

static inline uint64_t field(const struct layout *layout, const uint8_t *at,
                             enum sj_spe_field which)
{
    return sj_load(at + layout->offsets[which], 8) & layout->bits[which];
}

static inline const struct layout *find_layout(struct sj_spe *spe, const uint8_t *at)
{
    for (size_t i = 0; i < sj_min(spe->learned, LAYOUTS); i++)
        if (fits(&spe->layouts[i], at))
            return &spe->layouts[i];
    return NULL;
}

#define RUN 256

/* Take records for as long as their layouts are known. They are sifted first and read afterwards,
 * so that no branch depends on what served them. */
static size_t decode_known(struct sj_spe *spe, struct sj_bytes *data, uint64_t sources,
                           struct sj_sample *samples, size_t room, struct sj_spe_counts *counts)
{
    struct {
        const uint8_t *at;
        const struct layout *layout;
    } hits[RUN];
    const uint8_t *at = data->at, *end = at + data->left - READ_AHEAD;
    const struct layout *layout = &spe->layouts[spe->latest], *other;
    size_t count = 0, records = 0;

    for (room = sj_min(room, RUN); at <= end && count < room; at += layout->size, records++) {
        __builtin_prefetch(at + PREFETCH_BYTES);
        if (!fits(layout, at)) {
            if (!(other = find_layout(spe, at)))
                break;
            layout = other;
        }
        hits[count].at = at;
        hits[count].layout = layout;
        count += from_memory(layout->present, at[layout->offsets[SJ_SPE_OPERATION]],
                             field(layout, at, SJ_SPE_EVENTS), field(layout, at, SJ_SPE_SOURCE),
                             sources);
    }
    spe->latest = (size_t)(layout - spe->layouts);
    spe->streak = records ? 0 : spe->streak;
    counts->records += records;
    sj_take_bytes(data, (size_t)(at - data->at));
    for (size_t i = 0; i < count; i++) {
        struct sj_spe_record record = {.present = hits[i].layout->present};
#pragma GCC unroll 8
        for (int which = SJ_SPE_CONTEXT; which < SJ_SPE_FIELDS; which++)
            record.fields[which] = field(hits[i].layout, hits[i].at, which);
        fill(&samples[i], &record);
    }
    return count;
}

/* sj_spe_next() with no branch on the kinds of packet or on padding. False, with nothing taken, if
 * the record has a long or bad header or lies near the end. */
static bool walk(const struct sj_spe *spe, struct sj_bytes *data, struct sj_spe_record *record)
{
    uint64_t fields[SJ_SPE_FIELDS + 1] = {0};
    unsigned present = 0;

    for (size_t at = 0; at + 16 <= data->left;) {
        uint64_t word = sj_load(data->at + at, 8);
        unsigned padding_bits = (unsigned)__builtin_ctzll(word | UINT64_C(1) << 56) & 56;
        uint8_t header = (uint8_t)(word >> padding_bits);
        const struct kind *kind = &spe->kinds[header];
        if (!kind->size)
            break;
        at += padding_bits / 8;
        fields[kind->field] = sj_load(data->at + at + 1, 8) & kind->bits;
        present |= 1U << kind->field;
        at += kind->size;
        if (header == END || header == TIMESTAMP) {
            for (int which = 0; which < SJ_SPE_FIELDS; which++)
                record->fields[which] = fields[which];
            record->present = present;
            sj_take_bytes(data, at);
            return true;
        }
    }
    return false;
}

static size_t decode_one(struct sj_spe *spe, struct sj_bytes *data, uint64_t midr,
                         struct sj_sample *sample, struct sj_spe_counts *counts)
{
    const uint8_t *start = data->at;
    uint64_t bad_before = counts->bad_packets;
    bool unknown = data->left >= READ_AHEAD;
    struct sj_spe_record record;

    if (!walk(spe, data, &record) && !sj_spe_next(data, &record, &counts->bad_packets))
        return 0;
    size_t size = (size_t)(data->at - start);
    if (unknown && counts->bad_packets == bad_before && size <= LAYOUT_BYTES &&
        (spe->learned < LAYOUTS || ++spe->misses % MISSES_TO_RELEARN == 0))
        learn(&spe->layouts[spe->learned++ % LAYOUTS], start, size);
    counts->records++;
    sj_spe_sample(&record, midr, sample);
    return sample->level != SJ_LEVEL_CACHE;
}

size_t sj_spe_decode(struct sj_spe *spe, struct sj_bytes *data, uint64_t midr,
                     struct sj_sample *samples, size_t room, struct sj_spe_counts *counts)
{
    uint64_t sources = memory_sources(midr);
    size_t count = 0;

    while (data->left && count < room) {
        size_t left = sj_min(room - count, RUN), found = 0;
        bool hopeful = ++spe->streak < STREAK_TO_GIVE_UP || spe->streak % STREAK_TO_GIVE_UP == 0;
        if (hopeful && spe->learned && data->left >= READ_AHEAD)
            found = decode_known(spe, data, sources, &samples[count], left, counts);
        if (found < left)
            found += decode_one(spe, data, midr, &samples[count + found], counts);
        count += found;
    }
    return count;
}
