/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads sensors on other threads, so that one that is stuck delays no other. */
#ifndef SJOULE_SENSORS_SAMPLER_H
#define SJOULE_SENSORS_SAMPLER_H

#include <stddef.h>

#include "sensors/sensor.h"

/* Which sensors a request is for. */
enum sj_batch {
    SJ_BATCH_QUICK = 1, /* counted, and normally answered in microseconds */
    SJ_BATCH_SLOW = 2,  /* counted and slow, or shown */
    SJ_BATCH_CORES = 4, /* each read interrupts a core */
    SJ_BATCH_REST = 8,
    SJ_BATCH_ALL = 15,
};

struct sj_sampler;

/* Takes over the array, which must come from malloc, and its descriptors, even on failure. */
struct sj_sampler *sj_sampler_create(struct sj_sensor *sensors, size_t count);

/* Does not wait for a stuck read: its thread frees everything once it returns. */
void sj_sampler_destroy(struct sj_sampler *sampler);

/* Have these batches read. A sensor whose last read has not returned is left out. */
void sj_sampler_request(struct sj_sampler *sampler, unsigned batches);

/* Wait for what was last requested of these batches. False if the time ran out. */
bool sj_sampler_wait(struct sj_sampler *sampler, unsigned batches, uint64_t timeout_ns);

/* The newest reading. Its error is ETIMEDOUT while a quick sensor's read is overdue. */
struct sj_reading sj_sampler_reading(struct sj_sampler *sampler, size_t index);

/* Close the sensors that do not count, weigh or show. Their last readings stay. */
void sj_sampler_close_unused(struct sj_sampler *sampler);

/* True while some read has been out for over a second. */
bool sj_sampler_stuck(struct sj_sampler *sampler);

#endif
