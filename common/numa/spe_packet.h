/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What SPE packets mean, for the two decoders alone. */
#ifndef SJOULE_NUMA_SPE_PACKET_H
#define SJOULE_NUMA_SPE_PACKET_H

#include "numa/spe.h"

#define PAD 0x00
#define END 0x01
#define TIMESTAMP 0x71
#define EVENT_LLC_MISS (1U << 9)
#define EVENT_REMOTE (1U << 10)
#define ADDRESS_BITS ((UINT64_C(1) << 56) - 1)
#define IGNORED SJ_SPE_FIELDS

struct packet {
    unsigned head, payload; /* bytes; a head of 0 for a bad packet */
    unsigned field;
};

static inline struct packet indexed_packet(unsigned header, unsigned index)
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

static inline uint64_t payload_bits(unsigned size)
{
    return size ? UINT64_MAX >> (64 - 8 * size) : 0;
}

/* A bit for each data source that is memory; 0 for a core whose sources are not known. Neoverse's
 * 13 is the other socket, cache or memory. */
static inline uint64_t memory_sources(uint64_t midr)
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

#endif
