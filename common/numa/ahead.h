/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread that pages in and decodes a recording's SPE data ahead of the one that counts it. */
#ifndef SJOULE_NUMA_AHEAD_H
#define SJOULE_NUMA_AHEAD_H

#include "numa/batch.h"
#include "numa/perffile.h"

/* A part of one AUX chunk, as sj_spe_decode() gives it. */
struct sj_parcel {
    const uint8_t *chunk;
    bool last;
    struct sj_spe_counts counts;
    size_t count;
    struct sj_sample samples[SJ_BATCH];
};

struct sj_ahead;

/* The file must not change from here on. NULL if a thread would not pay or cannot be had, and that
 * may be passed to the others. */
struct sj_ahead *sj_ahead_start(const struct sj_perffile *file);
void sj_ahead_stop(struct sj_ahead *ahead);

/* The next parcel of the chunk whose data starts here, valid until the next call. Ask in the order
 * of the file; chunks may be left out. NULL if there is none: the caller must decode it. */
const struct sj_parcel *sj_ahead_next(struct sj_ahead *ahead, const uint8_t *chunk);

#endif
