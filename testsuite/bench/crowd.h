/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A large simulated node, and many jobs on it. */
#ifndef SJOULE_BENCH_CROWD_H
#define SJOULE_BENCH_CROWD_H

#include "support/node.h"

#define CROWD_CORES 192
#define CROWD_USERS 32

/* Two sockets, two threads a core, and NPUs in hwmon. With `core_counters` it is an AMD node, and
 * otherwise has DRAM counters. Its ledger lies where `sjoule --root` looks. */
struct node *crowd_create(int cores, bool core_counters, int npus);

/* The CPUs of one of so many jobs that divide the node, as a list. Valid until the next call. */
const char *crowd_cpus(const struct node *node, int job, int jobs);

/* Each has an extern step and a busy script. */
void crowd_start_jobs(struct node *node, int jobs);

/* Keep the node's files in step with the clock for so long. */
void crowd_run(struct node *node, double seconds);

#endif
