/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All the rings of a sampler, read in the order of time into a profile. */
#ifndef SJOULE_NUMA_LIVE_READER_H
#define SJOULE_NUMA_LIVE_READER_H

#include "numa/live/events.h"
#include "numa/live/family.h"

struct sj_reader;

/* The root, the events and the family must outlive it. */
struct sj_reader *sj_reader_create(const struct sj_root *root, struct sj_events *events,
                                   struct sj_family *family, const struct sj_live_request *request,
                                   struct sj_error *err);
void sj_reader_destroy(struct sj_reader *reader);

/* Empty the rings, and start the events that stopped because theirs was full. */
void sj_reader_drain(struct sj_reader *reader, struct sj_profile *profile);

/* Bring the profile's commands and migrations up to date. */
void sj_reader_flush(struct sj_reader *reader, struct sj_profile *profile);

/* False if samples get their nodes by virtual address. */
bool sj_reader_has_physical(const struct sj_reader *reader);

/* Since the start, for strangers too. */
struct sj_reader_totals {
    uint64_t samples, lost, truncations, collisions;
};

const struct sj_reader_totals *sj_reader_totals(const struct sj_reader *reader);

#endif
