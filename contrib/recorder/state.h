/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recorder must remember when it is killed. Its folder is the working directory. */
#ifndef SJOULE_RECORDER_STATE_H
#define SJOULE_RECORDER_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* A run's end may be this much older than its note. */
#define NOTE_SLACK_SECONDS 10

/* A job that has a run to be written. Times are in seconds since 1970. */
struct task {
    uint32_t job_id;
    uint8_t from_note; /* slurmctld said so, and slurmdbd may not know yet */
    uint8_t live;      /* at `quiet`, slurmctld had it pending or running */
    uint16_t tries;
    int64_t since, due;
    int64_t quiet; /* when slurmctld was first seen to be done with the run, or 0 */
};

/* A stamp names one batch of lines. It is a time in milliseconds, and no two are equal. */
struct marks {
    int64_t floor;       /* no run that ended earlier is written any more */
    int64_t swept;       /* each run that ended earlier is written, or has a task */
    int64_t notes_taken; /* bytes */
    int64_t stamp;       /* the latest */
    int64_t doubtful;    /* the first stamp whose lines may be missing from the log, or 0 */
    int64_t log_stamp;   /* the first stamp in this file of the log */
    uint64_t log_inode;
    int64_t log_size;
};

struct state {
    struct marks marks;
    struct task *tasks;
    size_t ntasks, room;
};

/* Starts afresh without a file, and with a damaged one. */
int state_load(struct state *state, sj_log_fn log, struct sj_error *err);
int state_save(const struct state *state, struct sj_error *err);
void state_free(struct state *state);

/* A task, due at once, for a run that slurmdbd has and that ended at `since` or later. */
int state_add(struct state *state, uint32_t job_id, int64_t since, struct sj_error *err);

/* Turn up to `limit` of the plugin's notes into tasks, and return how many. */
int state_take_notes(struct state *state, size_t limit, struct sj_error *err);

#endif
