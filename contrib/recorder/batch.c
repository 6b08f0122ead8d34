/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A batch of tasks: which runs are final, which are worth waiting for, and which never come. */
#include "recorder/recorder.h"

#include <stdlib.h>

#include "base/units.h"
#include "recorder/ask.h"

/* After slurmctld is done with a job and has delivered that: how long its usage may still take,
 * and how long the job's end may. The second is longer, since a wrong guess could double a run. */
#define USAGE_GRACE_SECONDS 5
#define END_GRACE_SECONDS 60
/* For a job that stays COMPLETING, as on a node that hangs. */
#define PATIENCE_SECONDS 86400
/* Most runs are final by then, and cost slurmctld no question. */
#define TRIES_BEFORE_ASKING 3
#define FREQUENT_RUNS 100
#define RECENT_SECONDS 3600

/* What slurmdbd has for a task. */
struct finding {
    bool ended;       /* a run that can be the one that was noted */
    bool waiting;     /* a run that has ended, without its usage */
    struct run *open; /* the last run that was there at the note, and has not ended */
};

struct batch {
    struct recorder *recorder;
    struct task *tasks; /* by job */
    size_t ntasks;
    struct finding findings[BATCH_TASKS];
    time_t delivered; /* as it was before the query */
    struct run **runs;
    size_t nruns;
    struct sj_error *err;
};

static int by_job(const void *left, const void *right)
{
    const struct task *a = left, *b = right;

    return (a->job_id > b->job_id) - (a->job_id < b->job_id);
}

/* 1 if it needs no line. */
static int is_done(const struct batch *batch, const struct run *run)
{
    if (run->end < batch->recorder->state.marks.floor)
        return 1;
    for (size_t i = batch->nruns; i--;)
        if (batch->runs[i]->job_id == run->job_id && batch->runs[i]->submit == run->submit)
            return 1;
    return written_has(batch->recorder->logfile.written, run->job_id, run->submit, batch->err);
}

static int take(struct batch *batch, const struct run *run)
{
    struct run **runs = reallocarray(batch->runs, batch->nruns + 1, sizeof(struct run *));

    if (runs)
        batch->runs = runs;
    if (!runs || !(runs[batch->nruns] = run_copy(run)))
        return sj_errprintf(batch->err, "out of memory");
    batch->nruns++;
    return 0;
}

static bool is_overdue(const struct batch *batch, const struct task *task, int grace_seconds)
{
    return task->quiet && batch->delivered > task->quiet + grace_seconds;
}

static int weigh(struct batch *batch, const struct run *run, size_t index)
{
    const struct task *task = &batch->tasks[index];
    struct finding *finding = &batch->findings[index];

    if (!run->end) {
        if (run->submit > task->since)
            return 0;
        free(finding->open);
        return (finding->open = run_copy(run)) ? 0 : sj_errprintf(batch->err, "out of memory");
    }
    finding->ended |= run->end >= task->since - NOTE_SLACK_SECONDS;
    int done = is_done(batch, run);
    if (done)
        return done < 0 ? -1 : 0;
    if (run->settled || (is_overdue(batch, task, USAGE_GRACE_SECONDS) && run->end <= task->quiet))
        return take(batch, run);
    /* A later run has a task of its own. */
    finding->waiting |= !task->quiet || run->end <= task->quiet;
    return 0;
}

static int visit(const struct run *run, void *arg)
{
    struct batch *batch = arg;
    struct task wanted = {.job_id = run->job_id};
    const struct task *task = bsearch(&wanted, batch->tasks, batch->ntasks, sizeof(wanted), by_job);
    time_t sent = run->end - NOTE_SLACK_SECONDS;

    /* On a busy controller the queue may never be seen empty. */
    if (sent > batch->recorder->delivered && run->end <= time(NULL))
        batch->recorder->delivered = sent;
    if (!task)
        return 0;
    while (task > batch->tasks && task[-1].job_id == run->job_id)
        task--;
    for (; task < batch->tasks + batch->ntasks && task->job_id == run->job_id; task++)
        if (weigh(batch, run, (size_t)(task - batch->tasks)) < 0)
            return -1;
    return 0;
}

/* Slurm drops messages when slurmdbd is away for long, or slurmctld is killed meanwhile. */
static int take_lost(struct batch *batch, const struct task *task, const struct run *open)
{
    struct run run = open ? *open : run_blank();

    run.cluster = runs_local_cluster();
    run.job_id = task->job_id;
    run.state = "UNKNOWN";
    run.end = task->since;
    run.elapsed_seconds = run.start ? (uint32_t)sj_excess(run.end, run.start) : 0;
    if (!open)
        run.uid = run.gid = UINT32_MAX; /* not root's */
    if (!run.usage.joules.known)
        run.reason = RUN_NOT_IN_DATABASE;
    int done = is_done(batch, &run);
    if (done)
        return done < 0 ? -1 : 0;
    sj_logf(batch->recorder->logfile.log, SJ_LOG_ERROR,
            "the end of job %u never reached slurmdbd, so its record is incomplete", run.job_id);
    return take(batch, &run);
}

static bool is_lost(const struct task *task, const struct finding *finding)
{
    return task->from_note && !finding->ended && !task->live;
}

/* A job can end twice in a second, so a note is dropped only when slurmdbd has all up to it. */
static bool is_finished(const struct batch *batch, const struct task *task,
                        const struct finding *finding)
{
    if (finding->waiting)
        return false;
    if (!task->from_note)
        return true;
    if (finding->ended)
        return batch->delivered > task->since + 1;
    return is_overdue(batch, task, END_GRACE_SECONDS);
}

/* Returns whether slurmctld is worth another question. */
static bool put_off(const struct batch *batch, struct task *task, bool may_ask)
{
    time_t now = time(NULL);

    task->tries += task->tries < UINT16_MAX;
    task->due = now + (time_t)sj_min(1 + task->tries / 4, LONGEST_TASK_PAUSE);
    if (!may_ask || task->quiet || task->tries < TRIES_BEFORE_ASKING ||
        batch->delivered <= task->since + 1)
        return may_ask;
    enum phase phase = ask_phase(task->job_id);
    if (phase == PHASE_NO_ANSWER)
        return false;
    if (phase != PHASE_COMPLETING || now > task->since + PATIENCE_SECONDS)
        task->quiet = time(NULL);
    task->live = phase == PHASE_LIVE;
    return true;
}

static void end_or_put_off(const struct batch *batch)
{
    struct state *state = &batch->recorder->state;
    bool may_ask = true;

    for (size_t i = batch->ntasks; i--;) {
        if (is_finished(batch, &batch->tasks[i], &batch->findings[i]))
            state->tasks[i] = state->tasks[--state->ntasks];
        else
            may_ask = put_off(batch, &batch->tasks[i], may_ask);
    }
}

/* Before the lines, so that a kill between the two leaves both to do again. */
static void comment(const struct batch *batch)
{
    struct recorder *recorder = batch->recorder;
    struct sj_error err;

    for (size_t i = 0; recorder->comment && i < batch->nruns; i++) {
        bool failed = ask_comment(recorder->db, batch->runs[i], &err) < 0;
        if (failed && !recorder->comment_failed)
            sj_logf(recorder->logfile.log, SJ_LOG_ERROR, "%s", err.text);
        recorder->comment_failed = failed;
    }
}

/* A job of scrontab keeps its id for years. Of such `frequent` ones, only recent runs are read. */
static int query(struct batch *batch, bool frequent)
{
    struct recorder *recorder = batch->recorder;
    uint32_t ids[BATCH_TASKS];
    size_t nids = 0;
    int64_t oldest = time(NULL);

    for (const struct task *task = batch->tasks; task < batch->tasks + batch->ntasks; task++) {
        int runs = written_count(recorder->logfile.written, task->job_id, batch->err);
        if (runs < 0)
            return -1;
        if ((runs >= FREQUENT_RUNS) != frequent)
            continue;
        if (!nids || ids[nids - 1] != task->job_id)
            ids[nids++] = task->job_id;
        if (task->since < oldest)
            oldest = task->since;
    }
    runs_db_skip_before(recorder->db, frequent ? oldest - RECENT_SECONDS : 0);
    return runs_by_id(recorder->db, NULL, ids, nids, RUNS_TOTALS, visit, batch, batch->err);
}

static int look_up(struct batch *batch)
{
    qsort(batch->tasks, batch->ntasks, sizeof(struct task), by_job);
    int rc = query(batch, false) || query(batch, true) ? -1 : 0;
    for (size_t i = 0; !rc && i < batch->ntasks; i++) {
        const struct task *task = &batch->tasks[i];
        const struct finding *finding = &batch->findings[i];
        if (is_lost(task, finding) && is_finished(batch, task, finding))
            rc = take_lost(batch, task, finding->open);
    }
    return rc;
}

int recorder_batch(struct recorder *recorder, size_t count, struct sj_error *err)
{
    struct batch batch = {.recorder = recorder,
                          .tasks = recorder->state.tasks,
                          .ntasks = count,
                          .delivered = recorder->delivered,
                          .err = err};
    int rc = look_up(&batch);

    if (!rc && batch.nruns) {
        comment(&batch);
        rc = logfile_append(&recorder->logfile, batch.runs, batch.nruns, err);
    }
    if (!rc)
        end_or_put_off(&batch);
    for (size_t i = 0; i < count; i++)
        free(batch.findings[i].open);
    for (size_t i = 0; i < batch.nruns; i++)
        free(batch.runs[i]);
    free(batch.runs);
    return rc;
}
