/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's private side of job completion plugins. */
#ifndef SJOULE_SLURM_JOBCOMP_H
#define SJOULE_SLURM_JOBCOMP_H

#include <stdarg.h>

#include "slurm/private.h"

/* From 25.05 a plugin hears of starts too, and log_record() has become record_job_end(). */
#define SLURM_JOBCOMP_HAS_EVENTS SJ_SLURM_AT_LEAST(25, 5)

/* Later releases pass nothing to set_location(). */
#if SJ_SLURM_AT_LEAST(23, 2)
#define SLURM_JOBCOMP_LOCATION void
#define SLURM_JOBCOMP_PASS_LOCATION
#else
#define SLURM_JOBCOMP_LOCATION char *location __attribute__((unused))
#define SLURM_JOBCOMP_PASS_LOCATION slurm_conf.job_comp_loc
#endif

/* src/interfaces/jobcomp.h: jobcomp_job_rec_t. */
struct slurm_jobcomp_record {
    uint32_t jobid;
#if SJ_SLURM_AT_LEAST(26, 5)
    char *sluid, *original_sluid;
#endif
    char *partition, *start_time, *end_time;
    time_t elapsed_time;
    uint32_t uid;
    char *uid_name;
    uint32_t gid;
    char *gid_name;
    uint32_t node_cnt, proc_cnt;
    char *nodelist, *jobname, *state, *timelimit, *blockid, *connection, *reboot, *rotate;
    uint32_t max_procs;
    char *geo, *bg_start_point, *work_dir, *resv_name, *tres_fmt_req_str, *account, *qos_name;
    char *wckey, *cluster, *submit_time, *eligible_time, *derived_ec, *exit_code;
};

#pragma GCC visibility push(default)

void jobcomp_destroy_job(void *record);

/* src/common/log.h, xstring.h, parse_time.h, slurm_protocol_defs.h */
char *vxstrfmt(const char *format, va_list arguments);
char *slurm_xstrdup_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
void mins2time_str(uint32_t minutes, char *text, int size);
char *job_state_string(uint32_t state);

#pragma GCC visibility pop

/* The raw id of a job_record_t, whose layout changes even within a release. 0 if Slurm gives
 * none. */
uint32_t sj_slurm_job_id(const void *job);

/* Up to 23.02, `slurmctld -t` loads plugins and only checks the configuration. */
bool sj_slurm_only_tests_config(void);

#endif
