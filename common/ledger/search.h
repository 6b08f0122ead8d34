/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A search for sensors on a thread of its own, since it can take seconds. */
#ifndef SJOULE_LEDGER_SEARCH_H
#define SJOULE_LEDGER_SEARCH_H

#include "sensors/sensors.h"

struct sj_finding {
    struct sj_topology *topology;
    struct sj_sensors *sensors; /* NULL if the search failed */
};

/* On the calling thread. */
struct sj_finding sj_find(const char *root, const struct sj_options *options, unsigned suspects,
                          struct sj_error *err);
void sj_finding_release(struct sj_finding *finding);

struct sj_search;

/* Keeps no pointer to its arguments. */
struct sj_search *sj_search_start(const char *root, const struct sj_options *options,
                                  unsigned suspects);

/* True once it has ended. */
bool sj_search_wait(struct sj_search *search, uint64_t timeout_ns);

/* End the handle. Gives what was found, or nothing if the thread is still at it. */
struct sj_finding sj_search_take(struct sj_search *search);

#endif
