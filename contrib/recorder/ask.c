/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recorder asks of slurmctld and slurmdbd. */
#include "recorder/ask.h"

#include <errno.h>
#include <slurm/slurmdb.h>
#include <stdio.h>

#include "sjoule/libslurm.h"
#include "sjoule/runs/query.h"

/* Exported, but in no installed header. */
void slurm_free_stats_response_msg(stats_info_response_msg_t *message);

bool ask_all_delivered(void)
{
    stats_info_request_msg_t request = {.command_id = STAT_COMMAND_GET};
    stats_info_response_msg_t *statistics = NULL;

    if (SLURM(slurm_get_statistics)(&statistics, &request) != SLURM_SUCCESS || !statistics)
        return false;
    bool delivered = !statistics->dbd_agent_queue_size;
    SLURM(slurm_free_stats_response_msg)(statistics);
    return delivered;
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
#define JOB(id) ((slurm_step_id_t){.job_id = (id), .step_het_comp = NO_VAL, .step_id = NO_VAL})
#define ID_OF(job) ((job)->step_id.job_id)
#else
#define JOB(id) (id)
#define ID_OF(job) ((job)->job_id)
#endif

enum phase ask_phase(uint32_t job_id)
{
    job_info_msg_t *jobs = NULL;
    enum phase phase = PHASE_OVER;

    if (SLURM(slurm_load_job)(&jobs, JOB(job_id), SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS || !jobs)
        return errno == ESLURM_INVALID_JOB_ID ? PHASE_OVER : PHASE_NO_ANSWER;
    for (const job_info_t *job = jobs->job_array; job < jobs->job_array + jobs->record_count;
         job++) {
        if (ID_OF(job) != job_id)
            continue;
        if (job->job_state & JOB_COMPLETING)
            phase = PHASE_COMPLETING;
        else if ((job->job_state & JOB_STATE_BASE) <= JOB_SUSPENDED)
            phase = PHASE_LIVE;
    }
    SLURM(slurm_free_job_info_msg)(jobs);
    return phase;
}

static void *list_of(const void *item)
{
    void *list = SLURM(slurm_list_create)(NULL);

    SLURM(slurm_list_append)(list, (void *)item);
    return list;
}

static slurmdb_job_cond_t ended_between(time_t first, time_t last)
{
    slurmdb_job_cond_t condition = query_blank();

    condition.cluster_list = list_of(runs_local_cluster());
    condition.state_list = query_ended_states();
    condition.flags |= JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_DEFAULT_USAGE;
    condition.flags |= JOBCOND_FLAG_NO_WHOLE_HETJOB;
    condition.usage_start = first;
    condition.usage_end = last;
    return condition;
}

static void release(slurmdb_job_cond_t *condition)
{
    SLURM(slurm_list_destroy)(condition->cluster_list);
    SLURM(slurm_list_destroy)(condition->state_list);
    if (condition->step_list)
        SLURM(slurm_list_destroy)(condition->step_list);
}

int ask_ended(struct runs_db *db, time_t first, time_t last, ended_fn visit, void *arg,
              struct sj_error *err)
{
    slurmdb_job_cond_t condition = ended_between(first, last);
    void *rows = SLURM(slurmdb_jobs_get)(runs_db_connection(db), &condition);
    int rc = rows ? 0 : sj_errprintf(err, "slurmdbd fails: %s", SLURM(slurm_strerror)(errno));

    release(&condition);
    if (!rows)
        return rc;
    void *cursor = SLURM(slurm_list_iterator_create)(rows);
    for (const slurmdb_job_rec_t *row; !rc && (row = SLURM(slurm_list_next)(cursor));)
        rc = visit(row->jobid, row->submit, arg, err);
    SLURM(slurm_list_iterator_destroy)(cursor);
    SLURM(slurm_list_destroy)(rows);
    return rc;
}

static void add_figure(FILE *text, const char *name, int decimals, struct sj_maybe figure)
{
    if (figure.known)
        fprintf(text, " %s=%.*f", name, decimals, figure.value);
}

/* Numbers and our own words only: slurmdbd pastes it into SQL unescaped. */
static void summarise(const struct run *run, FILE *text)
{
    fputs("sjoule:", text);
    add_figure(text, "joules", 0, run->usage.joules);
    for (int tres = 0; tres <= SJ_TRES_ESTIMATED; tres++)
        add_figure(text, sj_tres_name(tres), 0, run->usage.tres[tres]);
    add_figure(text, "average_watts", 0, run->average_watts);
    add_figure(text, "numa_score", 2, run_numa_score(&run->usage));
    fprintf(text, " coverage=%s", run_coverage_name(run->coverage));
}

int ask_comment(struct runs_db *db, const struct run *run, struct sj_error *err)
{
    /* An array's own id would select all of its tasks. */
    bool task = run->array_task_id.known;
    slurm_selected_step_t job = {
        .array_task_id = task ? (uint32_t)run->array_task_id.value : NO_VAL,
        .het_job_offset = NO_VAL,
        .step_id = {.job_id = task ? (uint32_t)run->array_job_id.value : run->job_id,
                    .step_het_comp = NO_VAL,
                    .step_id = NO_VAL},
    };
    char summary[512] = "";
    slurmdb_job_rec_t change = {.derived_ec = NO_VAL, .system_comment = summary};

    if (!run->usage.joules.known || *run->system_comment)
        return 0;
    FILE *text = fmemopen(summary, sizeof(summary) - 1, "w");
    if (!text)
        return sj_errprintf(err, "out of memory");
    summarise(run, text);
    fclose(text);

    slurmdb_job_cond_t condition = ended_between(run->end, run->end);
    condition.step_list = list_of(&job);
    void *changed = SLURM(slurmdb_job_modify)(runs_db_connection(db), &condition, &change);
    bool done = changed && SLURM(slurmdb_connection_commit)(runs_db_connection(db), true) == 0;
    if (!done)
        sj_errprintf(err, "cannot set the SystemComment of job %u: %s", run->job_id,
                     SLURM(slurm_strerror)(errno));
    if (changed)
        SLURM(slurm_list_destroy)(changed);
    release(&condition);
    return done ? 0 : -1;
}
