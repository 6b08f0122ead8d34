/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From slurmdbd's rows to runs. */
#ifndef SJOULE_SJOULE_RUNS_ROW_H
#define SJOULE_SJOULE_RUNS_ROW_H

#include "sjoule/runs/database.h"
#include "sjoule/runs/site.h"

/* A job that is requeued is submitted again at once; Slurm does not reuse an id within this. */
#define REQUEUE_SECONDS (24L * 3600)

/* Visit a run for each row. The rows are of one job id, oldest first. With `all`, they are all that
 * it has, so restarts can be counted. */
int rows_visit(struct site *site, slurmdb_job_rec_t *const *rows, size_t count, bool all,
               enum runs_detail detail, run_visit_fn visit, void *arg, struct sj_error *err);

bool row_has_extern_usage(const slurmdb_job_rec_t *row);
bool row_started(const slurmdb_job_rec_t *row);

/* 0 for Slurm's markers. */
time_t row_time(time_t time);

#endif
