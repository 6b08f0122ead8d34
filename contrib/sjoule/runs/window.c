/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fetching windows of time. One connection leaves slurmdbd and its database waiting for each other
 * in turn, so a long range takes a few. */
#include "sjoule/runs/window.h"

#include <errno.h>
#include <pthread.h>

#include "base/units.h"
#include "sjoule/libslurm.h"

#define LANES 3
#define ROWS_PER_WINDOW 3000
#define FIRST_SECONDS 3600
#define LEAST_SECONDS 60
#define USUAL_LIMIT (7L * 24 * 3600)

struct lane {
    struct runs_db *db;
    slurmdb_job_cond_t condition;
    struct window window;
    pthread_t thread;
    bool threaded, failed, too_wide;
    struct sj_error err;
};

struct pacing {
    struct lane lanes[LANES];
    size_t nlanes;
    bool widened;
    time_t from, end, seconds, allowed_seconds;
};

static void *fetch(void *arg)
{
    struct lane *lane = arg;
    slurmdb_job_cond_t ended = lane->condition;

    ended.usage_start = lane->window.start;
    ended.usage_end = lane->window.end;
    ended.state_list = query_ended_states();
    lane->failed = rows_fetch(lane->db, &ended, &lane->window.rows, &lane->err) < 0;
    lane->too_wide = errno == ESLURM_DB_QUERY_TOO_WIDE || errno == ESLURM_RESULT_TOO_LARGE;
    SLURM(slurm_list_destroy)(ended.state_list);
    return NULL;
}

/* Returns how many lanes were needed. */
static size_t fetch_round(struct pacing *pacing)
{
    size_t count = 0;

    for (time_t from = pacing->from; count < pacing->nlanes && from < pacing->end; count++) {
        struct lane *lane = &pacing->lanes[count];
        time_t to = pacing->end - from > pacing->seconds ? from + pacing->seconds : pacing->end;
        lane->window = (struct window){.start = from, .end = to};
        lane->threaded = count && pthread_create(&lane->thread, NULL, fetch, lane) == 0;
        from = to;
    }
    for (struct lane *lane = pacing->lanes; lane < pacing->lanes + count; lane++) {
        if (lane->threaded)
            pthread_join(lane->thread, NULL);
        else
            fetch(lane);
    }
    return count;
}

/* Far in the past, windows may grow long, so that empty years cost little. */
static void pace(struct pacing *pacing, const struct window *last)
{
    uint64_t seconds = (uint64_t)pacing->seconds, ended = last->rows.count;
    uint64_t limit = sj_max(USUAL_LIMIT, sj_excess((uint64_t)time(NULL), (uint64_t)last->end) / 16);

    seconds = sj_max(sj_min(4 * seconds, seconds * ROWS_PER_WINDOW / (ended + 1)), LEAST_SECONDS);
    pacing->seconds = (time_t)sj_min(sj_min(seconds, limit), (uint64_t)pacing->allowed_seconds);
    if (pacing->widened || ended < ROWS_PER_WINDOW / 4)
        return;
    pacing->widened = true;
    while (pacing->nlanes < LANES && (pacing->lanes[pacing->nlanes].db = runs_db_open(NULL)))
        pacing->nlanes++;
}

static int visit_round(struct pacing *pacing, size_t count, window_fn visit, void *arg,
                       struct sj_error *err)
{
    int result = 0;

    for (const struct lane *lane = pacing->lanes; lane < pacing->lanes + count && !result; lane++) {
        if (lane->failed && (!lane->too_wide || pacing->seconds <= LEAST_SECONDS))
            return sj_errprintf(err, "%s", lane->err.text);
        if (lane->failed) {
            pacing->seconds = pacing->allowed_seconds = pacing->seconds / 4;
            return 0;
        }
        result = visit(&lane->window, arg);
        pacing->from = lane->window.end;
    }
    if (!result && pacing->from < pacing->end)
        pace(pacing, &pacing->lanes[count - 1].window);
    return result;
}

int windows_walk(struct runs_db *db, const slurmdb_job_cond_t *filters, time_t start, time_t end,
                 window_fn visit, void *arg, struct sj_error *err)
{
    struct pacing pacing = {.lanes[0].db = db,
                            .nlanes = 1,
                            .from = start > 0 ? start : 1,
                            .end = end,
                            .seconds = FIRST_SECONDS,
                            .allowed_seconds = end};
    int result = 0;

    for (size_t i = 0; i < LANES; i++)
        pacing.lanes[i].condition = *filters;
    while (pacing.from < end && !result) {
        size_t count = fetch_round(&pacing);
        result = visit_round(&pacing, count, visit, arg, err);
        for (size_t i = 0; i < count; i++)
            rows_free(&pacing.lanes[i].window.rows);
    }
    for (size_t i = 1; i < pacing.nlanes; i++)
        runs_db_close(pacing.lanes[i].db);
    return result;
}
