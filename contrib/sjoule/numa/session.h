/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Watching a target, interval by interval. */
#ifndef SJOULE_SJOULE_NUMA_SESSION_H
#define SJOULE_SJOULE_NUMA_SESSION_H

#include "sjoule/numa/child.h"
#include "sjoule/numa/request.h"

/* Watch what the request names until it ends, the time is up or a signal comes, and add the whole
 * time's profile to the report. `child` is NULL without a command, and is released here. Fails
 * with ECANCELED after Ctrl+\, and with ESRCH if the target is not here. */
int session_run(struct numa_report *report, const struct numa_request *request,
                const struct sj_root *root, struct child *child, int signals, struct sj_error *err);

#endif
