/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One step of the recorder: take notes, write what is final, and sweep slurmdbd for the rest. */
#include "recorder/recorder.h"

#include "recorder/ask.h"
#include "sjoule/libslurm.h"

/* Beyond this, notes stay on disk. */
#define MAX_TASKS 65536

#define SWEEP_SLICE_SECONDS 60
#define SWEEP_LONGEST_PAUSE 300
/* slurmdbd may commit late (CommitDelay), so the last stretch is swept again. */
#define SWEEP_LAG_SECONDS 120
#define REMEMBER_SECONDS (30 * INT64_C(86400))

static int consider(uint32_t job_id, time_t submit, void *arg, struct sj_error *err)
{
    struct recorder *recorder = arg;
    int known = written_has(recorder->logfile.written, job_id, submit, err);

    if (known)
        return known < 0 ? -1 : 0;
    return state_add(&recorder->state, job_id, recorder->sweep_from, err);
}

/* Runs below the floor are never written again, so their keys can go. */
static int forget_old_runs(struct recorder *recorder, struct sj_error *err)
{
    const int64_t day = 86400;
    struct state *state = &recorder->state;
    int64_t oldest = state->marks.swept;

    for (size_t i = 0; i < state->ntasks; i++)
        if (state->tasks[i].since < oldest)
            oldest = state->tasks[i].since;
    if (oldest - REMEMBER_SECONDS < state->marks.floor + day)
        return 0;
    state->marks.floor = oldest - REMEMBER_SECONDS;
    if (state_save(state, err) < 0)
        return -1;
    written_prune(recorder->logfile.written, state->marks.floor - day);
    return 0;
}

/* Notes are lost when slurmctld is killed or replaced before it saves them. So passes come often
 * after a start, and seldom later. Each call takes one slice of a pass. */
static int sweep_slice(struct recorder *recorder, struct sj_error *err)
{
    struct marks *marks = &recorder->state.marks;

    if (!recorder->sweep_to) {
        recorder->sweep_from = marks->swept;
        recorder->sweep_to = recorder->delivered;
    }
    time_t last = recorder->sweep_from + SWEEP_SLICE_SECONDS;
    if (last > recorder->sweep_to)
        last = recorder->sweep_to;
    if (last >= recorder->sweep_from &&
        ask_ended(recorder->db, recorder->sweep_from, last, consider, recorder, err) < 0)
        return -1;
    recorder->sweep_from = last + 1;
    time_t sure = recorder->sweep_to - SWEEP_LAG_SECONDS;
    if (sure > last)
        sure = last;
    if (sure > marks->swept)
        marks->swept = sure;
    if (last < recorder->sweep_to)
        return 0;
    recorder->sweep_pause = 2 * recorder->sweep_pause + 2;
    if (recorder->sweep_pause > SWEEP_LONGEST_PAUSE)
        recorder->sweep_pause = SWEEP_LONGEST_PAUSE;
    recorder->sweep_at = time(NULL) + recorder->sweep_pause;
    recorder->sweep_to = 0;
    return forget_old_runs(recorder, err);
}

/* A time far ahead means that the clock was set back. */
static bool has_come(int64_t time, time_t now, time_t longest_pause)
{
    return time <= now || time > now + longest_pause;
}

/* Move a batch of tasks that are due to the front, and count them. */
static size_t gather_due(struct state *state, time_t now)
{
    size_t count = 0;

    for (size_t i = 0; i < state->ntasks && count < BATCH_TASKS; i++) {
        if (!has_come(state->tasks[i].due, now, LONGEST_TASK_PAUSE))
            continue;
        struct task task = state->tasks[i];
        state->tasks[i] = state->tasks[count];
        state->tasks[count++] = task;
    }
    return count;
}

/* A connection keeps seeing the database as it was at its first query, so each step has its own,
 * opened after the question to slurmctld. */
static int work(struct recorder *recorder, size_t due, bool sweep, struct sj_error *err)
{
    time_t now = time(NULL);

    if (libslurm_open(err) < 0)
        return -1;
    if (recorder->delivered > now)
        recorder->delivered = 0;
    if (recorder->delivered < now && ask_all_delivered())
        recorder->delivered = now;
    if (!(recorder->db = runs_db_open(err)))
        return -1;
    bool failed = (due && recorder_batch(recorder, due, err) < 0) ||
                  (sweep && sweep_slice(recorder, err) < 0);
    runs_db_close(recorder->db);
    recorder->db = NULL;
    return failed ? -1 : state_save(&recorder->state, err);
}

int recorder_step(struct recorder *recorder, struct sj_error *err)
{
    struct state *state = &recorder->state;
    time_t now = time(NULL);

    if (logfile_mend(&recorder->logfile, err) < 0)
        return -1;
    size_t due = gather_due(state, now);
    bool room = due < BATCH_TASKS && state->ntasks < MAX_TASKS;
    if (room && state_take_notes(state, BATCH_TASKS - due, err) < 0)
        return -1;
    due = gather_due(state, now);
    /* While notes are behind, a sweep would only find their runs. */
    bool sweep =
        room && due < BATCH_TASKS && has_come(recorder->sweep_at, now, SWEEP_LONGEST_PAUSE);
    if ((due || sweep) && work(recorder, due, sweep, err) < 0)
        return -1;
    return due == BATCH_TASKS || (sweep && recorder->sweep_to);
}
