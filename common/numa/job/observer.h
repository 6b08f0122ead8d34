/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread in a job's extern step that samples it, looks at its placement and writes its
 * profile. It writes only under /run, so no file system can hold a job up. */
#ifndef SJOULE_NUMA_JOB_OBSERVER_H
#define SJOULE_NUMA_JOB_OBSERVER_H

#include "ledger/resident.h"

struct sj_observed {
    struct sj_places places;
    struct sj_step_info info;       /* the extern step's */
    bool lists_traffic;             /* the site lists a numa_* TRES */
    bool lists_placement;           /* or a placed_* one */
    bool wish_is_later;             /* PrologFlags=RunInJob: the first step brings the job's wish */
    const struct sj_ledger *ledger; /* for the job's watts; may be NULL */
    struct sj_payer payer;
    sj_log_fn log;
};

struct sj_observer;

/* Steps can call as soon as this returns. NULL if neither the site nor the job wants anything, or
 * after a failure, which is logged. */
struct sj_observer *sj_observer_start(const struct sj_observed *job);

/* Write the final profile. Waits a second at most; the ledger must then stay open. */
void sj_observer_stop(struct sj_observer *observer);

#endif
