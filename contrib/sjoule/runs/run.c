/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One run of a job: its words, its sums and its copies. */
#include "sjoule/runs/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define AT(member) offsetof(struct run, member)
static const size_t texts[] = {
    AT(cluster),     AT(name),  AT(user),        AT(group),          AT(account),
    AT(partition),   AT(qos),   AT(reservation), AT(wckey),          AT(work_dir),
    AT(array_tasks), AT(state), AT(node_list),   AT(system_comment),
};

static const struct {
    const char *name, *text;
} reasons[RUN_REASONS] = {
    [RUN_NO_REASON] = {"", ""},
    [RUN_NEVER_STARTED] = {"never_started", "it has not run"},
    [RUN_RUNNING] = {"running", "it is still running"},
    [RUN_NO_USAGE] = {"no_usage", "its steps' usage has not reached slurmdbd, or has been purged"},
    [RUN_NO_SENSOR] = {"no_sensor", "no sensor was read on some or all of its nodes and time"},
    [RUN_NO_EXTERN] = {"no_extern", "it has no extern step, for lack of PrologFlags=Contain"},
    [RUN_STEPS_PURGED] = {"steps_purged", "slurmdbd has purged its steps, with the breakdown"},
    [RUN_RESIZED] = {"resized", "it was resized, and its next run has this energy"},
    [RUN_SHRUNK] = {"shrunk", "it gave up nodes, for which Slurm keeps no usage"},
    [RUN_NOT_IN_DATABASE] = {"not_in_database", "slurmdbd has no row for it"},
    [RUN_SOME_RUNS] = {"some_runs", "some of its runs were not measured in full"},
};

static const char **text_of(struct run *run, size_t index)
{
    return (const char **)((char *)run + texts[index]);
}

struct run run_blank(void)
{
    struct run run = {0};

    for (size_t i = 0; i < SJ_COUNT(texts); i++)
        *text_of(&run, i) = "";
    return run;
}

/* With `space` NULL it only measures. */
static size_t move_text(const char **text, char *space, size_t used)
{
    size_t size = strlen(*text) + 1;

    if (space)
        *text = memcpy(space + used, *text, size);
    return used + size;
}

static size_t move_texts(struct run *run, char *space)
{
    size_t used = 0;

    for (size_t i = 0; i < SJ_COUNT(texts); i++)
        used = move_text(text_of(run, i), space, used);
    for (size_t i = 0; i < run->nsteps; i++) {
        used = move_text(&run->steps[i].name, space, used);
        used = move_text(&run->steps[i].state, space, used);
        used = move_text(&run->steps[i].node_list, space, used);
    }
    return used;
}

struct run *run_copy(const struct run *run)
{
    struct run original = *run;
    size_t steps_size = run->nsteps * sizeof(*run->steps);
    struct run *copy = malloc(sizeof(*copy) + steps_size + move_texts(&original, NULL));

    if (!copy)
        return NULL;
    *copy = original;
    copy->steps = (struct run_step *)(copy + 1);
    if (steps_size)
        memcpy(copy->steps, run->steps, steps_size);
    move_texts(copy, (char *)copy->steps + steps_size);
    return copy;
}

bool run_overlaps(const struct run *run, time_t start, time_t end)
{
    time_t from = run->energy_start ? run->energy_start : run->start ? run->start : run->end;

    if (!from || (end && from >= end))
        return false;
    return !run->end || run->end > start || from >= start;
}

struct run_label run_label(const struct run *run)
{
    struct run_label label;

    if (run->array_task_id.known)
        snprintf(label.text, sizeof(label.text), "%.0f_%.0f", run->array_job_id.value,
                 run->array_task_id.value);
    else if (*run->array_tasks)
        snprintf(label.text, sizeof(label.text), "%.0f_[%.40s%s]", run->array_job_id.value,
                 run->array_tasks, strlen(run->array_tasks) > 40 ? "..." : "");
    else if (run->het_job_offset.known)
        snprintf(label.text, sizeof(label.text), "%.0f+%.0f", run->het_job_id.value,
                 run->het_job_offset.value);
    else
        snprintf(label.text, sizeof(label.text), "%u", run->job_id);
    return label;
}

const char *run_coverage_name(enum run_coverage coverage)
{
    static const char *const names[RUN_COVERAGES] = {"unmeasured", "partial", "estimated",
                                                     "measured"};

    return names[coverage];
}

const char *run_reason_name(enum run_reason reason)
{
    return reasons[reason].name;
}

const char *run_reason_text(enum run_reason reason)
{
    return reasons[reason].text;
}

void run_figure_add(struct sj_maybe *sum, struct sj_maybe figure)
{
    if (figure.known)
        *sum = sj_known(sum->value + figure.value);
}

void run_usage_add(struct run_usage *sum, const struct run_usage *usage)
{
    run_figure_add(&sum->joules, usage->joules);
    for (int tres = 0; tres < SJ_TRES_COUNT; tres++)
        run_figure_add(&sum->tres[tres], usage->tres[tres]);
    if (usage->peak_node_watts.known && usage->peak_node_watts.value >= sum->peak_node_watts.value)
        sum->peak_node_watts = usage->peak_node_watts;
}

enum run_coverage run_whole_coverage(const struct run_usage *usage)
{
    if (!usage->joules.known)
        return RUN_UNMEASURED;
    return 100 * usage->tres[SJ_TRES_ESTIMATED].value > usage->joules.value ? RUN_ESTIMATED
                                                                            : RUN_MEASURED;
}

void run_average(struct run *run, time_t now)
{
    time_t seconds = (run->end ? run->end : now) - run->energy_start;

    run->average_watts = (struct sj_maybe){0};
    if (run->usage.joules.known && seconds > 0)
        run->average_watts =
            sj_known((double)(uint64_t)(run->usage.joules.value / (double)seconds + 0.5));
}

struct sj_maybe run_numa_score(const struct run_usage *usage)
{
    const struct sj_maybe *tres = usage->tres;
    double bytes = tres[SJ_TRES_NUMA_LOCAL].value + tres[SJ_TRES_NUMA_DIE].value +
                   tres[SJ_TRES_NUMA_SOCKET].value;

    /* A site may list only some of these, and then the sum is not the traffic. */
    if (!tres[SJ_TRES_NUMA_COST].known || !tres[SJ_TRES_NUMA_LOCAL].known || bytes <= 0 ||
        !tres[SJ_TRES_NUMA_DIE].known || !tres[SJ_TRES_NUMA_SOCKET].known ||
        tres[SJ_TRES_NUMA_COST].value > bytes)
        return (struct sj_maybe){0};
    return sj_known(1 - tres[SJ_TRES_NUMA_COST].value / bytes);
}

struct sj_maybe run_placement(const struct run_usage *usage)
{
    struct sj_maybe local = usage->tres[SJ_TRES_PLACED_LOCAL];
    struct sj_maybe remote = usage->tres[SJ_TRES_PLACED_REMOTE];

    if (!local.known || !remote.known || local.value + remote.value <= 0)
        return (struct sj_maybe){0};
    return sj_known(local.value / (local.value + remote.value));
}
