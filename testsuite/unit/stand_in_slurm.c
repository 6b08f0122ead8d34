/* SPDX-License-Identifier: GPL-2.0-or-later */
/* slurmctld, slurmdbd and the clock as the recorder sees them. */
#include "unit/stand_in_slurm.h"

#include <stdlib.h>

#include "sjoule/libslurm.h"

struct stand_in_slurm slurm;

// NOLINTBEGIN(bugprone-reserved-identifier)
time_t __real_time(time_t *result);

time_t __wrap_time(time_t *result)
{
    return __real_time(result) + slurm.ahead_seconds;
}
// NOLINTEND(bugprone-reserved-identifier)

void slurm_reset(void)
{
    free(slurm.rows);
    slurm = (struct stand_in_slurm){.phase = PHASE_OVER};
}

struct stand_in_row *slurm_add(uint32_t job_id, time_t submit, time_t end)
{
    if (!(slurm.rows = reallocarray(slurm.rows, slurm.nrows + 1, sizeof(*slurm.rows))))
        abort();
    slurm.rows[slurm.nrows] = (struct stand_in_row){job_id, submit, end, end != 0};
    return &slurm.rows[slurm.nrows++];
}

int libslurm_open(struct sj_error *err)
{
    (void)err;
    return 0;
}

struct runs_db *runs_db_open(struct sj_error *err)
{
    if (slurm.away)
        sj_errprintf(err, "slurmdbd is away");
    return slurm.away ? NULL : (struct runs_db *)&slurm;
}

void runs_db_close(struct runs_db *db)
{
    (void)db;
}

const char *runs_local_cluster(void)
{
    return "test";
}

void runs_db_skip_before(struct runs_db *db, time_t time)
{
    (void)db;
    slurm.skip_before = time;
}

static int visit_row(const struct stand_in_row *row, run_visit_fn visit, void *arg)
{
    struct run run = run_blank();

    run.cluster = "test";
    run.job_id = row->job_id;
    run.submit = run.start = row->submit;
    run.end = row->end;
    run.state = row->end ? "COMPLETED" : "RUNNING";
    run.settled = row->settled;
    run.usage.joules = (struct sj_maybe){row->settled, 1000};
    slurm.rows_read++;
    return visit(&run, arg);
}

int runs_by_id(struct runs_db *db, const char *cluster, const uint32_t *ids, size_t count,
               enum runs_detail detail, run_visit_fn visit, void *arg, struct sj_error *err)
{
    (void)db, (void)cluster, (void)detail, (void)err;
    for (size_t i = 0; i < count; i++)
        for (const struct stand_in_row *row = slurm.rows; row < slurm.rows + slurm.nrows; row++)
            if (row->job_id == ids[i] && (!row->end || row->end >= slurm.skip_before) &&
                visit_row(row, visit, arg) < 0)
                return -1;
    return 0;
}

bool ask_all_delivered(void)
{
    return !slurm.away && !slurm.queued;
}

enum phase ask_phase(uint32_t job_id)
{
    (void)job_id;
    return slurm.phase;
}

int ask_ended(struct runs_db *db, time_t first, time_t last, ended_fn visit, void *arg,
              struct sj_error *err)
{
    (void)db;
    for (const struct stand_in_row *row = slurm.rows; row < slurm.rows + slurm.nrows; row++)
        if (row->end >= first && row->end <= last && visit(row->job_id, row->submit, arg, err) < 0)
            return -1;
    return 0;
}

int ask_comment(struct runs_db *db, const struct run *run, struct sj_error *err)
{
    (void)db, (void)run;
    return sj_errprintf(err, "not allowed");
}
