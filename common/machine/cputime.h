/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long each CPU has been busy. */
#ifndef SJOULE_MACHINE_CPUTIME_H
#define SJOULE_MACHINE_CPUTIME_H

#include "base/root.h"
#include "machine/cpuset.h"

struct sj_cputime;

/* The last reading. Holds no pointer, so it can lie in shared memory. Zeroed is new. */
struct sj_cputime_marks {
    struct sj_cpuset online;
    bool has_scheduler;
    struct {
        uint64_t ticks_ns, scheduler_ns;
        uint64_t lead_ns; /* how far the scheduler's count is ahead of the ticks' */
    } cpus[SJ_MAX_CPUS];
};

struct sj_cputime *sj_cputime_create(const struct sj_root *root, struct sj_error *err);
void sj_cputime_destroy(struct sj_cputime *cputime);

/* Set busy_ns to each CPU's time since the marks, and move them. It is 0 for a CPU that was not
 * online throughout. Good to a tick of 10 ms, and on cgroup v1 better. */
int sj_cputime_read(struct sj_cputime *cputime, struct sj_cputime_marks *marks,
                    uint64_t busy_ns[SJ_MAX_CPUS]);

#endif
