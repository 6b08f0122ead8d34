/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf_event_open on a PMU that sysfs describes. */
#ifndef SJOULE_MACHINE_PMU_H
#define SJOULE_MACHINE_PMU_H

#include <linux/perf_event.h>

#include "base/root.h"

#define SJ_PMU_FOLDER "/sys/bus/event_source/devices"

/* Open a machine-wide event on one CPU, close-on-exec; fills in attr's type and size. EXDEV below
 * a captured tree, whose PMU numbers would name something else on this machine. */
int sj_pmu_open(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr, int cpu);

#endif
