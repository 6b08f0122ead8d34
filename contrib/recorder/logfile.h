/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The completion log, in which each run appears once through kills, rotation and a full disk. */
#ifndef SJOULE_RECORDER_LOGFILE_H
#define SJOULE_RECORDER_LOGFILE_H

#include "recorder/state.h"
#include "recorder/written.h"
#include "sjoule/runs/run.h"

struct logfile {
    const char *path;
    struct state *state;
    struct written *written;
    sj_log_fn log;
};

/* So that sacct -c finds a log before the first job. A failure shows at the first append. */
void logfile_create(const struct logfile *logfile);

/* After a kill or a truncation, find the runs that count as written but have no line, and give
 * each a task again. Otherwise this is one stat(). */
int logfile_mend(const struct logfile *logfile, struct sj_error *err);

/* Append runs that have not been written. It saves the state first, with the tasks that it has.
 * After a failure some may be written, and logfile_mend() must come before all else. */
int logfile_append(const struct logfile *logfile, struct run *const *runs, size_t count,
                   struct sj_error *err);

/* Wait for an append that is under way on another thread, and let no other begin. */
void logfile_shut(void);

#endif
