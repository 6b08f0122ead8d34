/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs from slurmdbd, through libslurm and with the caller's rights, so PrivateData holds. */
#ifndef SJOULE_SJOULE_RUNS_DATABASE_H
#define SJOULE_SJOULE_RUNS_DATABASE_H

#include "base/error.h"
#include "sjoule/runs/run.h"

struct runs_db;

/* Load libslurm, connect, and read the site's TRES and QOS. NULL, with the cause, if slurmdbd
 * cannot be reached or the site has none. After any later failure, close it and open another. */
struct runs_db *runs_db_open(struct sj_error *err);
void runs_db_close(struct runs_db *db);

/* For slurmdb_*() calls of the caller's own. */
void *runs_db_connection(const struct runs_db *db);

/* ClusterName of slurm.conf, once a connection has been opened. */
const char *runs_local_cluster(void);

/* From now on, queries by id leave out the runs and steps that ended before this time, as scrontab
 * keeps one id for years. Restarts are then absent for a job submitted less than a day after it. */
void runs_db_skip_before(struct runs_db *db, time_t time);

enum runs_detail {
    RUNS_TOTALS, /* everything but `steps` */
    RUNS_STEPS,
};

/* Every run of these raw job ids, in any state: also pending ones, and those of an older job that
 * had the id. An id's runs come together, oldest first. An unknown id is no error. `cluster` is
 * NULL for the local one. Any number of ids may be given; they are asked for in batches. */
int runs_by_id(struct runs_db *db, const char *cluster, const uint32_t *ids, size_t count,
               enum runs_detail detail, run_visit_fn visit, void *arg, struct sj_error *err);

/* The same for one id as users mean it: with every task of its array, or every component of its
 * heterogeneous job. With a `task`, only that one of the array. */
int runs_of_job(struct runs_db *db, const char *cluster, uint32_t id, struct sj_maybe task,
                enum runs_detail detail, run_visit_fn visit, void *arg, struct sj_error *err);

struct runs_query {
    time_t start, end; /* an `end` of 0 is now */
    /* Lists with commas, or NULL for all. A name that the site does not know is an error for users,
     * QOS and clusters. For clusters, NULL is the local one and "all" is all. */
    const char *clusters, *users, *accounts, *partitions, *qos;
    run_progress_fn progress; /* may be NULL; it gets the visitor's argument */
};

/* Each run for which run_overlaps() holds, once, in no order, with its times uncut. slurmdbd is
 * asked for one stretch of time after another, so memory does not grow with the range. A run that
 * has not ended is unmeasured, with RUN_RUNNING. */
int runs_in_range(struct runs_db *db, const struct runs_query *query, run_visit_fn visit, void *arg,
                  struct sj_error *err);

#endif
