/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The completion log for sacct -c. */
#include "recorder/recorder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "recorder/audit.h"
#include "recorder/protocol.h"
#include "sjoule/command.h"
#include "sjoule/runs/log.h"

static uint32_t number(struct sj_maybe figure)
{
    return figure.known ? (uint32_t)figure.value : RECORDER_ABSENT;
}

static int print(const struct run *run, void *arg)
{
    const char *texts[TEXTS] = {
        [TEXT_CLUSTER] = run->cluster, [TEXT_NAME] = run->name,
        [TEXT_USER] = run->user,       [TEXT_GROUP] = run->group,
        [TEXT_ACCOUNT] = run->account, [TEXT_PARTITION] = run->partition,
        [TEXT_QOS] = run->qos,         [TEXT_RESERVATION] = run->reservation,
        [TEXT_WCKEY] = run->wckey,     [TEXT_WORK_DIR] = run->work_dir,
        [TEXT_STATE] = run->state,     [TEXT_NODE_LIST] = run->node_list,
    };
    struct recorder_entry entry = {
        .submit = run->submit,
        .eligible = run->eligible,
        .start = run->start,
        .end = run->end,
        .job_id = run->job_id,
        .array_job_id = number(run->array_job_id),
        .array_task_id = number(run->array_task_id),
        .het_job_id = number(run->het_job_id),
        .het_job_offset = number(run->het_job_offset),
        .uid = run->uid,
        .gid = run->gid,
        .nodes = run->nodes,
        .cpus = run->cpus,
        .elapsed_seconds = run->elapsed_seconds,
        .time_limit_minutes = number(run->time_limit_minutes),
        .exit_code = run->exit_code,
        .signal = run->signal,
        .derived_exit_code = run->derived_exit_code,
        .derived_signal = run->derived_signal,
    };

    (void)arg;
    for (int i = 0; i < TEXTS; i++)
        entry.text_bytes += (uint32_t)strlen(texts[i]) + 1;
    fwrite(&entry, sizeof(entry), 1, stdout);
    for (int i = 0; i < TEXTS; i++)
        fwrite(texts[i], strlen(texts[i]) + 1, 1, stdout);
    return 0;
}

static int print_files(char **paths, int count, time_t since)
{
    /* A run that ends at the start of a range does not overlap it, but sacct shows it. */
    struct run_log_query query = {
        .paths = (const char **)paths, .npaths = (size_t)count, .start = since ? since - 1 : 0};
    struct sj_error err;

    if (count && run_log_read(&query, print, NULL, NULL, &err) < 0)
        return complain("%s", err.text);
    return fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int recorder_list(const char *log, time_t since)
{
    glob_t files;

    if (access(log, R_OK) < 0 && errno == EACCES)
        return complain("cannot read %s: %m; without -c, sacct shows your jobs", log);
    int count = audit_files(log, 0, &files);
    globfree(&files);
    if (!count)
        return complain("%s does not exist; slurmctld writes it on its own host", log);
    count = audit_files(log, since, &files);
    int status = count < 0 ? complain("out of memory") : print_files(files.gl_pathv, count, since);
    globfree(&files);
    return status;
}
