/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which sensors count, so that no joule is missed or counted twice. Private to this folder. */
#ifndef SJOULE_SENSORS_CHOOSE_H
#define SJOULE_SENSORS_CHOOSE_H

#include "sensors/sensors.h"

/* Give every candidate its use: for each socket and kind, the best source that works throughout. */
void sj_choose(struct sj_sensor *table, size_t count, const struct sj_topology *topology);

/* Say in one line what came of it. */
enum sj_coverage sj_summarize(const struct sj_sensor *table, size_t count,
                              const struct sj_topology *topology, const struct sj_options *options,
                              char *line, size_t size);

#endif
