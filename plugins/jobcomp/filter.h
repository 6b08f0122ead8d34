/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sacct's filters, which it leaves to the plugin. */
#ifndef SJOULE_JOBCOMP_FILTER_H
#define SJOULE_JOBCOMP_FILTER_H

#include "recorder/protocol.h"
#include "slurm/private.h"

struct sj_listed {
    struct recorder_entry entry;
    const char *texts[TEXTS];
};

/* [start, end), with an `end` of 0 for no limit. */
struct sj_window {
    time_t start, end;
};

struct sj_window sj_filter_window(const slurmdb_job_cond_t *filter);

bool sj_filter_admits(const slurmdb_job_cond_t *filter, struct sj_window window,
                      const struct sj_listed *run);

#endif
