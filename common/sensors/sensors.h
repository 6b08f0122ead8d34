/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All the sensors of a machine, found, read once, and with the ones that count chosen. */
#ifndef SJOULE_SENSORS_SENSORS_H
#define SJOULE_SENSORS_SENSORS_H

#include "base/root.h"
#include "machine/topology.h"
#include "sensors/sampler.h"

struct sj_sensors;

/* `suspects` has a bit for each source that failed in ways that one reading cannot show, such as a
 * counter that stopped: those count only where nothing else does. No sensor at all is no error. */
struct sj_sensors *sj_sensors_find(const struct sj_root *root, const struct sj_topology *topology,
                                   const struct sj_options *options, unsigned suspects,
                                   struct sj_error *err);

/* The same, and those that do not count stay open, to be read as SJ_BATCH_REST. */
struct sj_sensors *sj_sensors_find_all(const struct sj_root *root,
                                       const struct sj_topology *topology,
                                       const struct sj_options *options, unsigned suspects,
                                       struct sj_error *err);
void sj_sensors_destroy(struct sj_sensors *sensors);

size_t sj_sensors_count(const struct sj_sensors *sensors);
const struct sj_sensor *sj_sensors_at(const struct sj_sensors *sensors, size_t index);

/* Reads them by the same indices. Only those that count, weigh or are shown can be read again. */
struct sj_sampler *sj_sensors_sampler(const struct sj_sensors *sensors);

enum sj_coverage {
    SJ_COVERS_NOTHING,
    SJ_COVERS_PART, /* some socket has no counter, or a sensor that nothing replaces is broken */
    SJ_COVERS_ALL,
};

/* One line: what is measured and through what, and the cause of what is not. */
enum sj_coverage sj_sensors_summary(const struct sj_sensors *sensors, const char **line);

/* The power that the package of a CPU sensor is rated for, where its source tells. */
struct sj_maybe sj_sensor_rated_watts(const struct sj_root *root, const struct sj_sensor *sensor);

const char *sj_kind_name(enum sj_kind kind);

#endif
