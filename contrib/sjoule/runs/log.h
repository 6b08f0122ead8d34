/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs from completion logs, plain or compressed. */
#ifndef SJOULE_SJOULE_RUNS_LOG_H
#define SJOULE_SJOULE_RUNS_LOG_H

#include <glob.h>

#include "base/error.h"
#include "sjoule/runs/run.h"

/* A longer line counts as torn. */
#define RUN_LOG_MAX_LINE (1 << 20)

struct run_log_query {
    const char *const *paths; /* "-" is standard input */
    size_t npaths;
    bool rotated;             /* also PATH.1, PATH.2.gz, PATH-20270101.xz and the like */
    time_t start, end;        /* as for run_overlaps() */
    run_progress_fn progress; /* may be NULL; it gets the visitor's argument */
};

struct run_log_counts {
    uint64_t files, records; /* records that were read, in the range or not */
    uint64_t torn, repeated; /* lines that were skipped */
};

/* Each run in the range once, however often the files hold it, in no order. Memory grows by at most
 * 32 bytes a run. A file that cannot be read to its end is an error, as is a record of a later
 * version. `counts` may be NULL. */
int run_log_read(const struct run_log_query *query, run_visit_fn visit, void *arg,
                 struct run_log_counts *counts, struct sj_error *err);

/* Append the path, even if there is no such file, and then its copies. `files` starts zeroed. */
int run_log_files(const char *path, bool rotated, glob_t *files);

#endif
