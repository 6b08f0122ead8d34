/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which thread had a CPU at a given time. */
#ifndef SJOULE_NUMA_SWITCHES_H
#define SJOULE_NUMA_SWITCHES_H

#include <stddef.h>
#include <stdint.h>

/* Of one CPU. Zeroed is empty. */
struct sj_switches {
    struct sj_switch {
        uint64_t time_ns;
        int tid;
    } * entries;
    size_t count, room;
    size_t cursor; /* the entry that answered last: AUX data has passed all before it */
};

void sj_switches_free(struct sj_switches *switches);

/* In the order of time. Past `limit` entries, the older half is forgotten. */
void sj_switches_add(struct sj_switches *switches, uint64_t time_ns, int tid, size_t limit);

/* Fast for times that rise. `otherwise` before the first entry, and for a time of 0 (unknown)
 * unless only one thread ever ran. */
int sj_switches_thread(struct sj_switches *switches, uint64_t time_ns, int otherwise);

#endif
