/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin's work inside slurmstepd. Slurm serialises these calls. */
#ifndef SJOULE_ACCT_GATHER_ENERGY_STEP_H
#define SJOULE_ACCT_GATHER_ENERGY_STEP_H

#include "record/record.h"

/* On the main thread, before any poll. */
void sj_step_begin(void *record);

/* The first poll joins the ledger. Without a ledger the account stays empty. */
struct sj_usage sj_step_poll(void);

/* After sj_step_poll(). Makes no system call unless the site lists a NUMA TRES. */
void sj_step_add_numa(struct sj_record *record);

/* Add a row to the Energy series of --profile=energy. */
void sj_step_profile(void);

void sj_step_end(void);

#endif
