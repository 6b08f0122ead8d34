/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting a step's totals on exactly one of its tasks, since Slurm adds them all up. */
#ifndef SJOULE_JOBACCT_GATHER_CARRIER_H
#define SJOULE_JOBACCT_GATHER_CARRIER_H

#include "record/record.h"

/* Note a task that Slurm is about to list. */
void sj_carrier_expect(pid_t pid);

/* After the stock poll. If Slurm's entries are not as expected, says so once and leaves them
 * alone. */
void sj_carrier_load(void *task_list, const struct sj_record *record);

#endif
