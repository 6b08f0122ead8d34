/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting sjoule-recorder from inside a program of Slurm. */
#ifndef SJOULE_JOBCOMP_SPAWN_H
#define SJOULE_JOBCOMP_SPAWN_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Return a socket that is the child's standard input and output. `arguments` ends in NULL, and its
 * first is filled in here. */
int sj_recorder_spawn(const char **arguments, pid_t *pid, struct sj_error *err);

/* Wait for it, and tell whether it succeeded. */
bool sj_recorder_reap(pid_t pid);

#endif
