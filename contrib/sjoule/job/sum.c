/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The runs of a job as one. */
#include "sjoule/job/sum.h"

#include <math.h>
#include <string.h>

#include "sjoule/command.h"

/* What goes on says most about a job, and then what went wrong. */
static int urgency(const struct run *run)
{
    if (!run->end)
        return run->start ? 3 : 2;
    return strcmp(run->state, "COMPLETED") != 0;
}

static const struct run *most_telling(const struct choice *choice)
{
    const struct run *best = NULL;

    for (size_t i = 0; i < choice->count; i++)
        if (choice_is_last(choice, i) && (!best || urgency(choice->runs[i]) > urgency(best)))
            best = choice->runs[i];
    return best;
}

static time_t earlier(time_t a, time_t b)
{
    return !a || (b && b < a) ? b : a;
}

static void keep_if_same(const char **text, const char *other)
{
    if (strcmp(*text, other) != 0)
        *text = "";
}

static void add_run(struct run *sum, const struct run *run)
{
    sum->submit = earlier(sum->submit, run->submit);
    sum->eligible = earlier(sum->eligible, run->eligible);
    sum->start = earlier(sum->start, run->start);
    sum->energy_start = earlier(sum->energy_start, run->energy_start);
    sum->end = sum->end && run->end > sum->end ? run->end : sum->end;
    sum->elapsed_seconds += run->elapsed_seconds;
    sum->suspended_seconds += run->suspended_seconds;
    sum->allocated_node_seconds += run->allocated_node_seconds;
    run_figure_add(&sum->cpu_seconds, run->cpu_seconds);
    run_usage_add(&sum->usage, &run->usage);
    keep_if_same(&sum->partition, run->partition);
    keep_if_same(&sum->account, run->account);
    keep_if_same(&sum->qos, run->qos);
    if (run->start)
        keep_if_same(&sum->node_list, run->node_list);
}

static void add_resources(struct run *sum, const struct run *run)
{
    sum->nodes += run->nodes;
    sum->cpus += run->cpus;
    run_figure_add(&sum->memory_mib, run->memory_mib);
    run_figure_add(&sum->gpus, run->gpus);
    run_figure_add(&sum->npus, run->npus);
    run_figure_add(&sum->restarts, run->restarts);
}

/* Runs that never began, or whose energy is in another, leave nothing out. */
static void judge(struct run *sum, const struct choice *choice)
{
    bool lacking = false, first = true;

    sum->reason = RUN_NEVER_STARTED;
    for (size_t i = 0; i < choice->count; i++) {
        const struct run *run = choice->runs[i];
        if (run->reason == RUN_NEVER_STARTED || run->reason == RUN_RESIZED)
            continue;
        lacking |= run->coverage <= RUN_PARTIAL;
        if (first || !sum->reason)
            sum->reason = run->reason;
        else if (run->reason && run->reason != sum->reason)
            sum->reason = RUN_SOME_RUNS;
        first = false;
    }
    sum->coverage = run_whole_coverage(&sum->usage);
    if (lacking && sum->usage.joules.known)
        sum->coverage = RUN_PARTIAL;
}

static int by_start(const void *a, const void *b)
{
    time_t left = (*(struct run *const *)a)->energy_start;
    time_t right = (*(struct run *const *)b)->energy_start;

    return (left > right) - (left < right);
}

/* The time in which any measured run went on: the wait after a requeue does not count. */
static time_t busy_seconds(const struct choice *choice, time_t now)
{
    struct run **runs = allocate(choice->count, sizeof(struct run *));
    time_t seconds = 0, reached = 0;

    memcpy(runs, choice->runs, choice->count * sizeof(struct run *));
    qsort(runs, choice->count, sizeof(struct run *), by_start);
    for (size_t i = 0; i < choice->count; i++) {
        time_t from = runs[i]->energy_start > reached ? runs[i]->energy_start : reached;
        time_t to = runs[i]->end ? runs[i]->end : now;
        if (runs[i]->usage.joules.known && to > from) {
            seconds += to - from;
            reached = to;
        }
    }
    free(runs);
    return seconds;
}

static struct run without_figures(const struct choice *choice)
{
    struct run sum = *most_telling(choice);

    if (choice->runs[0]->job_id != choice->runs[choice->count - 1]->job_id) {
        sum.job_id = choice->id.number;
        sum.array_task_id = sum.het_job_offset = (struct sj_maybe){0};
        sum.array_tasks = "";
        sum.name = choice->runs[0]->name;
    }
    if (!sum.start)
        sum.node_list = choice->runs[0]->node_list;
    sum.elapsed_seconds = sum.suspended_seconds = sum.nodes = sum.cpus = 0;
    sum.memory_mib = sum.gpus = sum.npus = sum.restarts = (struct sj_maybe){0};
    sum.cpu_seconds = sum.average_watts = (struct sj_maybe){0};
    sum.allocated_node_seconds = 0;
    sum.usage = (struct run_usage){0};
    sum.nsteps = 0;
    return sum;
}

struct run sum_of(const struct choice *choice, time_t now)
{
    if (choice->count == 1)
        return *choice->runs[0];
    struct run sum = without_figures(choice);
    for (size_t i = 0; i < choice->count; i++) {
        add_run(&sum, choice->runs[i]);
        if (choice_is_last(choice, i))
            add_resources(&sum, choice->runs[i]);
    }
    judge(&sum, choice);
    time_t seconds = busy_seconds(choice, now);
    if (seconds)
        sum.average_watts = sj_known(round(sum.usage.joules.value / (double)seconds));
    return sum;
}
