/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs in a range of time. slurmdbd has no paging, so it is asked for one window after another. */
#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "sjoule/libslurm.h"
#include "sjoule/runs/query.h"
#include "sjoule/runs/seen.h"

#define ROWS_PER_WINDOW 5000
#define FIRST_WINDOW 3600
#define LEAST_WINDOW 60
#define USUAL_LIMIT (7L * 24 * 3600)

struct walk {
    struct runs_db *db;
    const struct runs_query *query;
    run_visit_fn visit;
    void *arg;
    struct sj_error *err;
    slurmdb_job_cond_t condition;
    time_t end;
    struct run_set seen; /* a row can change between two windows, and then fit both */

    /* Rows of one cluster that a window cannot tell all about, to be asked for by id. */
    uint32_t ids[IDS_PER_QUERY];
    const slurmdb_job_rec_t *unclear[IDS_PER_QUERY];
    size_t nunclear;
};

typedef char *(*translate_fn)(struct walk *walk, const char *name);

static char *as_it_is(struct walk *walk, const char *name)
{
    if (query_check_name(name, walk->err) < 0)
        return NULL;
    char *copy = strdup(name);
    if (!copy)
        sj_errprintf(walk->err, "out of memory");
    return copy;
}

static char *number_text(struct walk *walk, uint64_t number)
{
    char text[24];

    snprintf(text, sizeof(text), "%llu", (unsigned long long)number);
    return as_it_is(walk, text);
}

static char *as_uid(struct walk *walk, const char *name)
{
    const struct passwd *user = getpwnam(name);
    uint64_t uid = user ? user->pw_uid : 0;

    if (user || sj_parse_u64(name, &uid))
        return number_text(walk, uid);
    sj_errprintf(walk->err, "there is no user %s", name);
    return NULL;
}

static char *as_qos_id(struct walk *walk, const char *name)
{
    uint32_t id = site_qos_id(&walk->db->site, name);

    if (id)
        return number_text(walk, id);
    sj_errprintf(walk->err, "there is no QOS %s", name);
    return NULL;
}

/* An empty list filters nothing. NULL on failure. */
static void *list_of(struct walk *walk, const char *names, translate_fn translate)
{
    char *copy = strdup(names ? names : ""), *rest;
    void *list = copy ? SLURM(slurm_list_create)(free) : NULL;

    if (!copy) {
        sj_errprintf(walk->err, "out of memory");
        return NULL;
    }
    for (char *name = strtok_r(copy, ", ", &rest); name && list;
         name = strtok_r(NULL, ", ", &rest)) {
        char *item = translate(walk, name);
        if (item) {
            SLURM(slurm_list_append)(list, item);
        } else {
            SLURM(slurm_list_destroy)(list);
            list = NULL;
        }
    }
    free(copy);
    return list;
}

static int set_filters(struct walk *walk)
{
    const struct runs_query *query = walk->query;
    slurmdb_job_cond_t *condition = &walk->condition;
    const char *clusters = query->clusters ? query->clusters : runs_db_cluster(walk->db);

    condition->cluster_list = list_of(walk, strcasecmp(clusters, "all") ? clusters : "", as_it_is);
    condition->userid_list = list_of(walk, query->users, as_uid);
    condition->acct_list = list_of(walk, query->accounts, as_it_is);
    condition->partition_list = list_of(walk, query->partitions, as_it_is);
    condition->qos_list = list_of(walk, query->qos, as_qos_id);
    return condition->cluster_list && condition->userid_list && condition->acct_list &&
                   condition->partition_list && condition->qos_list
               ? 0
               : -1;
}

static void free_filters(const slurmdb_job_cond_t *condition)
{
    void *lists[] = {condition->cluster_list, condition->userid_list, condition->acct_list,
                     condition->partition_list, condition->qos_list};

    for (size_t i = 0; i < SJ_COUNT(lists); i++)
        if (lists[i])
            SLURM(slurm_list_destroy)(lists[i]);
}

static int offer(const struct run *run, void *arg)
{
    struct walk *walk = arg;

    if (!run_overlaps(run, walk->query->start, walk->end))
        return 0;
    int added = run_set_add(&walk->seen, run);
    if (added < 0)
        return sj_errprintf(walk->err, "out of memory");
    return added ? walk->visit(run, walk->arg) : 0;
}

/* An id brings all its runs. Wanted are the unclear ones, and any later one that has the energy of
 * a resized one. */
static int offer_unclear(const struct run *run, void *arg)
{
    const struct walk *walk = arg;

    for (size_t i = 0; i < walk->nunclear; i++) {
        const slurmdb_job_rec_t *row = walk->unclear[i];
        if (row->jobid == run->job_id &&
            (row->submit == run->submit ||
             (run->submit > row->submit && run->energy_start && run->energy_start <= row->start)))
            return offer(run, arg);
    }
    return 0;
}

static int clear_up(struct walk *walk)
{
    int result = 0;

    if (walk->nunclear)
        result = runs_by_id(walk->db, walk->unclear[0]->cluster, walk->ids, walk->nunclear,
                            walk->query->detail, offer_unclear, walk, walk->err);
    walk->nunclear = 0;
    return result;
}

/* slurmdbd leaves out the steps that lie outside a window. A row that follows a resize is submitted
 * as it starts, and its extern step is on an earlier row. */
static bool is_clear(const struct walk *walk, const slurmdb_job_rec_t *row)
{
    bool inside = row->start >= walk->condition.usage_start && row->end < walk->condition.usage_end;

    if (!row_started(row) || !row_time(row->end))
        return true;
    if (row->state & JOB_RESIZING)
        return false;
    if (walk->query->detail == RUNS_JOBS)
        return true;
    if (row_has_extern(row))
        return inside || walk->query->detail != RUNS_STEPS;
    return inside && row->submit != row->start;
}

static int take_row(struct walk *walk, slurmdb_job_rec_t *row)
{
    if (is_clear(walk, row))
        return rows_visit(&walk->db->site, &row, 1, false, walk->query->detail, offer, walk,
                          walk->err);
    if (walk->nunclear == IDS_PER_QUERY ||
        (walk->nunclear && strcmp(walk->unclear[0]->cluster, row->cluster) != 0)) {
        int result = clear_up(walk);
        if (result)
            return result;
    }
    walk->ids[walk->nunclear] = row->jobid;
    walk->unclear[walk->nunclear++] = row;
    return 0;
}

/* A row belongs to the window in which it ends, or else to the last. Counts those rows. */
static int take_rows(struct walk *walk, const struct rows *rows, size_t *taken)
{
    bool last = walk->condition.usage_end >= walk->end;
    int result = 0;

    for (size_t i = 0; i < rows->count && !result; i++) {
        time_t end = row_time(rows->at[i]->end);
        if (last || (end && end < walk->condition.usage_end)) {
            result = take_row(walk, rows->at[i]);
            ++*taken;
        }
    }
    return result ? result : clear_up(walk);
}

/* Rows that go on past a window are fetched again with the next, so a window must bring at least as
 * many of its own. Far in the past, windows may grow long, so that empty years cost little. */
static time_t next_width(time_t width, size_t taken, size_t fetched, time_t age)
{
    uint64_t wanted = sj_max(ROWS_PER_WINDOW, 2 * (fetched - taken));
    uint64_t next = sj_min(4 * (uint64_t)width, (uint64_t)width * wanted / (taken + 1));

    return (time_t)sj_min(sj_max(next, LEAST_WINDOW), sj_max(USUAL_LIMIT, (uint64_t)age / 16));
}

static int take_windows(struct walk *walk)
{
    const struct runs_query *query = walk->query;
    time_t from = query->start > 0 ? query->start : 1, now = time(NULL);
    time_t width = FIRST_WINDOW, allowed = walk->end;
    int result = 0;

    while (from < walk->end && !result) {
        struct rows rows;
        size_t taken = 0;
        width = width < allowed ? width : allowed;
        walk->condition.usage_start = from;
        walk->condition.usage_end = walk->end - from > width ? from + width : walk->end;
        if (rows_fetch(walk->db, &walk->condition, &rows, walk->err) < 0) {
            if ((errno != ESLURM_DB_QUERY_TOO_WIDE && errno != ESLURM_RESULT_TOO_LARGE) ||
                width <= LEAST_WINDOW)
                return -1;
            allowed = width / 4;
            continue;
        }
        result = take_rows(walk, &rows, &taken);
        from = walk->condition.usage_end;
        width = next_width(width, taken, rows.count, now > from ? now - from : 0);
        rows_free(&rows);
        if (query->progress)
            query->progress((uint64_t)(from - query->start), (uint64_t)(walk->end - query->start),
                            walk->arg);
    }
    return result;
}

int runs_in_range(struct runs_db *db, const struct runs_query *query, run_visit_fn visit, void *arg,
                  struct sj_error *err)
{
    time_t soon = time(NULL) + 1;
    struct walk walk = {.db = db,
                        .query = query,
                        .visit = visit,
                        .arg = arg,
                        .err = err,
                        .condition = query_blank(query->detail),
                        .end = query->end && query->end < soon ? query->end : soon};

    /* Or slurmdbd would move a window's end that happens to be now. */
    walk.condition.flags |= JOBCOND_FLAG_NO_DEFAULT_USAGE;
    int result = set_filters(&walk) < 0 ? -1 : take_windows(&walk);
    free_filters(&walk.condition);
    run_set_clear(&walk.seen);
    return result;
}
