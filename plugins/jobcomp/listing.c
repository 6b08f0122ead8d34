/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The completion log as sacct -c wants it. The recorder reads the files, so that the plugin brings
 * no JSON or compression library into slurmctld. */
#include "jobcomp/listing.h"

#include <stdlib.h>
#include <string.h>

#include "base/root.h"
#include "jobcomp/filter.h"
#include "jobcomp/spawn.h"
#include "slurm/jobcomp.h"

/* sacct parses the text again; this form has no time zone to get wrong. */
static char *time_text(int64_t time)
{
    return time ? slurm_xstrdup_printf("uts%lld", (long long)time) : slurm_xstrdup("");
}

/* A job gets its partition's limit when it starts. */
static char *limit_text(const struct recorder_entry *run)
{
    char text[32] = "";

    if (run->time_limit_minutes != RECORDER_ABSENT)
        mins2time_str(run->time_limit_minutes, text, sizeof(text));
    else if (run->start)
        mins2time_str(INFINITE, text, sizeof(text));
    return slurm_xstrdup(text);
}

static struct slurm_jobcomp_record *record_of(const struct sj_listed *run)
{
    const struct recorder_entry *entry = &run->entry;
    struct slurm_jobcomp_record *record =
        slurm_xcalloc(1, sizeof(*record), true, false, __FILE__, __LINE__, __func__);

    *record = (struct slurm_jobcomp_record){
        .jobid = entry->job_id,
        .uid = entry->uid,
        .gid = entry->gid,
        .node_cnt = entry->nodes,
        .proc_cnt = entry->cpus,
        .elapsed_time = entry->elapsed_seconds,
        .submit_time = time_text(entry->submit),
        .eligible_time = time_text(entry->eligible),
        .start_time = time_text(entry->start),
        .end_time = time_text(entry->end),
        .timelimit = limit_text(entry),
        .exit_code = slurm_xstrdup_printf("%u:%u", entry->exit_code, entry->signal),
        .derived_ec =
            slurm_xstrdup_printf("%u:%u", entry->derived_exit_code, entry->derived_signal),
        .cluster = slurm_xstrdup(run->texts[TEXT_CLUSTER]),
        .jobname = slurm_xstrdup(run->texts[TEXT_NAME]),
        .uid_name = slurm_xstrdup(run->texts[TEXT_USER]),
        .gid_name = slurm_xstrdup(run->texts[TEXT_GROUP]),
        .account = slurm_xstrdup(run->texts[TEXT_ACCOUNT]),
        .partition = slurm_xstrdup(run->texts[TEXT_PARTITION]),
        .qos_name = slurm_xstrdup(run->texts[TEXT_QOS]),
        .resv_name = slurm_xstrdup(run->texts[TEXT_RESERVATION]),
        .wckey = slurm_xstrdup(run->texts[TEXT_WCKEY]),
        .work_dir = slurm_xstrdup(run->texts[TEXT_WORK_DIR]),
        .state = slurm_xstrdup(run->texts[TEXT_STATE]),
        .nodelist = slurm_xstrdup(run->texts[TEXT_NODE_LIST]),
    };
    return record;
}

static int by_job_and_end(void *left, void *right)
{
    const struct slurm_jobcomp_record *a = *(void **)left, *b = *(void **)right;

    if (a->jobid != b->jobid)
        return a->jobid < b->jobid ? -1 : 1;
    int order = strcmp(a->end_time, b->end_time);
    return order ? order : strcmp(a->submit_time, b->submit_time);
}

/* Return the block that the run's texts point into, for free(). */
static char *read_run(FILE *stream, struct sj_listed *run)
{
    if (fread(&run->entry, sizeof(run->entry), 1, stream) != 1)
        return NULL;
    /* With spare NULs, the texts cannot lead outside. */
    char *block = calloc(1, (size_t)run->entry.text_bytes + TEXTS), *at = block;
    if (!block || fread(block, run->entry.text_bytes, 1, stream) != 1) {
        free(block);
        return NULL;
    }
    for (int i = 0; i < TEXTS; i++, at += strlen(at) + 1)
        run->texts[i] = at;
    return block;
}

static void *read_runs(int fd, const slurmdb_job_cond_t *filter, struct sj_window window)
{
    FILE *stream = fdopen(fd, "r");
    struct sj_listed run;

    if (!stream) {
        sj_close(fd);
        return NULL;
    }
    void *list = slurm_list_create(jobcomp_destroy_job);
    for (char *block; (block = read_run(stream, &run)); free(block))
        if (sj_filter_admits(filter, window, &run))
            slurm_list_append(list, record_of(&run));
    fclose(stream);
    slurm_list_sort(list, by_job_and_end);
    return list;
}

void *sj_listing(const char *log, const slurmdb_job_cond_t *filter)
{
    struct sj_window window = sj_filter_window(filter);
    char since[24];
    const char *arguments[] = {NULL, RECORDER_LIST, log, since, NULL};
    struct sj_error err;
    pid_t pid;

    snprintf(since, sizeof(since), "%lld", (long long)window.start);
    int fd = sj_recorder_spawn(arguments, &pid, &err);
    if (fd < 0) {
        slurm_error("sjoule: %s", err.text);
        return NULL;
    }
    void *list = read_runs(fd, filter, window);
    if (sj_recorder_reap(pid) || !list)
        return list;
    slurm_list_destroy(list);
    return NULL;
}
