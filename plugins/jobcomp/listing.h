/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The completion log as sacct -c wants it. */
#ifndef SJOULE_JOBCOMP_LISTING_H
#define SJOULE_JOBCOMP_LISTING_H

#include "slurm/private.h"

/* A list of Slurm's records, by job and end. NULL after a failure, which has been reported. */
void *sj_listing(const char *log, const slurmdb_job_cond_t *filter);

#endif
