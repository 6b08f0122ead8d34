/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job completion plugin that times jobcomp/sjoule's hook inside slurmctld, on real jobs. */
#include "base/units.h"
#include "slurm/jobcomp.h"

SJ_EXPORT const char plugin_name[] = "Stopwatch for jobcomp/sjoule";
SJ_EXPORT const char plugin_type[] = "jobcomp/timed";
SJ_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static const char *names[] = {"jobcomp_p_set_location", SLURM_JOBCOMP_HAS_EVENTS
                                                            ? "jobcomp_p_record_job_end"
                                                            : "jobcomp_p_log_record"};
static struct {
    int (*set_location)(SLURM_JOBCOMP_LOCATION);
#if SLURM_JOBCOMP_HAS_EVENTS
    int (*end)(void *job, uint32_t event);
#else
    int (*end)(void *job);
#endif
} timed;

SJ_EXPORT int jobcomp_p_set_location(SLURM_JOBCOMP_LOCATION)
{
    if (!timed.end &&
        !plugin_load_and_link("jobcomp/sjoule", SJ_COUNT(names), names, (void **)&timed))
        return SLURM_ERROR;
    return timed.set_location(SLURM_JOBCOMP_PASS_LOCATION);
}

static int report(int rc, uint64_t began_ns)
{
    slurm_info("hook took %llu ns", (unsigned long long)(sj_now_ns() - began_ns));
    return rc;
}

#if SLURM_JOBCOMP_HAS_EVENTS
SJ_EXPORT int jobcomp_p_record_job_start(void *job, uint32_t event)
{
    (void)job, (void)event;
    return SLURM_SUCCESS;
}

SJ_EXPORT int jobcomp_p_record_job_end(void *job, uint32_t event)
{
    uint64_t began_ns = sj_now_ns();

    return report(timed.end(job, event), began_ns);
}
#else
SJ_EXPORT int jobcomp_p_log_record(void *job)
{
    uint64_t began_ns = sj_now_ns();

    return report(timed.end(job), began_ns);
}
#endif

SJ_EXPORT void *jobcomp_p_get_jobs(void *filter)
{
    (void)filter;
    return NULL;
}
