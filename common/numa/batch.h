/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of a stream, and the samples that wait in it. */
#ifndef SJOULE_NUMA_BATCH_H
#define SJOULE_NUMA_BATCH_H

#include "numa/spe.h"
#include "numa/stream.h"
#include "numa/switches.h"
#include "numa/tasks.h"

#define SJ_BATCH 512

struct sj_stream {
    const struct sj_geometry *geometry;
    struct sj_stream_hooks hooks;
    struct sj_tasks tasks;
    struct sj_spe *spe;
    size_t waiting;
    struct sj_sample batch[SJ_BATCH];
    struct sj_switches switches[SJ_MAX_CPUS];
};

/* The bytes that a sample stands for, which the profile notes with the method and the period. */
uint64_t sj_stream_weigh(struct sj_profile *profile, const struct sj_event *event, uint64_t period);

/* Give a sample that was just put in the batch its process and its node. */
void sj_stream_locate(struct sj_stream *stream, struct sj_sample *sample);

/* sj_stream_aux() for data that sj_spe_decode() has been through. */
void sj_stream_decoded(struct sj_stream *stream, struct sj_profile *profile,
                       const struct sj_event *event, int cpu, int tid,
                       const struct sj_sample *samples, size_t count, struct sj_spe_counts counts);

#endif
