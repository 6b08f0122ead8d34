/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf_event_open on a PMU that sysfs describes. */
#ifndef SJOULE_MACHINE_PMU_H
#define SJOULE_MACHINE_PMU_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/root.h"

#define SJ_PMU_FOLDER "/sys/bus/event_source/devices"

/* True if the PMU has this file, such as "events/mem-loads". */
bool sj_pmu_has(const struct sj_root *root, const char *pmu, const char *file);

/* Put a value into the bits that the PMU's format gives a term. ENOENT if it has no such term,
 * ERANGE if the value does not fit. */
int sj_pmu_set(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr,
               const char *term, uint64_t value);

/* Set all the terms of an event that the PMU lists by name. */
int sj_pmu_set_event(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr,
                     const char *event);

/* Fill in attr's type and size. EXDEV below a captured tree, whose PMU numbers would name
 * something else on this machine. */
int sj_pmu_identify(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr);

/* The system call, close-on-exec. */
int sj_event_open(struct perf_event_attr *attr, int pid, int cpu, int leader, unsigned long flags);

/* Identify, and open a machine-wide event on one CPU. */
int sj_pmu_open(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr, int cpu);

/* What an event with both PERF_FORMAT_TOTAL_TIME bits reads as. */
struct sj_event_count {
    uint64_t value, enabled_ns, running_ns;
    uint64_t lost; /* 0 without PERF_FORMAT_LOST */
};

int sj_event_read(int fd, struct sj_event_count *count);

#endif
