/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of Slurm's figures is a run's energy, and how much of the run it covers. */
#ifndef SJOULE_SJOULE_RUNS_VERDICT_H
#define SJOULE_SJOULE_RUNS_VERDICT_H

#include "sjoule/runs/run.h"

/* Zeroed, then given each step. */
struct evidence {
    struct sj_maybe job_row_joules;
    uint32_t most_nodes; /* before any resize */
    size_t steps, steps_with_usage;
    bool has_extern, extern_has_usage;
    time_t extern_end;
    bool node_missing;
    struct run_usage of_extern, of_others;
    struct sj_maybe largest_step_joules;
};

void evidence_add(struct evidence *evidence, const struct run_step *step);

/* Set usage, average_watts, coverage, reason and settled, from these and the run's times. */
void run_judge(struct run *run, const struct evidence *evidence);

/* The same for a run that has not ended, from its steps' figures at `now`. */
void run_judge_so_far(struct run *run, const struct evidence *evidence, time_t now);

/* Make the run stand for one of its steps alone. */
void run_become_step(struct run *run, const struct run_step *step, time_t now);

/* Whether it has any of the energy TRES, which only sjoule sets, and only where it measured. */
bool usage_has_breakdown(const struct run_usage *usage);

/* Slurm stores 0 J for a step on a node without a sensor. Make that absent. */
void usage_drop_unmeasured(struct run_usage *usage);

#endif
