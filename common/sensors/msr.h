/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The RAPL registers, for those who need more than their energy. */
#ifndef SJOULE_SENSORS_MSR_H
#define SJOULE_SENSORS_MSR_H

#include "sensors/sensor.h"

/* A register's file, where a capture has a folder in place of the device. In one flat file AMD's
 * registers would overlap. */
#define SJ_MSR_FILE "0x%X"

/* All that are ever read, up to a 0. */
extern const uint32_t sj_msr_registers[];

/* From a device, or from such a folder. */
int sj_msr_read(int fd, uint64_t address, uint64_t *value);

/* The thermal design power of a package sensor; 0 if unknown, as on AMD. */
uint64_t sj_msr_rated_uw(const struct sj_sensor *sensor);

#endif
