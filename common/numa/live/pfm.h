/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libpfm4, kept apart because its headers clash with the kernel's. */
#ifndef SJOULE_NUMA_LIVE_PFM_H
#define SJOULE_NUMA_LIVE_PFM_H

#include <stdbool.h>
#include <stdint.h>

/* Encode this processor's event for loads slower than `cycles`. False if the library is missing or
 * does not know the processor. It is loaded for this call only. */
bool sj_pfm_load_latency(unsigned cycles, uint64_t *config, uint64_t *config1);

#endif
