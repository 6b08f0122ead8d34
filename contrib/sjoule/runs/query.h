/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asking slurmdbd for rows. For the files behind database.h, and the recorder. */
#ifndef SJOULE_SJOULE_RUNS_QUERY_H
#define SJOULE_SJOULE_RUNS_QUERY_H

#include "sjoule/runs/row.h"

#define IDS_PER_QUERY 500

struct runs_db {
    void *connection;
    struct site site;
    time_t skip_before;
};

/* Sorted by cluster, job id and submit time. */
struct rows {
    slurmdb_job_rec_t **at;
    size_t count;
    void *list;
};

/* Every run of each job, with its times uncut. */
slurmdb_job_cond_t query_blank(void);

/* Add the query's lists of names. They are to be freed even after a failure. */
int query_filter(slurmdb_job_cond_t *condition, const struct runs_db *db,
                 const struct runs_query *query, struct sj_error *err);
void query_free_filters(const slurmdb_job_cond_t *condition);

/* A new state_list. Only a query with states selects by the time of the end, both limits included.
 */
void *query_ended_states(void);

/* slurmdbd pastes names into SQL, so one with a quote is refused here. */
int query_check_name(const char *name, struct sj_error *err);

/* On failure errno is Slurm's. */
int rows_fetch(struct runs_db *db, slurmdb_job_cond_t *condition, struct rows *rows,
               struct sj_error *err);
void rows_free(struct rows *rows);

#endif
