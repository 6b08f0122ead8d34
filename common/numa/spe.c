/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decoding SPE records: packet by packet, or at once where their layout is known. */
#include "numa/spe.h"

#include <stdlib.h>

#include "base/units.h"

#define PAD 0x00
#define END 0x01
#define TIMESTAMP 0x71
#define EVENT_LLC_MISS (1U << 9)
#define EVENT_REMOTE (1U << 10)
#define ADDRESS_BITS ((UINT64_C(1) << 56) - 1)
#define IGNORED SJ_SPE_FIELDS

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

struct packet {
    unsigned head, payload; /* bytes; a head of 0 for a bad packet */
    unsigned field;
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

static struct packet indexed_packet(unsigned header, unsigned index)
{
    if ((header & 0xF8) == 0x98)
        return (struct packet){1, 2, index == 0 ? SJ_SPE_LATENCY : IGNORED};
    if ((header & 0xF8) == 0xB0)
        return (struct packet){1, 8,
                               index == 2   ? SJ_SPE_VIRTUAL
                               : index == 3 ? SJ_SPE_PHYSICAL
                                            : IGNORED};
    return (struct packet){0, 0, IGNORED};
}

static inline struct packet read_packet(const uint8_t *at, size_t left)
{
    unsigned header = at[0], payload = 1U << (header >> 4 & 3);

    if (header >= 0x80)
        return indexed_packet(header, header & 7);
    if (header == PAD || header == END)
        return (struct packet){1, 0, IGNORED};
    if (header == TIMESTAMP)
        return (struct packet){1, payload, SJ_SPE_TIMESTAMP};
    if ((header & 0xCE) == 0x42)
        return (struct packet){1, payload, header & 1 ? SJ_SPE_SOURCE : SJ_SPE_EVENTS};
    if ((header & 0xFC) == 0x64)
        return (struct packet){1, payload, SJ_SPE_CONTEXT};
    if ((header & 0xFC) == 0x48)
        return (struct packet){1, payload, header == 0x49 ? SJ_SPE_OPERATION : IGNORED};
    if ((header & 0xFC) != 0x20 || left < 2)
        return (struct packet){0, 0, IGNORED};
    /* The obsolete alignment packet: the zeros that follow it read as padding. */
    if (at[1] == PAD)
        return (struct packet){2, 0, IGNORED};
    struct packet packet = indexed_packet(at[1], (header & 3) << 3 | (at[1] & 7));
    packet.head *= 2;
    return packet;
}

static void skip_padding(struct sj_bytes *data)
{
    while (data->left >= 8 && !sj_load(data->at, 8))
        sj_take_bytes(data, 8);
    while (data->left && data->at[0] == PAD)
        sj_take_bytes(data, 1);
}

static uint64_t payload_bits(unsigned size)
{
    return size ? UINT64_MAX >> (64 - 8 * size) : 0;
}

bool sj_spe_next(struct sj_bytes *data, struct sj_spe_record *record, uint64_t *bad_packets)
{
    bool begun = false, damaged = false;

    *record = (struct sj_spe_record){0};
    for (skip_padding(data); data->left; skip_padding(data)) {
        unsigned header = data->at[0];
        struct packet packet = read_packet(data->at, data->left);
        begun = true;
        if (packet.head + packet.payload > data->left)
            break;
        if (!packet.head) {
            damaged = true;
            ++*bad_packets;
            packet.head = 1;
        } else if (packet.field != IGNORED) {
            const uint8_t *payload = data->at + packet.head;
            record->present |= 1U << packet.field;
            record->fields[packet.field] = data->left >= packet.head + 8
                                               ? sj_load(payload, 8) & payload_bits(packet.payload)
                                               : sj_load(payload, packet.payload);
        }
        sj_take_bytes(data, packet.head + packet.payload);
        if (header != END && header != TIMESTAMP)
            continue;
        if (!damaged)
            return true;
        *record = (struct sj_spe_record){0};
        begun = damaged = false;
    }
    *bad_packets += begun;
    sj_take_bytes(data, data->left);
    return false;
}

size_t sj_spe_before_last(const void *data, size_t size)
{
    struct sj_bytes rest = {data, size, false};
    struct sj_spe_record record;
    uint64_t bad_packets = 0;
    size_t last = 0;

    for (skip_padding(&rest); rest.left; skip_padding(&rest)) {
        last = size - rest.left;
        sj_spe_next(&rest, &record, &bad_packets);
    }
    return last;
}

/* A bit for each data source that is memory; 0 for a core whose sources are not known. Neoverse's
 * 13 is the other socket, cache or memory. */
static uint64_t memory_sources(uint64_t midr)
{
    switch (midr & 0xFF00FFF0) {
    case 0x4100D0C0: /* Neoverse N1 */
    case 0x4100D400: /* Neoverse V1 */
    case 0x4100D490: /* Neoverse N2 */
    case 0x4100D4F0: /* Neoverse V2, and so Grace */
        return 1U << 13 | 1U << 14;
    case 0xC000AC40: /* AmpereOne */
        return 1U << 7;
    case 0x4800D060: /* HiSilicon HIP12 */
        return 1U << 8 | 1U << 9;
    default:
        return 0;
    }
}

/* Hits and misses come in no order, so this has no branches. Stores have no usable source. */
static inline bool from_memory(unsigned present, uint64_t operation, uint64_t events,
                               uint64_t source, uint64_t sources)
{
    uint64_t by_source = (uint64_t)(sources != 0) & present >> SJ_SPE_SOURCE & ~operation;
    uint64_t listed = sources >> (source & 63) & (source < 64);
    uint64_t missed = (events & (EVENT_LLC_MISS | EVENT_REMOTE)) != 0;

    return present >> SJ_SPE_OPERATION & ((by_source & listed) | (~by_source & missed)) & 1;
}

static inline void fill(struct sj_sample *sample, const struct sj_spe_record *record)
{
    uint64_t address = record->fields[SJ_SPE_VIRTUAL] & ADDRESS_BITS;

    sample->time_ns = record->fields[SJ_SPE_TIMESTAMP];
    sample->address = address >> 52 == 0xF ? address | ~ADDRESS_BITS : address;
    sample->physical = record->fields[SJ_SPE_PHYSICAL] & ADDRESS_BITS;
    sample->latency = (uint32_t)record->fields[SJ_SPE_LATENCY];
    sample->tid = record->present >> SJ_SPE_CONTEXT & 1 ? (int)record->fields[SJ_SPE_CONTEXT] : -1;
    sample->level = SJ_LEVEL_MEMORY;
}

void sj_spe_sample(const struct sj_spe_record *record, uint64_t midr, struct sj_sample *sample)
{
    const uint64_t *fields = record->fields;

    fill(sample, record);
    if (!from_memory(record->present, fields[SJ_SPE_OPERATION], fields[SJ_SPE_EVENTS],
                     fields[SJ_SPE_SOURCE], memory_sources(midr)))
        sample->level = SJ_LEVEL_CACHE;
}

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
