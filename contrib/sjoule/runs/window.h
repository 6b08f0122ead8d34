/* SPDX-License-Identifier: GPL-2.0-or-later */
/* slurmdbd has no paging, so a range is fetched in windows of time, several side by side. */
#ifndef SJOULE_SJOULE_RUNS_WINDOW_H
#define SJOULE_SJOULE_RUNS_WINDOW_H

#include "sjoule/runs/query.h"

/* The rows that ended from `start` to `end`, both included, with the steps that overlap that. */
struct window {
    time_t start, end;
    struct rows rows;
};

/* A result other than 0 ends the walk, which then returns that result. */
typedef int (*window_fn)(const struct window *window, void *arg);

/* In order, and on the caller's thread. `filters` is as from query_filter(). */
int windows_walk(struct runs_db *db, const slurmdb_job_cond_t *filters, time_t start, time_t end,
                 window_fn visit, void *arg, struct sj_error *err);

#endif
