/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What jobcomp/sjoule and sjoule-recorder agree on. A running slurmctld starts the recorder of a
 * later version after an upgrade, so none of this may change its meaning. */
#ifndef SJOULE_RECORDER_PROTOCOL_H
#define SJOULE_RECORDER_PROTOCOL_H

#include <stdint.h>

/* sjoule-recorder record SLURM_CONF FOLDER LOG [comment]
 *
 * It detaches, and runs until its standard input ends. Each line that it prints is for
 * slurmctld's log, and is an error unless it starts with RECORDER_INFO. */
#define RECORDER_RECORD "record"
#define RECORDER_COMMENT "comment"
#define RECORDER_INFO "info: "

/* In StateSaveLocation. The number is the version of every file inside. */
#define RECORDER_FOLDER "sjoule_jobcomp.1"

/* The plugin appends notes to this file in the folder, and the recorder empties it, each under
 * flock(). A note that is cut short counts for nothing, and is written over. */
#define RECORDER_NOTES "notes"

/* A run of this job has ended. */
struct recorder_note {
    uint32_t job_id, zero;
    int64_t time;
};

/* sjoule-recorder list LOG SINCE
 *
 * For each run that ended at that time or later, and maybe others, it prints an entry and then its
 * texts in the order below, each ending in NUL. */
#define RECORDER_LIST "list"

enum recorder_text {
    TEXT_CLUSTER,
    TEXT_NAME,
    TEXT_USER,
    TEXT_GROUP,
    TEXT_ACCOUNT,
    TEXT_PARTITION,
    TEXT_QOS,
    TEXT_RESERVATION,
    TEXT_WCKEY,
    TEXT_WORK_DIR,
    TEXT_STATE,
    TEXT_NODE_LIST,
    TEXTS
};

#define RECORDER_ABSENT UINT32_MAX

struct recorder_entry {
    int64_t submit, eligible, start, end;
    uint32_t job_id, array_job_id, array_task_id, het_job_id, het_job_offset;
    uint32_t uid, gid, nodes, cpus, elapsed_seconds, time_limit_minutes;
    uint32_t exit_code, signal, derived_exit_code, derived_signal;
    uint32_t text_bytes;
};

#endif
