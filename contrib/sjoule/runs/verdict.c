/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of Slurm's figures is a run's energy, and how much of the run it covers. */
#include "sjoule/runs/verdict.h"

#include <math.h>
#include <slurm/slurm.h>
#include <string.h>

#include "base/units.h"

/* Slurm's times are whole seconds, and a node's extern step starts a moment after its job. */
#define SLACK_SECONDS 5
#define SLACK_SHARE 0.01

bool usage_has_breakdown(const struct run_usage *usage)
{
    for (int tres = 0; tres <= SJ_TRES_METERED_SECONDS; tres++)
        if (usage->tres[tres].known)
            return true;
    return false;
}

void usage_drop_unmeasured(struct run_usage *usage)
{
    if (!usage->joules.value && !usage_has_breakdown(usage))
        usage->joules = (struct sj_maybe){0};
    if (!usage->joules.known || !usage->peak_node_watts.value)
        usage->peak_node_watts = (struct sj_maybe){0};
}

void evidence_add(struct evidence *evidence, const struct run_step *step)
{
    evidence->steps++;
    evidence->steps_with_usage += step->has_usage;
    if (step->number == SLURM_EXTERN_CONT) {
        evidence->has_extern = true;
        evidence->extern_has_usage |= step->has_usage;
        evidence->extern_end = step->has_usage ? step->end : evidence->extern_end;
        evidence->node_missing |= step->lacks_a_node;
        run_usage_add(&evidence->of_extern, &step->usage);
        return;
    }
    run_usage_add(&evidence->of_others, &step->usage);
    if (step->usage.joules.value > evidence->largest_step_joules.value)
        evidence->largest_step_joules = step->usage.joules;
}

/* The slack stays under half a node, so that one node in a thousand is still missed. */
static bool lacks_time(const struct run *run)
{
    struct sj_maybe metered = run->usage.tres[SJ_TRES_METERED_SECONDS];
    double nodes = fmax(run->nodes, 1), allocated = run->allocated_node_seconds;
    double slack = fmax(nodes * SLACK_SECONDS, allocated * fmin(SLACK_SHARE, 0.5 / nodes));

    return metered.known && allocated - metered.value > slack;
}

static void judge_by_usage(struct run *run, const struct run_usage *usage, bool node_missing)
{
    run->usage = *usage;
    run->coverage = run_whole_coverage(&run->usage);
    if (run->usage.joules.known && (node_missing || lacks_time(run)))
        run->coverage = RUN_PARTIAL;
    run->reason = run->coverage <= RUN_PARTIAL ? RUN_NO_SENSOR : RUN_NO_REASON;
}

/* sjoule's steps are disjoint, so they add up. Another plugin's each hold the whole node, and the
 * job row lacks the batch step: the larger of the two is the most that is certain. */
static void judge_by_steps(struct run *run, const struct evidence *evidence, enum run_reason reason)
{
    if (usage_has_breakdown(&evidence->of_others))
        run->usage = evidence->of_others;
    else if (evidence->job_row_joules.value > evidence->largest_step_joules.value)
        run->usage.joules = evidence->job_row_joules;
    else
        run->usage.joules = evidence->largest_step_joules;
    /* Steps overlap in time, so neither of these follows from theirs. */
    run->usage.tres[SJ_TRES_METERED_SECONDS] = run->usage.peak_node_watts = (struct sj_maybe){0};
    run->coverage = run->usage.joules.known ? RUN_PARTIAL : RUN_UNMEASURED;
    run->reason = reason;
}

static void judge_ended(struct run *run, const struct evidence *evidence)
{
    run->settled = true;
    if (evidence->extern_has_usage) {
        judge_by_usage(run, &evidence->of_extern, evidence->node_missing);
    } else if (evidence->steps && !evidence->has_extern) {
        run->settled = evidence->steps_with_usage == evidence->steps;
        judge_by_steps(run, evidence, RUN_NO_EXTERN);
    } else if (evidence->job_row_joules.value > 0) {
        run->usage.joules = evidence->job_row_joules;
        run->coverage = RUN_MEASURED;
        run->reason = evidence->steps ? RUN_NO_USAGE : RUN_STEPS_PURGED;
    } else {
        run->settled = false;
        judge_by_steps(run, evidence, RUN_NO_USAGE);
    }
}

/* The total stays the sum of its parts, and what is added counts as estimated. */
static void scale_up(struct run_usage *usage, double factor)
{
    double before = usage->joules.value, rest = before, parts = 0;

    for (int part = 0; part < SJ_PARTS; part++) {
        rest -= usage->tres[part].value;
        parts += usage->tres[part].value = round(usage->tres[part].value * factor);
    }
    usage->joules.value = parts + round(rest * factor);
    usage->tres[SJ_TRES_IDLE].value = floor(usage->tres[SJ_TRES_IDLE].value * factor);
    run_figure_add(&usage->tres[SJ_TRES_ESTIMATED], sj_known(usage->joules.value - before));
}

/* Slurm keeps only the energy of the nodes that a job holds to its end, and any user may give the
 * others up just before. Their time is a gap. It is bridged at the power of the nodes that were
 * kept, or at more if the steps show more. */
static void judge_shrunk(struct run *run, const struct evidence *evidence)
{
    double held = run->allocated_node_seconds;
    double kept = fmax((double)run->nodes * (double)(run->end - run->energy_start),
                       evidence->of_extern.tres[SJ_TRES_METERED_SECONDS].value);
    double of_steps = usage_has_breakdown(&evidence->of_others)
                          ? evidence->of_others.joules.value
                          : evidence->largest_step_joules.value;
    struct evidence of_rest = *evidence;

    of_rest.node_missing = false;
    run->allocated_node_seconds = kept;
    judge_ended(run, &of_rest);
    run->allocated_node_seconds = held;
    bool of_kept = evidence->extern_has_usage || run->coverage == RUN_MEASURED;
    if (of_kept && run->usage.joules.value > 0 && kept > 0) {
        scale_up(&run->usage, fmax(fmax(held / kept, 1), of_steps / run->usage.joules.value));
        if (run->coverage != RUN_PARTIAL)
            run->coverage = run_whole_coverage(&run->usage);
        run->reason = RUN_SHRUNK;
    } else if (of_steps > 0) {
        judge_by_steps(run, evidence, RUN_SHRUNK);
    }
}

/* When a job that is over is requeued, Slurm up to 24.11 moves the end of its finished run to that
 * moment. */
static void restore_end(struct run *run, const struct evidence *evidence)
{
    time_t excess = run->end - evidence->extern_end;

    if (strcmp(run->state, "REQUEUED") != 0 || evidence->extern_end < run->start ||
        excess <= SLACK_SECONDS)
        return;
    run->end = evidence->extern_end;
    run->elapsed_seconds = (uint32_t)sj_excess(run->elapsed_seconds, (uint64_t)excess);
    run->allocated_node_seconds -= (double)excess * run->nodes;
}

void run_judge(struct run *run, const struct evidence *evidence)
{
    if (!run->start) {
        run->reason = RUN_NEVER_STARTED;
        run->settled = run->end != 0;
    } else if (!run->end) {
        run->reason = RUN_RUNNING;
    } else if (!strcmp(run->state, "RESIZING")) {
        run->reason = RUN_RESIZED;
        run->settled = true;
    } else {
        restore_end(run, evidence);
        (evidence->most_nodes > run->nodes ? judge_shrunk : judge_ended)(run, evidence);
        run_average(run, run->end);
    }
}

void run_judge_so_far(struct run *run, const struct evidence *evidence, time_t now)
{
    if (evidence->extern_has_usage)
        judge_by_usage(run, &evidence->of_extern, evidence->node_missing);
    else
        judge_by_steps(run, evidence,
                       evidence->has_extern || !evidence->steps ? RUN_RUNNING : RUN_NO_EXTERN);
    run_average(run, now);
}

void run_become_step(struct run *run, const struct run_step *step, time_t now)
{
    time_t seconds = (step->end ? step->end : now) - step->start;

    run->name = step->name;
    run->state = step->state;
    run->exit_code = step->exit_code;
    run->signal = step->signal;
    run->start = run->energy_start = step->start;
    run->end = step->end;
    run->elapsed_seconds = seconds > 0 ? (uint32_t)seconds : 0;
    run->suspended_seconds = (uint32_t)sj_min(step->suspended_seconds, run->elapsed_seconds);
    run->allocated_node_seconds = (double)run->elapsed_seconds * step->nodes;
    run->elapsed_seconds -= run->suspended_seconds;
    run->node_list = step->node_list;
    run->nodes = step->nodes;
    run->cpus = step->cpus;
    run->cpu_seconds = step->cpu_seconds;
    run->memory_mib = run->gpus = run->npus = (struct sj_maybe){0};
    run->nsteps = 0;
    judge_by_usage(run, &step->usage, step->lacks_a_node);
    if (!step->has_usage)
        run->reason = step->end ? RUN_NO_USAGE : RUN_RUNNING;
    run_average(run, now);
}
