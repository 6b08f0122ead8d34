/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads and mappings that perf records have named. */
#ifndef SJOULE_NUMA_TASKS_H
#define SJOULE_NUMA_TASKS_H

#include "numa/profile.h"
#include "numa/table.h"

struct sj_named_mapping {
    struct sj_mapping mapping;
    uint64_t name; /* for sj_tasks_mapping_name() */
};

struct sj_task {
    int pid;
    int parent;          /* the process whose mappings it inherited, or 0 */
    int node;            /* where it was last seen, or -1 */
    uint32_t migrations; /* that no profile has yet */
    uint64_t seen_ns, exit_ns;
    uint64_t visited[SJ_MAX_NODES / 64];
    uint32_t nmappings, room; /* a process's are with its first thread, in order */
    struct sj_named_mapping *mappings;
    bool named;
    char command[SJ_COMMAND_SIZE];
};

struct sj_tasks {
    struct sj_table *threads, *names;
    uint64_t uses;
    size_t room; /* for mappings, in all processes: at most so much */
};

int sj_tasks_init(struct sj_tasks *tasks);
void sj_tasks_free(struct sj_tasks *tasks);

/* A task is valid until one is added or a mapping is. */
static inline struct sj_task *sj_tasks_find(struct sj_tasks *tasks, int tid)
{
    struct sj_task *task = sj_table_find(tasks->threads, (uint32_t)tid);

    if (task)
        sj_row_head(task)->rank = ++tasks->uses;
    return task;
}

/* Find or add. With a pid of -1, a new thread is taken for a process. */
struct sj_task *sj_tasks_get(struct sj_tasks *tasks, int pid, int tid);

void sj_tasks_fork(struct sj_tasks *tasks, int pid, int tid, int parent_pid, int parent_tid,
                   uint64_t time_ns);
void sj_tasks_map(struct sj_tasks *tasks, int pid, uint64_t start, uint64_t end, const char *name);

/* NULL if there is none. */
const struct sj_named_mapping *sj_tasks_mapping(struct sj_tasks *tasks,
                                                const struct sj_task *process, uint64_t address);

/* SJ_AREA_NAME_SIZE bytes; NULL if it was forgotten. */
const char *sj_tasks_mapping_name(struct sj_tasks *tasks, uint64_t name);

/* Note where a thread ran. Each CPU reports apart, so times may go back: such a report shows a
 * migration only if the node is new to the thread. */
static inline void sj_task_ran(struct sj_task *task, int node, uint64_t time_ns)
{
    if (node != task->node) {
        uint64_t *visited = &task->visited[node / 64], bit = UINT64_C(1) << node % 64;
        bool latest = time_ns > task->seen_ns || task->node < 0;
        task->migrations += task->node >= 0 && (latest || !(*visited & bit));
        task->node = latest ? node : task->node;
        *visited |= bit;
    }
    task->seen_ns = time_ns > task->seen_ns ? time_ns : task->seen_ns;
}

#endif
