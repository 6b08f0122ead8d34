/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a request to open events: what the kernel filters, and why it refuses. */
#ifndef SJOULE_NUMA_LIVE_TARGET_H
#define SJOULE_NUMA_LIVE_TARGET_H

#include "numa/live/events.h"
#include "numa/live/sampler.h"

/* Open the events, and list the request's processes with their descendants. *filtered is false if
 * the kernel samples more than the request is for. Fails as sj_live_open() does. */
int sj_target_open(struct sj_events *events, const struct sj_root *root,
                   const struct sj_live_request *request, struct sj_ids *processes, bool *filtered,
                   struct sj_error *err);

#endif
