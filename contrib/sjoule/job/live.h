/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What running jobs have used so far. */
#ifndef SJOULE_SJOULE_JOB_LIVE_H
#define SJOULE_SJOULE_JOB_LIVE_H

#include "base/error.h"
#include "sjoule/job/choice.h"

/* Fill in the runs that go on, from their nodes. Those that give no answer keep RUN_RUNNING, as
 * do all of another user's. Fails only if sstat cannot be run. */
int live_fill(struct choice *choice, struct sj_error *err);

#endif
