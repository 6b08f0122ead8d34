/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sources that read ACPI power meters share. Private to this folder. */
#ifndef SJOULE_SENSORS_POWER_METER_H
#define SJOULE_SENSORS_POWER_METER_H

#include "sensors/hwmon.h"

#define SJ_POWER_METER "power_meter"

/* True for one of the meters by which Grace's firmware shows a part of a socket. */
bool sj_is_grace_meter(const struct sj_probe *probe, const struct sj_hwmon *hwmon);

#endif
