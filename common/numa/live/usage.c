/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPU time for the %CPU columns. */
#include "numa/live/usage.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "machine/cputime.h"
#include "numa/live/proc.h"
#include "numa/table.h"

#define MAX_MARKS 32768

/* The last reading of a process or thread. Its rank is the last interval in which it had a row. */
struct mark {
    uint64_t cpu_ns, started_ns;
    bool gone;
};

struct sj_cpu_usage {
    const struct sj_root *root;
    struct sj_cpuset cpus;
    struct sj_cputime *cputime; /* NULL without /proc/stat */
    struct sj_cputime_marks cpu_marks;
    uint64_t busy_ns[SJ_MAX_CPUS];
    uint64_t interval, interval_began_ns;
    struct sj_table *marks;
};

/* Rounded down, as /proc rounds the start of a task. */
static uint64_t boot_time_ns(void)
{
    uint64_t tick_ns = SJ_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * SJ_SECOND + (uint64_t)now.tv_nsec / tick_ns * tick_ns;
}

struct sj_cpu_usage *sj_cpu_usage_create(const struct sj_root *root, const struct sj_cpuset *cpus)
{
    struct sj_cpu_usage *usage = calloc(1, sizeof(*usage));

    if (!usage || !(usage->marks = sj_table_create(sizeof(struct mark), MAX_MARKS, NULL))) {
        free(usage);
        return NULL;
    }
    usage->root = root;
    usage->cpus = *cpus;
    usage->interval_began_ns = boot_time_ns();
    usage->cputime = sj_cputime_create(root, NULL);
    if (usage->cputime)
        sj_cputime_read(usage->cputime, &usage->cpu_marks, usage->busy_ns);
    return usage;
}

void sj_cpu_usage_destroy(struct sj_cpu_usage *usage)
{
    if (!usage)
        return;
    sj_cputime_destroy(usage->cputime);
    sj_table_destroy(usage->marks);
    free(usage);
}

/* tid is 0 for a process. */
static void credit(struct sj_cpu_usage *usage, struct sj_actor *row, int tid)
{
    uint64_t key = (uint64_t)row->pid << 32 | (uint32_t)tid;
    struct mark *mark = sj_table_find(usage->marks, key);
    bool recent = mark && sj_row_head(mark)->rank + 1 >= usage->interval;
    struct sj_proc_stat task;

    if (!mark)
        mark = sj_table_insert(usage->marks, key);
    sj_row_head(mark)->rank = usage->interval;
    /* The rows of a long profile are mostly of the dead, which are not looked for again. */
    mark->gone = (recent && mark->gone) || sj_proc_read(&task, usage->root, row->pid, tid) < 0;
    if (mark->gone)
        return;
    bool known = recent && mark->started_ns == task.started_ns;
    /* Of a task that ran before the interval, only a second reading tells anything. */
    if (known || task.started_ns >= usage->interval_began_ns) {
        row->cpu_ns += sj_excess(task.cpu_ns, known ? mark->cpu_ns : 0);
        row->has_cpu_time = true;
    }
    mark->cpu_ns = task.cpu_ns;
    mark->started_ns = task.started_ns;
}

void sj_cpu_usage_update(struct sj_cpu_usage *usage, struct sj_profile *profile)
{
    for (size_t i = 0; i < sj_profile_rows(profile, SJ_LIST_PROCESSES); i++)
        credit(usage, sj_profile_row(profile, SJ_LIST_PROCESSES, i), 0);
    for (size_t i = 0; i < sj_profile_rows(profile, SJ_LIST_THREADS); i++) {
        struct sj_actor *row = sj_profile_row(profile, SJ_LIST_THREADS, i);
        credit(usage, row, row->tid);
    }
}

uint64_t sj_cpu_usage_close_interval(struct sj_cpu_usage *usage, struct sj_profile *profile)
{
    uint64_t total_ns = 0;

    sj_cpu_usage_update(usage, profile);
    usage->interval++;
    usage->interval_began_ns = boot_time_ns();
    if (!usage->cputime || sj_cputime_read(usage->cputime, &usage->cpu_marks, usage->busy_ns) < 0)
        return 0;
    profile->has_cpu_time = true;
    SJ_FOR_EACH_CPU (cpu, &usage->cpus) {
        int node = sj_geometry_cpu_node(profile->geometry, cpu);
        if (node >= 0)
            profile->node_cpu_ns[node] += usage->busy_ns[cpu];
        total_ns += usage->busy_ns[cpu];
    }
    return total_ns;
}
