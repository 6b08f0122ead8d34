/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From slurmdbd's rows to runs. */
#include "sjoule/runs/row.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/units.h"
#include "sjoule/libslurm.h"
#include "sjoule/runs/verdict.h"

/* What a run takes over from the rows that a resize ended. */
struct carried {
    struct evidence evidence;
    struct run_step *steps;
    size_t nsteps;
    time_t start;
    double node_seconds;
    struct sj_maybe cpu_seconds;
};

static const char *text(const char *maybe)
{
    return maybe ? maybe : "";
}

time_t row_time(time_t time)
{
    return time > 0 && time < NO_VAL ? time : 0;
}

/* Some releases give a job that was cancelled while pending a start, but none gives it CPUs. */
bool row_started(const slurmdb_job_rec_t *row)
{
    return row_time(row->start) && tres_figure(row->tres_alloc_str, TRES_ID_CPU).known;
}

static const char *state_name(uint32_t state)
{
    static const char *const names[] = {
        [JOB_PENDING] = "PENDING",     [JOB_RUNNING] = "RUNNING",     [JOB_SUSPENDED] = "SUSPENDED",
        [JOB_COMPLETE] = "COMPLETED",  [JOB_CANCELLED] = "CANCELLED", [JOB_FAILED] = "FAILED",
        [JOB_TIMEOUT] = "TIMEOUT",     [JOB_NODE_FAIL] = "NODE_FAIL", [JOB_PREEMPTED] = "PREEMPTED",
        [JOB_BOOT_FAIL] = "BOOT_FAIL", [JOB_DEADLINE] = "DEADLINE",   [JOB_OOM] = "OUT_OF_MEMORY",
    };

    if (state & JOB_RESIZING)
        return "RESIZING";
    if (state & JOB_REQUEUE)
        return "REQUEUED";
    if (state & JOB_REVOKED)
        return "REVOKED";
    return (state &= JOB_STATE_BASE) < SJ_COUNT(names) ? names[state] : "UNKNOWN";
}

static void split_status(uint32_t status, uint32_t *exit_code, uint32_t *signal)
{
    bool known = status != NO_VAL && status != INFINITE;

    *exit_code = known && WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    *signal = known && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

/* slurmdbd has a mask in hexadecimal. Returns ranges, for free(), or NULL. */
static char *task_ranges(const char *mask)
{
    char *ranges = NULL;
    size_t size, bits = 4 * (strlen(mask) - 2), first = SIZE_MAX;
    FILE *out = open_memstream(&ranges, &size);

    for (size_t bit = 0; out && bit <= bits; bit++) {
        int digit = bit < bits ? tolower(mask[1 + bits / 4 - bit / 4]) : '0';
        bool set = (isdigit(digit) ? digit - '0' : digit - 'a' + 10) >> bit % 4 & 1;
        if (set && first == SIZE_MAX) {
            fprintf(out, "%s%zu", ftell(out) ? "," : "", first = bit);
        } else if (!set && first != SIZE_MAX) {
            if (bit - 1 > first)
                fprintf(out, "-%zu", bit - 1);
            first = SIZE_MAX;
        }
    }
    if (out)
        fclose(out);
    return ranges;
}

static void identify(struct site *site, const slurmdb_job_rec_t *row, struct run *run)
{
    run->cluster = text(row->cluster);
    run->job_id = row->jobid;
    run->submit = row_time(row->submit);
    run->name = text(row->jobname);
    run->uid = row->uid;
    run->gid = row->gid;
    run->user = *text(row->user) ? row->user : site_user(site, row->uid);
    run->group = site_group(site, row->gid);
    run->account = text(row->account);
    run->partition = text(row->partition);
    run->qos = site_qos(site, row->qosid);
    run->reservation = text(row->resv_name);
    run->wckey = text(row->wckey);
    run->work_dir = text(row->work_dir);
    run->system_comment = text(row->system_comment);
    if (row->array_job_id) {
        run->array_job_id = slurm_figure(row->array_job_id);
        run->array_task_id = slurm_figure(row->array_task_id);
        run->array_tasks = run->array_task_id.known ? "" : text(row->array_task_str);
    }
    if (row->het_job_id) {
        run->het_job_id = slurm_figure(row->het_job_id);
        run->het_job_offset = slurm_figure(row->het_job_offset);
    }
}

static void describe(const struct site *site, const slurmdb_job_rec_t *row, struct run *run)
{
    run->state = state_name(row->state);
    split_status(row->exitcode, &run->exit_code, &run->signal);
    split_status(row->derived_ec, &run->derived_exit_code, &run->derived_signal);
    run->eligible = row_time(row->eligible);
    run->end = row_time(row->end);
    run->time_limit_minutes = slurm_figure(row->timelimit);
    if (!row_started(row))
        return;
    /* In 24.11 the row that follows a resize keeps the job's first start. */
    run->start = row->submit > row->start ? row->submit : row->start;
    run->elapsed_seconds = (uint32_t)sj_excess(row->elapsed, (uint64_t)(run->start - row->start));
    /* While a job is suspended, slurmdbd's own figure is a time of day. */
    uint32_t span =
        (uint32_t)sj_excess((uint64_t)(run->end ? run->end : time(NULL)), (uint64_t)run->start);
    run->suspended_seconds = (uint32_t)sj_min(row->suspended, span);
    run->node_list = text(row->nodes);
    run->nodes = row->alloc_nodes;
    run->allocated_node_seconds = (double)span * run->nodes;
    run->cpus = (uint32_t)tres_figure(row->tres_alloc_str, TRES_ID_CPU).value;
    run->memory_mib = tres_figure(row->tres_alloc_str, TRES_ID_MEMORY);
    run->gpus = tres_figure(row->tres_alloc_str, site->gpu_id);
    run->npus = tres_figure(row->tres_alloc_str, site->npu_id);
}

static struct run_usage usage_of(const struct site *site, const slurmdb_stats_t *stats)
{
    struct run_usage usage = {.joules = slurm_figure(stats->consumed_energy)};
    struct sj_maybe mean = tres_figure(stats->tres_usage_out_ave, TRES_ID_ENERGY);

    for (int tres = 0; tres < SJ_TRES_COUNT; tres++)
        usage.tres[tres] = tres_figure(stats->tres_usage_in_tot, site->tres_ids[tres]);
    /* Polls are far apart, and may all have missed the busy time. */
    usage.peak_node_watts = tres_figure(stats->tres_usage_out_max, TRES_ID_ENERGY);
    if (mean.value > usage.peak_node_watts.value)
        usage.peak_node_watts = mean;
    usage_drop_unmeasured(&usage);
    return usage;
}

/* An extern step has a task on each node, and Slurm's least is of those that carry a value. */
static bool lacks_a_node(const struct site *site, const slurmdb_step_rec_t *row)
{
    uint32_t id = site->tres_ids[SJ_TRES_METERED_SECONDS];
    struct sj_maybe total = tres_figure(row->stats.tres_usage_in_tot, id);
    struct sj_maybe least = tres_figure(row->stats.tres_usage_in_min, id);

    if (row->nnodes < 2 || row->step_id.step_id != SLURM_EXTERN_CONT)
        return false;
    if (total.known)
        return total.value < least.value * row->nnodes;
    least = tres_figure(row->stats.tres_usage_in_min, TRES_ID_ENERGY);
    return least.known && !least.value &&
           tres_figure(row->stats.tres_usage_in_max, TRES_ID_ENERGY).value > 1;
}

static void step_name(struct run_step *step, const slurm_step_id_t *id)
{
    const char *format = id->step_id == SLURM_EXTERN_CONT        ? "extern"
                         : id->step_id == SLURM_BATCH_SCRIPT     ? "batch"
                         : id->step_id == SLURM_INTERACTIVE_STEP ? "interactive"
                         : id->step_het_comp == NO_VAL           ? "%u"
                                                                 : "%u+%u";

    step->number = id->step_id;
    snprintf(step->id, sizeof(step->id), format, id->step_id, id->step_het_comp);
}

/* From 25.05 an extern step has no process, so without a sensor it reports only its 0 W. */
static bool has_usage(const slurmdb_step_rec_t *row)
{
    return *text(row->stats.tres_usage_in_tot) || *text(row->stats.tres_usage_out_tot);
}

static struct run_step step_of(const struct site *site, const slurmdb_step_rec_t *row)
{
    struct run_step step = {.name = text(row->stepname),
                            .state = state_name(row->state),
                            .node_list = text(row->nodes),
                            .nodes = row->nnodes,
                            .tasks = row->ntasks,
                            .start = row_time(row->start),
                            .end = row_time(row->end)};

    step_name(&step, &row->step_id);
    split_status((uint32_t)row->exitcode, &step.exit_code, &step.signal);
    step.cpus = (uint32_t)tres_figure(row->tres_alloc_str, TRES_ID_CPU).value;
    step.suspended_seconds = row->suspended;
    step.has_usage = has_usage(row);
    if (step.has_usage) {
        step.usage = usage_of(site, &row->stats);
        step.lacks_a_node = lacks_a_node(site, row);
        step.cpu_seconds = sj_known((double)row->tot_cpu_sec + row->tot_cpu_usec / 1e6);
    }
    return step;
}

bool row_has_extern_usage(const slurmdb_job_rec_t *row)
{
    void *steps = SLURM(slurm_list_iterator_create)(row->steps);
    const slurmdb_step_rec_t *step;

    while ((step = SLURM(slurm_list_next)(steps)) && step->step_id.step_id != SLURM_EXTERN_CONT)
        ;
    SLURM(slurm_list_iterator_destroy)(steps);
    return step && has_usage(step);
}

static int take_steps(const struct site *site, const slurmdb_job_rec_t *row, bool keep,
                      struct carried *carried)
{
    size_t count = row->steps ? (size_t)SLURM(slurm_list_count)(row->steps) : 0;

    if (!count)
        return 0;
    if (keep) {
        void *more = reallocarray(carried->steps, carried->nsteps + count, sizeof(*carried->steps));
        if (!more)
            return -1;
        carried->steps = more;
    }
    void *steps = SLURM(slurm_list_iterator_create)(row->steps);
    for (const slurmdb_step_rec_t *record; (record = SLURM(slurm_list_next)(steps));) {
        struct run_step step = step_of(site, record);
        evidence_add(&carried->evidence, &step);
        run_figure_add(&carried->cpu_seconds, step.cpu_seconds);
        if (keep)
            carried->steps[carried->nsteps++] = step;
    }
    SLURM(slurm_list_iterator_destroy)(steps);
    return 0;
}

static void take_over(struct run *run, const struct carried *carried)
{
    run->steps = carried->steps;
    run->nsteps = carried->nsteps;
    run->energy_start = carried->start;
    run->allocated_node_seconds = carried->node_seconds;
    run->cpu_seconds = carried->cpu_seconds;
    run->cpu_seconds.value = (double)(uint64_t)(run->cpu_seconds.value + 0.5);
}

static int visit_row(struct site *site, const slurmdb_job_rec_t *row, struct sj_maybe restarts,
                     struct carried *carried, run_visit_fn visit, void *arg)
{
    struct run run = run_blank();
    char *ranges = NULL;

    identify(site, row, &run);
    describe(site, row, &run);
    run.restarts = restarts;
    if (!strncmp(run.array_tasks, "0x", 2))
        run.array_tasks = text(ranges = task_ranges(run.array_tasks));
    run.energy_start = run.start;
    carried->start = carried->start ? carried->start : run.start;
    carried->node_seconds += run.allocated_node_seconds;
    /* After a resize, some releases put it on the first row and some on the last. */
    struct sj_maybe joules = tres_figure(row->tres_alloc_str, TRES_ID_ENERGY);
    if (joules.value > carried->evidence.job_row_joules.value)
        carried->evidence.job_row_joules = joules;
    carried->evidence.most_nodes = (uint32_t)sj_max(carried->evidence.most_nodes, run.nodes);
    if (row->state & JOB_RESIZING)
        run.allocated_node_seconds = 0;
    else
        take_over(&run, carried);
    run_judge(&run, &carried->evidence);
    int result = visit(&run, arg);
    free(ranges);
    return result;
}

static bool follows(const slurmdb_job_rec_t *earlier, const slurmdb_job_rec_t *row)
{
    return earlier->uid == row->uid && row->submit <= row_time(earlier->end) + REQUEUE_SECONDS;
}

int rows_visit(struct site *site, slurmdb_job_rec_t *const *rows, size_t count, bool all,
               enum runs_detail detail, run_visit_fn visit, void *arg, struct sj_error *err)
{
    struct carried carried = {0};
    struct sj_maybe restarts = {.known = all};
    int result = 0;

    for (size_t i = 0; i < count && !result; i++) {
        bool same_job = i && follows(rows[i - 1], rows[i]);
        if (!same_job || !(rows[i - 1]->state & JOB_RESIZING)) {
            carried = (struct carried){.steps = carried.steps};
            restarts.value = same_job && all ? restarts.value + 1 : 0;
        }
        if (take_steps(site, rows[i], detail == RUNS_STEPS, &carried) < 0)
            result = sj_errprintf(err, "out of memory");
        else
            result = visit_row(site, rows[i], restarts, &carried, visit, arg);
    }
    free(carried.steps);
    return result;
}
