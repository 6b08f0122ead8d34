/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile's matrix as a heat map, inside a page of html.h. */
#ifndef SJOULE_SJOULE_NUMA_HEAT_MAP_H
#define SJOULE_SJOULE_NUMA_HEAT_MAP_H

#include <stdio.h>

struct sj_profile;

/* With its own styles and a caption that says what was sampled, but no heading. A profile without
 * samples from memory gives a sentence that says so. */
void numa_heat_map(FILE *out, const struct sj_profile *profile);

#endif
