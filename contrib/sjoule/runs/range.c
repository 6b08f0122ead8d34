/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs in a range of time. What a window leaves open about a run is asked for by id. */
#include <string.h>

#include "sjoule/runs/seen.h"
#include "sjoule/runs/window.h"

struct walk {
    struct runs_db *db;
    const struct runs_query *query;
    run_visit_fn visit;
    void *arg;
    struct sj_error *err;
    time_t end;
    struct run_set seen;

    /* Rows of one cluster that a window cannot tell all about, to be asked for by id. */
    uint32_t ids[IDS_PER_QUERY];
    const slurmdb_job_rec_t *unclear[IDS_PER_QUERY];
    size_t nunclear;
};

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
                            RUNS_TOTALS, offer_unclear, walk, walk->err);
    walk->nunclear = 0;
    return result;
}

/* slurmdbd leaves out the steps that lie outside a window. A row that follows a resize is submitted
 * as it starts or later, and its extern step is on an earlier row. */
static bool is_clear(const struct window *window, const slurmdb_job_rec_t *row)
{
    if (row->state & JOB_RESIZING)
        return false;
    return row_has_extern_usage(row) || (row->start >= window->start && row->submit < row->start);
}

static int take_row(struct walk *walk, slurmdb_job_rec_t *row, bool clear)
{
    if (clear || !row_started(row) || !row_time(row->end))
        return rows_visit(&walk->db->site, &row, 1, false, RUNS_TOTALS, offer, walk, walk->err);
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

static int take_window(const struct window *window, void *arg)
{
    struct walk *walk = arg;
    const struct runs_query *query = walk->query;
    int result = 0;

    for (size_t i = 0; i < window->rows.count && !result; i++)
        result = take_row(walk, window->rows.at[i], is_clear(window, window->rows.at[i]));
    if (query->progress)
        query->progress((uint64_t)(window->end - query->start),
                        (uint64_t)(walk->end - query->start), walk->arg);
    return result ? result : clear_up(walk);
}

/* Those that went on at the end of the range. Unlike a window, this makes the database read its
 * whole table of jobs. It comes first, so that a job that ends meanwhile is not missed by both. */
static int take_outlasting(struct walk *walk, slurmdb_job_cond_t condition)
{
    struct rows rows;
    int result = 0;

    condition.flags |= JOBCOND_FLAG_NO_STEP;
    condition.usage_start = walk->end - 1;
    condition.usage_end = walk->end;
    if (rows_fetch(walk->db, &condition, &rows, walk->err) < 0)
        return -1;
    for (size_t i = 0; i < rows.count && !result; i++)
        if (rows.at[i]->start < walk->end)
            result = take_row(walk, rows.at[i], false);
    if (!result)
        result = clear_up(walk);
    rows_free(&rows);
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
                        .end = query->end && query->end < soon ? query->end : soon};
    slurmdb_job_cond_t filters = query_blank();
    int result = query_filter(&filters, db, query, err);

    /* Or slurmdbd would move an end that happens to be now. */
    filters.flags |= JOBCOND_FLAG_NO_DEFAULT_USAGE;
    if (!result && query->start < walk.end && walk.end > 1)
        result = take_outlasting(&walk, filters);
    if (!result)
        result = windows_walk(db, &filters, query->start, walk.end, take_window, &walk, err);
    query_free_filters(&filters);
    run_set_clear(&walk.seen);
    return result;
}
