/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sources of accelerators share. Private to this folder. */
#ifndef SJOULE_SENSORS_ACCELERATOR_H
#define SJOULE_SENSORS_ACCELERATOR_H

#include "sensors/probe.h"

/* Give its name a suffix if another device has that name. */
void sj_device_make_unique(const struct sj_probe *probe, struct sj_device *device);

/* Add a sensor of this device, under a unique name. Sensors with one key are one device, and one
 * of them counts. */
struct sj_sensor *sj_probe_add_device(struct sj_probe *probe, enum sj_rank rank, enum sj_kind kind,
                                      const struct sj_device *device, const char *id);

/* Add the node at this path: a device file, which is not opened, or a class device's `dev`. */
void sj_device_add_node(const struct sj_probe *probe, struct sj_device *device, const char *path,
                        uint32_t slices);

/* The same for all that match a shell pattern, as ways to hold the whole board. */
void sj_device_add_nodes(const struct sj_probe *probe, struct sj_device *device, const char *format,
                         ...) SJ_PRINTF(3, 4);

/* Ignores repeats, and numbers that are no PID. */
void sj_health_add_owner(struct sj_health *health, uint64_t pid);

/* True if the kernel has put the device with this folder to sleep. Asking does not wake it. */
bool sj_device_asleep(const struct sj_root *root, const char *folder);

/* The same from the text of this file in its folder. */
#define SJ_POWER_STATUS "power/runtime_status"
bool sj_status_is_asleep(const char *status);

#endif
