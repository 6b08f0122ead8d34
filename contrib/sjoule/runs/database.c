/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The connection to slurmdbd, and runs by job id. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "sjoule/libslurm.h"
#include "sjoule/runs/query.h"

static const slurm_conf_t *configuration(void)
{
    return libslurm_symbol("slurm_conf");
}

static int connect_to(struct runs_db *db, struct sj_error *err)
{
    const slurm_conf_t *conf = configuration();
    uint16_t flags = 0;

    if (!conf->accounting_storage_type || !strstr(conf->accounting_storage_type, "slurmdbd"))
        return sj_errprintf(err, "this cluster keeps no accounts: slurm.conf lacks "
                                 "AccountingStorageType=accounting_storage/slurmdbd");
    errno = 0;
    db->connection = SLURM(slurmdb_connection_get)(&flags);
    if (!db->connection || errno)
        return sj_errprintf(err, "cannot reach slurmdbd at %s:%u: %s",
                            conf->accounting_storage_host, conf->accounting_storage_port,
                            SLURM(slurm_strerror)(errno));
    return site_load(&db->site, db->connection, err);
}

struct runs_db *runs_db_open(struct sj_error *err)
{
    if (libslurm_open(err) < 0)
        return NULL;
    struct runs_db *db = calloc(1, sizeof(*db));
    if (!db) {
        sj_errprintf(err, "out of memory");
    } else if (connect_to(db, err) < 0) {
        runs_db_close(db);
        db = NULL;
    }
    return db;
}

void runs_db_close(struct runs_db *db)
{
    if (!db)
        return;
    if (db->connection)
        SLURM(slurmdb_connection_close)(&db->connection);
    site_clear(&db->site);
    free(db);
}

void *runs_db_connection(const struct runs_db *db)
{
    return db->connection;
}

const char *runs_local_cluster(void)
{
    return configuration()->cluster_name;
}

slurmdb_job_cond_t query_blank(void)
{
    return (slurmdb_job_cond_t){.db_flags = SLURMDB_JOB_FLAG_NOTSET,
                                .flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_TRUNC};
}

int query_check_name(const char *name, struct sj_error *err)
{
    return strpbrk(name, "'\"\\") ? sj_errprintf(err, "%s is no name that Slurm allows", name) : 0;
}

static int compare_rows(const void *a, const void *b)
{
    const slurmdb_job_rec_t *left = *(slurmdb_job_rec_t *const *)a;
    const slurmdb_job_rec_t *right = *(slurmdb_job_rec_t *const *)b;
    int order = strcmp(left->cluster, right->cluster);

    if (!order)
        order = (left->jobid > right->jobid) - (left->jobid < right->jobid);
    return order ? order : (left->submit > right->submit) - (left->submit < right->submit);
}

int rows_fetch(struct runs_db *db, slurmdb_job_cond_t *condition, struct rows *rows,
               struct sj_error *err)
{
    errno = 0;
    *rows = (struct rows){.list = SLURM(slurmdb_jobs_get)(db->connection, condition)};
    if (!rows->list)
        return sj_errprintf(err, "cannot get jobs from slurmdbd: %s",
                            errno ? SLURM(slurm_strerror)(errno) : "it gave no answer");
    size_t count = (size_t)SLURM(slurm_list_count)(rows->list);
    if (!(rows->at = calloc(count + 1, sizeof(slurmdb_job_rec_t *)))) {
        rows_free(rows);
        return sj_errprintf(err, "out of memory");
    }
    void *iterator = SLURM(slurm_list_iterator_create)(rows->list);
    while (rows->count < count)
        rows->at[rows->count++] = SLURM(slurm_list_next)(iterator);
    SLURM(slurm_list_iterator_destroy)(iterator);
    qsort(rows->at, count, sizeof(slurmdb_job_rec_t *), compare_rows);
    return 0;
}

void rows_free(struct rows *rows)
{
    free(rows->at);
    if (rows->list)
        SLURM(slurm_list_destroy)(rows->list);
    *rows = (struct rows){0};
}

struct request {
    const char *cluster;
    const uint32_t *ids;
    size_t count;
    uint32_t task; /* or NO_VAL */
    bool whole;    /* slurmdbd answers an array's own id with all its tasks: keep those */
    enum runs_detail detail;
};

static int fetch_ids(struct runs_db *db, const struct request *request, struct rows *rows,
                     struct sj_error *err)
{
    const char *cluster = request->cluster ? request->cluster : runs_local_cluster();
    slurmdb_job_cond_t condition = query_blank();
    slurm_selected_step_t wanted[IDS_PER_QUERY];

    if (query_check_name(cluster, err) < 0)
        return -1;
    condition.flags |= request->whole ? 0 : JOBCOND_FLAG_NO_WHOLE_HETJOB;
    condition.cluster_list = SLURM(slurm_list_create)(NULL);
    SLURM(slurm_list_append)(condition.cluster_list, (char *)cluster);
    condition.step_list = SLURM(slurm_list_create)(NULL);
    for (size_t i = 0; i < request->count; i++) {
        wanted[i] = (slurm_selected_step_t){
            .array_task_id = request->task,
            .het_job_offset = NO_VAL,
            .step_id = {.job_id = request->ids[i], .step_het_comp = NO_VAL, .step_id = NO_VAL}};
        SLURM(slurm_list_append)(condition.step_list, &wanted[i]);
    }
    condition.usage_start = db->skip_before;
    /* Not slurmdbd's own "now", which hides a job from a controller whose clock is ahead. */
    condition.usage_end = time(NULL) + REQUEUE_SECONDS;
    int result = rows_fetch(db, &condition, rows, err);
    SLURM(slurm_list_destroy)(condition.step_list);
    SLURM(slurm_list_destroy)(condition.cluster_list);
    return result;
}

static bool is_wanted(const struct request *request, uint32_t id)
{
    for (size_t i = 0; i < request->count; i++)
        if (request->ids[i] == id)
            return true;
    return request->whole;
}

static int visit_ids(struct runs_db *db, const struct request *request, run_visit_fn visit,
                     void *arg, struct sj_error *err)
{
    struct rows rows;
    int result = 0;

    if (fetch_ids(db, request, &rows, err) < 0)
        return -1;
    for (size_t first = 0, next = 0; first < rows.count && !result; first = next) {
        const slurmdb_job_rec_t *oldest = rows.at[first];
        while (next < rows.count && rows.at[next]->jobid == oldest->jobid)
            next++;
        if (is_wanted(request, oldest->jobid))
            result = rows_visit(&db->site, rows.at + first, next - first,
                                oldest->submit >= db->skip_before + REQUEUE_SECONDS,
                                request->detail, visit, arg, err);
    }
    rows_free(&rows);
    return result;
}

void runs_db_skip_before(struct runs_db *db, time_t time)
{
    db->skip_before = time;
}

int runs_by_id(struct runs_db *db, const char *cluster, const uint32_t *ids, size_t count,
               enum runs_detail detail, run_visit_fn visit, void *arg, struct sj_error *err)
{
    struct request request = {.cluster = cluster, .task = NO_VAL, .detail = detail};
    int result = 0;

    for (size_t done = 0; done < count && !result; done += request.count) {
        request.ids = ids + done;
        request.count = sj_min(count - done, IDS_PER_QUERY);
        result = visit_ids(db, &request, visit, arg, err);
    }
    return result;
}

int runs_of_job(struct runs_db *db, const char *cluster, uint32_t id, struct sj_maybe task,
                enum runs_detail detail, run_visit_fn visit, void *arg, struct sj_error *err)
{
    struct request request = {cluster, &id,   1, task.known ? (uint32_t)task.value : NO_VAL,
                              true,    detail};

    return visit_ids(db, &request, visit, arg, err);
}
