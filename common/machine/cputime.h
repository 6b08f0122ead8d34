/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long each CPU has been busy since boot. */
#ifndef SJOULE_MACHINE_CPUTIME_H
#define SJOULE_MACHINE_CPUTIME_H

#include "base/root.h"
#include "machine/cpuset.h"

/* From /proc/stat, because the root cgroup of a container is not the whole machine. */
struct sj_cputime;

struct sj_cputime *sj_cputime_create(const struct sj_root *root, struct sj_error *err);
void sj_cputime_destroy(struct sj_cputime *cputime);

/* Set `online`, and busy_ns[cpu] for each CPU in it. Good to one clock tick of 10 ms. */
int sj_cputime_read(struct sj_cputime *cputime, struct sj_cpuset *online,
                    uint64_t busy_ns[SJ_MAX_CPUS]);

#endif
