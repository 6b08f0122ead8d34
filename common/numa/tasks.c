/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads and mappings in bounded tables, from which the least recently used go. */
#include "numa/tasks.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define MAX_TASKS 16384
#define MAX_NAMES 4096
#define MAX_MAPPINGS 8192 /* of one process */
#define MAX_ALL_MAPPINGS 131072
#define MAX_ANCESTORS 4

static void release_task(void *row)
{
    free(((struct sj_task *)row)->mappings);
}

int sj_tasks_init(struct sj_tasks *tasks)
{
    tasks->threads = sj_table_create(sizeof(struct sj_task), MAX_TASKS, release_task);
    tasks->names = sj_table_create(SJ_AREA_NAME_SIZE, MAX_NAMES, NULL);
    return tasks->threads && tasks->names ? 0 : -1;
}

void sj_tasks_free(struct sj_tasks *tasks)
{
    sj_table_destroy(tasks->threads);
    sj_table_destroy(tasks->names);
}

struct sj_task *sj_tasks_get(struct sj_tasks *tasks, int pid, int tid)
{
    struct sj_task *task = sj_tasks_find(tasks, tid);

    if (!task) {
        task = sj_table_insert(tasks->threads, (uint32_t)tid);
        sj_row_head(task)->rank = ++tasks->uses;
        task->pid = tid;
        task->node = -1;
    }
    if (pid >= 0)
        task->pid = pid;
    return task;
}

void sj_tasks_fork(struct sj_tasks *tasks, int pid, int tid, int parent_pid, int parent_tid,
                   uint64_t time_ns)
{
    const struct sj_task *parent = sj_tasks_find(tasks, parent_tid);
    struct sj_task inherited = parent ? *parent : (struct sj_task){0};
    struct sj_task *task = sj_tasks_get(tasks, pid, tid);

    if (task->exit_ns && task->exit_ns < time_ns) { /* its id is used again */
        release_task(task);
        *task = (struct sj_task){.pid = pid, .node = -1};
    }
    task->parent = pid == parent_pid ? 0 : parent_pid;
    /* The child's own records may have come first, from another CPU. */
    if (task->command[0])
        return;
    task->named = inherited.named;
    memcpy(task->command, inherited.command, sizeof(task->command));
}

static uint64_t intern(struct sj_tasks *tasks, const char *name)
{
    if (!name[0] || strcmp(name, "//anon") == 0)
        name = "[anon]";
    size_t length = strlen(name), cut = sj_excess(length, SJ_AREA_NAME_SIZE - 1);
    uint64_t key = sj_hash(name, length);

    if (!sj_tasks_mapping_name(tasks, key)) {
        char *row = sj_table_insert(tasks->names, key);
        sj_row_head(row)->rank = ++tasks->uses;
        memcpy(row, name + cut, length - cut + 1);
        memset(row, '.', cut ? 3 : 0);
    }
    return key;
}

const char *sj_tasks_mapping_name(struct sj_tasks *tasks, uint64_t name)
{
    char *row = sj_table_find(tasks->names, name);

    if (row)
        sj_row_head(row)->rank = ++tasks->uses;
    return row;
}

/* The number of mappings that end at or below an address. */
static size_t count_below(const struct sj_task *process, uint64_t address)
{
    const struct sj_named_mapping *at = process->mappings;

    if (!process->nmappings)
        return 0;
    for (size_t left = process->nmappings; left > 1; left -= left / 2)
        at += at[left / 2 - 1].mapping.end <= address ? left / 2 : 0;
    return (size_t)(at - process->mappings) + (at->mapping.end <= address);
}

static uint64_t size_of(const struct sj_named_mapping *named)
{
    return named->mapping.end - named->mapping.start;
}

/* No record tells of munmap, so stale mappings pile up. Those larger than a neighbour stay. */
static void thin_out(struct sj_task *process)
{
    struct sj_named_mapping *all = process->mappings;

    process->nmappings /= 2;
    for (size_t i = 0; i < process->nmappings; i++)
        all[i] = all[2 * i + (size_of(&all[2 * i + 1]) > size_of(&all[2 * i]))];
}

/* For two more. */
static bool make_room(struct sj_tasks *tasks, struct sj_task *process)
{
    if (process->nmappings + 2 <= process->room)
        return true;
    if (process->room == MAX_MAPPINGS) {
        thin_out(process);
        return true;
    }
    uint32_t room = process->room ? 2 * process->room : 8;
    struct sj_named_mapping *mappings = reallocarray(process->mappings, room, sizeof(*mappings));
    if (!mappings)
        return false;
    tasks->room += room - process->room;
    process->mappings = mappings;
    process->room = room;
    return true;
}

static void keep_within_bounds(struct sj_tasks *tasks)
{
    while (tasks->room > MAX_ALL_MAPPINGS) {
        tasks->room = 0;
        for (size_t i = 0; i < tasks->threads->count; i++)
            tasks->room += ((struct sj_task *)sj_table_row(tasks->threads, i))->room;
        if (tasks->room <= MAX_ALL_MAPPINGS * 7 / 8)
            return;
        sj_table_halve(tasks->threads);
    }
}

/* Replace all that `added` overlaps, and keep what sticks out on either side. */
static void overlay(struct sj_task *process, struct sj_named_mapping added)
{
    struct sj_named_mapping *all = process->mappings, pieces[3];
    size_t first = count_below(process, added.mapping.start), last = first, count = 0;
    uint64_t largest = 0;

    for (; last < process->nmappings && all[last].mapping.start < added.mapping.end; last++)
        if (all[last].name == added.name && all[last].mapping.start >= added.mapping.start &&
            all[last].mapping.end <= added.mapping.end && size_of(&all[last]) > largest) {
            largest = size_of(&all[last]);
            added.mapping.id = all[last].mapping.id;
        }
    if (first < last && all[first].mapping.start < added.mapping.start) {
        pieces[count] = all[first];
        pieces[count++].mapping.end = added.mapping.start;
    }
    pieces[count++] = added;
    if (first < last && all[last - 1].mapping.end > added.mapping.end) {
        pieces[count] = all[last - 1];
        pieces[count].mapping.id = added.mapping.end ^ all[last - 1].name;
        pieces[count++].mapping.start = added.mapping.end;
    }
    memmove(&all[first + count], &all[last], (process->nmappings - last) * sizeof(*all));
    memcpy(&all[first], pieces, count * sizeof(*all));
    process->nmappings = (uint32_t)(process->nmappings + count - (last - first));
}

void sj_tasks_map(struct sj_tasks *tasks, int pid, uint64_t start, uint64_t end, const char *name)
{
    if (pid < 0 || start >= end)
        return;
    keep_within_bounds(tasks);
    uint64_t key = intern(tasks, name);
    struct sj_task *process = sj_tasks_get(tasks, pid, pid);

    if (make_room(tasks, process))
        overlay(process, (struct sj_named_mapping){{start, end, start ^ key}, key});
}

const struct sj_named_mapping *sj_tasks_mapping(struct sj_tasks *tasks,
                                                const struct sj_task *process, uint64_t address)
{
    for (int i = 0; process && i <= MAX_ANCESTORS; i++) {
        size_t at = count_below(process, address);
        if (at < process->nmappings && process->mappings[at].mapping.start <= address)
            return &process->mappings[at];
        process = process->parent ? sj_tasks_find(tasks, process->parent) : NULL;
    }
    return NULL;
}
