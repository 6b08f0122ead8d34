/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This node's figures for a program outside Slurm, with or without a ledger. */
#ifndef SJOULE_LEDGER_MONITOR_H
#define SJOULE_LEDGER_MONITOR_H

#include "base/options.h"
#include "ledger/snapshot.h"

struct sj_monitor;

/* `root` is "/" on a live machine. `node` picks one of several slurmd on a host, and may be NULL.
 */
struct sj_monitor *sj_monitor_create(const char *root, const char *node,
                                     const struct sj_options *options, struct sj_error *err);
void sj_monitor_destroy(struct sj_monitor *monitor);

/* What slurmd last published, which touches no sensor. Where it publishes nothing, a thread of this
 * process follows the sensors instead; the call that starts it takes a tenth of a second. With
 * `jobs`, root gets all jobs and a user their own. Valid until the next call, and not for use by
 * two threads at once. */
const struct sj_snapshot *sj_monitor_read(struct sj_monitor *monitor, bool jobs,
                                          struct sj_error *err);

#endif
