/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arm Statistical Profiling Extension packets. */
#ifndef SJOULE_NUMA_SPE_H
#define SJOULE_NUMA_SPE_H

#include "numa/bytes.h"
#include "numa/sample.h"

enum sj_spe_field {
    SJ_SPE_OPERATION, /* of a load or store; other operations have none */
    SJ_SPE_EVENTS,
    SJ_SPE_SOURCE,
    SJ_SPE_CONTEXT,
    SJ_SPE_LATENCY, /* the total */
    SJ_SPE_VIRTUAL,
    SJ_SPE_PHYSICAL,
    SJ_SPE_TIMESTAMP,
    SJ_SPE_FIELDS
};

/* Payloads as they are, 0 where there is no packet. */
struct sj_spe_record {
    uint64_t fields[SJ_SPE_FIELDS];
    unsigned present; /* a bit for each field */
};

/* The plain decoder: take the next whole record, past any damaged ones, which are counted. */
bool sj_spe_next(struct sj_bytes *data, struct sj_spe_record *record, uint64_t *bad_packets);

/* The size of the data less its last record, for a chunk that the kernel flags as partial. Padding
 * can make a record that was cut look whole. */
size_t sj_spe_before_last(const void *data, size_t size);

/* What a record says as a sample. pid, cpu, node and bytes are left alone, time_ns is in ticks,
 * and tid is -1 without a context packet. */
void sj_spe_sample(const struct sj_spe_record *record, uint64_t midr, struct sj_sample *sample);

/* The fast decoder, which gives the same samples. It remembers how records were laid out. */
struct sj_spe;

struct sj_spe *sj_spe_create(void);
void sj_spe_destroy(struct sj_spe *spe);

struct sj_spe_counts {
    uint64_t records, bad_packets;
};

/* Take records until the data ends or `room` of them were served by memory. Returns that number. */
size_t sj_spe_decode(struct sj_spe *spe, struct sj_bytes *data, uint64_t midr,
                     struct sj_sample *samples, size_t room, struct sj_spe_counts *counts);

#endif
