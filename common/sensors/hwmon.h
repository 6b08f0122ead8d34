/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding hwmon devices by name, without touching their readings. Private to this folder. */
#ifndef SJOULE_SENSORS_HWMON_H
#define SJOULE_SENSORS_HWMON_H

#include "sensors/probe.h"

struct sj_hwmon {
    char name[64];
    char folder[64]; /* where the readings are: hwmonX, or hwmonX/device for older drivers */
    char device[64]; /* the parent device */
};

typedef void (*sj_hwmon_fn)(struct sj_probe *probe, const struct sj_hwmon *hwmon, void *arg);

/* Call `found` for each device whose name matches a shell pattern of the NULL-terminated list, in
 * the order of their registration. */
void sj_hwmon_each(struct sj_probe *probe, const char *const *names, sj_hwmon_fn found, void *arg);

#endif
