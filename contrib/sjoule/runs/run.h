/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One run of a job and what it used, whether slurmdbd or the completion log told of it. */
#ifndef SJOULE_SJOULE_RUNS_RUN_H
#define SJOULE_SJOULE_RUNS_RUN_H

#include <time.h>

#include "record/record.h"
#include "sensors/device.h"

enum run_coverage {
    RUN_UNMEASURED, /* joules is absent */
    RUN_PARTIAL,    /* some nodes or some of the time are missing from joules */
    RUN_ESTIMATED,  /* complete, but over 1% of it bridges gaps */
    RUN_MEASURED,
    RUN_COVERAGES
};

/* Why energy, or its breakdown, is missing. */
enum run_reason {
    RUN_NO_REASON,
    RUN_NEVER_STARTED,
    RUN_RUNNING,
    RUN_NO_USAGE, /* not yet, or never, as after a node's failure */
    RUN_NO_SENSOR,
    RUN_NO_EXTERN,
    RUN_STEPS_PURGED,
    RUN_RESIZED, /* nothing is lost: the job's next run has these joules */
    RUN_SHRUNK,
    RUN_NOT_IN_DATABASE,
    RUN_SOME_RUNS, /* of a sum */
    RUN_REASONS
};

/* Of a run or a step. Every figure is whole, and absent where it was not measured. */
struct run_usage {
    struct sj_maybe joules;
    struct sj_maybe tres[SJ_TRES_COUNT]; /* by enum sj_part and enum sj_tres */
    struct sj_maybe peak_node_watts;     /* the most that ONE node drew for it at any poll */
};

/* Texts are never NULL, are empty where there is none, and may hold any bytes. Times are seconds
 * since 1970, and 0 for what has not happened. */
struct run_step {
    char id[24]; /* 0, 1+0, batch, extern or interactive */
    const char *name, *state, *node_list;
    uint32_t number; /* Slurm's, such as SLURM_EXTERN_CONT */
    uint32_t nodes, cpus, tasks, exit_code, signal, suspended_seconds;
    time_t start, end;
    bool has_usage;    /* Slurm has heard from it, whether or not it had a sensor */
    bool lacks_a_node; /* some node of an extern step is known to be missing from its usage */
    struct sj_maybe cpu_seconds;
    struct run_usage usage;
};

/* Cluster, job_id and submit identify a run. A requeue or a resize begins a new one. */
struct run {
    const char *cluster;
    uint32_t job_id;
    time_t submit;

    const char *name, *user, *group, *account, *partition, *qos, *reservation, *wckey, *work_dir;
    uint32_t uid, gid;
    struct sj_maybe array_job_id, array_task_id, het_job_id, het_job_offset;
    const char *array_tasks;  /* such as "3-9", for tasks that never began and share one row */
    struct sj_maybe restarts; /* runs_by_id() counts them; a range leaves this absent */

    const char *state; /* as sacct has it, without "by UID" */
    uint32_t exit_code, signal, derived_exit_code, derived_signal;
    time_t eligible, start, end;
    time_t energy_start;      /* joules cover this to `end`. It is `start`, except after a resize */
    uint32_t elapsed_seconds; /* without suspended_seconds */
    uint32_t suspended_seconds;
    struct sj_maybe time_limit_minutes;

    const char *node_list;
    uint32_t nodes, cpus;
    struct sj_maybe memory_mib, gpus, npus, cpu_seconds;

    struct run_usage usage;
    struct sj_maybe average_watts; /* of all its nodes together */
    double allocated_node_seconds; /* what tres[SJ_TRES_METERED_SECONDS] should come to */
    enum run_coverage coverage;
    enum run_reason reason;

    /* The rest is not in the log. */
    bool settled; /* it has ended, and its final usage has reached slurmdbd or cannot exist */
    const char *system_comment;
    struct run_step *steps; /* with RUNS_STEPS */
    size_t nsteps;
};

/* The run and its texts last until this returns. A result other than 0 ends the walk, which then
 * returns that result. */
typedef int (*run_visit_fn)(const struct run *run, void *arg);

/* `done` of `total`, in units that mean nothing else. It may be called often. */
typedef void (*run_progress_fn)(uint64_t done, uint64_t total, void *arg);

/* A run with empty texts and no figures, for those who fill in their own. */
struct run run_blank(void);

/* One block with the run, its steps and its texts, for free(). NULL without memory. */
struct run *run_copy(const struct run *run);

/* Whether it was allocated, or ended without a start, at some time in [start, end). An `end` of 0
 * is no limit. */
bool run_overlaps(const struct run *run, time_t start, time_t end);

/* As sacct shows it: 12, 12_3, 12_[4-9] or 12+1. */
struct run_label {
    char text[64];
};
struct run_label run_label(const struct run *run);

/* The words of the log, such as "partial" and "no_sensor". RUN_NO_REASON is "". */
const char *run_coverage_name(enum run_coverage coverage);
const char *run_reason_name(enum run_reason reason);

/* For a person: a clause in lower case. */
const char *run_reason_text(enum run_reason reason);

/* Absent figures add nothing. Of two peaks, the higher counts. */
void run_figure_add(struct sj_maybe *sum, struct sj_maybe figure);
void run_usage_add(struct run_usage *sum, const struct run_usage *usage);

/* The verdict on a usage that lacks nothing. */
enum run_coverage run_whole_coverage(const struct run_usage *usage);

/* Set average_watts from its joules and times. A run that has not ended counts until `now`. */
void run_average(struct run *run, time_t now);

/* From 0 to 1. The first is of sampled traffic; the second is the share of memory that lay local.
 */
struct sj_maybe run_numa_score(const struct run_usage *usage);
struct sj_maybe run_placement(const struct run_usage *usage);

#endif
