/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ProfileDirectory: where a profile lies in it, and putting it there as root. */
#ifndef SJOULE_NUMA_JOB_SHELF_H
#define SJOULE_NUMA_JOB_SHELF_H

#include "numa/job/spool.h"

/* A profile is DIRECTORY/GROUP/JOB/NODE.BEGAN.profile, where GROUP is the job's id rounded down
 * to a multiple of this. */
#define SJ_SHELF_GROUP 10000
#define SJ_SHELF_SUFFIX ".profile"

/* Open the directory, making it if need be. Follows only links that belong to root. */
int sj_shelf_open(const char *directory, struct sj_error *err);

/* Copy the file `source`, so that it appears whole, belongs to the job's owner and is closed to
 * others. Follows no link, and enters no folder that anyone but root could change. */
int sj_shelf_put(int shelf, const char *node, const struct sj_spooled *run, int source,
                 struct sj_error *err);

#endif
