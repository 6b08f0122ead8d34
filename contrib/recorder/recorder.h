/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's work. */
#ifndef SJOULE_RECORDER_RECORDER_H
#define SJOULE_RECORDER_RECORDER_H

#include "recorder/logfile.h"
#include "sjoule/runs/database.h"

#define BATCH_TASKS 1000
#define LONGEST_TASK_PAUSE 30

struct recorder {
    struct state state;
    struct logfile logfile;
    bool comment, comment_failed;

    struct runs_db *db; /* during a step */
    /* All that slurmctld sent before this time is in slurmdbd: its queue keeps the order. */
    time_t delivered;

    time_t sweep_at, sweep_pause; /* of the next pass */
    time_t sweep_from, sweep_to;  /* what is left of this one */
};

/* Do what is due. Returns 1 if more may be due at once. After a failure, just call it again. */
int recorder_step(struct recorder *recorder, struct sj_error *err);

/* Part of a step: write the final runs of the first `count` tasks, and end or put off each task. */
int recorder_batch(struct recorder *recorder, size_t count, struct sj_error *err);

/* For sacct -c, on standard output. Returns the exit status. */
int recorder_list(const char *log, time_t since);

#endif
