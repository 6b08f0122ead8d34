/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The device files of a step's GRES, from what slurmstepd already holds. */
#ifndef SJOULE_SLURM_GRES_H
#define SJOULE_SLURM_GRES_H

#include "ledger/ledger.h"

struct sj_gres_query {
    void *record;                       /* of the step */
    const char *job_cores, *step_cores; /* the pointers that SPANK gave for it */
    bool whole_job; /* extern, batch and interactive steps hold what their job does */
    const char *node;
};

/* No request goes to the controller, so a job on ten thousand nodes costs it nothing. On failure
 * `gres` has what was found. */
int sj_gres_of_step(struct sj_gres *gres, const struct sj_gres_query *query, struct sj_error *err);

#endif
