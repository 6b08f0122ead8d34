/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc says of processes and threads. */
#ifndef SJOULE_NUMA_LIVE_PROC_H
#define SJOULE_NUMA_LIVE_PROC_H

#include <stdbool.h>

#include "numa/stream.h"

struct sj_proc_stat {
    int parent;
    bool exiting; /* all of it: a process whose first thread has ended alone is not */
    uint64_t cpu_ns;
    uint64_t started_ns; /* on CLOCK_BOOTTIME, to a tick of the clock */
    char command[SJ_COMMAND_SIZE];
};

/* With a tid of 0, the whole process. */
int sj_proc_read(struct sj_proc_stat *task, const struct sj_root *root, int pid, int tid);

/* The process of a thread, or -1. */
int sj_proc_process_of(const struct sj_root *root, int tid);

/* Tell the stream a process's mappings. This walks no page tables. */
void sj_proc_map(const struct sj_root *root, int pid, struct sj_stream *stream);

/* Zeroed is empty. The owner frees `ids`. */
struct sj_ids {
    int *ids;
    size_t count;
};

bool sj_ids_has(const struct sj_ids *list, int id);

/* These processes with all their descendants, and the threads of them all. ESRCH if one of `pids`
 * does not exist. */
int sj_proc_list(const struct sj_root *root, const int *pids, size_t npids,
                 struct sj_ids *processes, struct sj_ids *threads, struct sj_error *err);

#endif
