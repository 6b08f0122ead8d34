/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which runs a job id means, as a user types it. */
#ifndef SJOULE_SJOULE_JOB_CHOICE_H
#define SJOULE_SJOULE_JOB_CHOICE_H

#include "base/error.h"
#include "sjoule/runs/run.h"

struct job_id {
    uint32_t number;
    struct sj_maybe task, offset;
    char step[16]; /* empty for the whole job */
};

/* ID, ID_TASK or ID+OFFSET, and then perhaps .STEP. */
bool job_id_parse(struct job_id *id, const char *text);

/* Zeroed, with `id` set, it is empty. It owns its runs. */
struct choice {
    struct job_id id;
    struct run **runs;
    size_t count;
};

/* A run_visit_fn that keeps a copy of the run if the id could mean it. */
int choice_offer(const struct run *run, void *choice);

/* Drop the runs of older jobs that had the id, and sort the rest: an id's runs come together,
 * oldest first. */
void choice_settle(struct choice *choice);

/* Both of these with slurmdbd's runs, on a connection of its own. `cluster` is NULL for the local.
 */
int choice_ask(struct choice *choice, const char *cluster, struct sj_error *err);

/* Make each run stand for the id's step alone, and drop those that have no such step. */
void choice_narrow(struct choice *choice);

/* False for a run that a requeue or a resize ended. */
bool choice_is_last(const struct choice *choice, size_t index);

void choice_clear(struct choice *choice);

#endif
