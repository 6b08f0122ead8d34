/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes of samples that have no usable physical address. */
#ifndef SJOULE_NUMA_LIVE_LOCATE_H
#define SJOULE_NUMA_LIVE_LOCATE_H

#include "numa/geometry.h"
#include "numa/sample.h"

/* Ask the kernel where each page is now, a process at a time. A sample of a process that has gone,
 * or of a page that has, stays without a node. */
void sj_locate(const struct sj_geometry *geometry, struct sj_sample *samples, size_t count);

#endif
