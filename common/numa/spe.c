/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decoding SPE records packet by packet. */
#include "numa/spe.h"

#include "numa/spe_packet.h"

static void skip_padding(struct sj_bytes *data)
{
    while (data->left >= 8 && !sj_load(data->at, 8))
        sj_take_bytes(data, 8);
    while (data->left && data->at[0] == PAD)
        sj_take_bytes(data, 1);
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

void sj_spe_sample(const struct sj_spe_record *record, uint64_t midr, struct sj_sample *sample)
{
    const uint64_t *fields = record->fields;

    fill(sample, record);
    if (!from_memory(record->present, fields[SJ_SPE_OPERATION], fields[SJ_SPE_EVENTS],
                     fields[SJ_SPE_SOURCE], memory_sources(midr)))
        sample->level = SJ_LEVEL_CACHE;
}
