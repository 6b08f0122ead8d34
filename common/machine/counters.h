/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counting all that one CPU executes. */
#ifndef SJOULE_MACHINE_COUNTERS_H
#define SJOULE_MACHINE_COUNTERS_H

#include <stdbool.h>

#include "base/root.h"

enum sj_count {
    SJ_COUNT_CYCLES,
    SJ_COUNT_INSTRUCTIONS,
    SJ_COUNT_MISSES, /* of the last cache; on AMD, of the second */
    SJ_COUNTS
};

/* As the kernel writes a group. */
struct sj_counted {
    uint64_t members, enabled_ns, running_ns;
    uint64_t counts[SJ_COUNTS];
};

/* False too where cores are of several kinds, whose counts would not compare. */
bool sj_counters_exist(const struct sj_root *root);

/* The group is not pinned, so it takes turns with other events of a whole CPU or a cgroup:
 * running_ns then falls behind enabled_ns. Over a task's own unpinned events the kernel always
 * gives it priority, and nothing here shows that. On failure nothing is left open. */
int sj_counters_open(int fds[SJ_COUNTS], int cpu);
void sj_counters_close(const int fds[SJ_COUNTS]);

/* Interrupts the CPU. */
int sj_counters_read(const int fds[SJ_COUNTS], struct sj_counted *counted);

#endif
