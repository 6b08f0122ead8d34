/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recorder asks of Slurm, other than runs. libslurm must be open. */
#ifndef SJOULE_RECORDER_ASK_H
#define SJOULE_RECORDER_ASK_H

#include "sjoule/runs/database.h"

/* Whether slurmctld answers, and has nothing left to send to slurmdbd. */
bool ask_all_delivered(void);

enum phase {
    PHASE_NO_ANSWER,
    PHASE_COMPLETING, /* its steps may still report */
    PHASE_LIVE,       /* pending, running or suspended */
    PHASE_OVER,
};

enum phase ask_phase(uint32_t job_id);

typedef int (*ended_fn)(uint32_t job_id, time_t submit, void *arg, struct sj_error *err);

/* Each run that ended in [first, last], also one that was never eligible. */
int ask_ended(struct runs_db *db, time_t first, time_t last, ended_fn visit, void *arg,
              struct sj_error *err);

/* Put a summary in the SystemComment of a measured run that has none. */
int ask_comment(struct runs_db *db, const struct run *run, struct sj_error *err);

#endif
