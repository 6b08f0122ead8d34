/* SPDX-License-Identifier: GPL-2.0-or-later */
/* jobcomp/sjoule: Slurm's entry points. Slurm serialises the calls. */
#include <stdlib.h>
#include <string.h>

#include "jobcomp/forward.h"
#include "jobcomp/listing.h"
#include "jobcomp/relay.h"
#include "recorder/protocol.h"
#include "slurm/host.h"
#include "slurm/jobcomp.h"

SJ_EXPORT const char plugin_name[] = "Job completion plugin with each job's final energy";
SJ_EXPORT const char plugin_type[] = "jobcomp/sjoule";
SJ_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static struct sj_relay *relay;
static struct sj_relay_settings in_use;

static void load_options(struct sj_options *options)
{
    char path[PATH_MAX];

    sj_host_conf_path(path, sizeof(path));
    sj_options_load(options, path, NULL); /* the energy plugin reports bad lines */
}

/* JobCompLoc belongs to the other plugin if there is one, and may be its script. Returns false if
 * the site has named no file. */
static bool locate_log(const struct sj_options *options, char path[PATH_MAX])
{
    const char *named = *options->jobcomp_log || *options->jobcomp_forward
                            ? options->jobcomp_log
                            : slurm_conf.job_comp_loc;
    bool usable = named && *named == '/';

    if (usable)
        snprintf(path, PATH_MAX, "%s", named);
    else
        snprintf(path, PATH_MAX, "%s/sjoule.jsonl", slurm_conf.state_save_location);
    return usable;
}

static void stop_recording(void)
{
    sj_relay_destroy(relay);
    relay = NULL;
}

static bool has_slurmdbd(void)
{
    const char *type = slurm_conf.accounting_storage_type;

    return type && strstr(type, "slurmdbd");
}

static void start_recording(const struct sj_options *options)
{
    struct sj_relay_settings wanted = {.comment = options->system_comment};
    bool named = locate_log(options, wanted.log);

    snprintf(wanted.slurm_conf, PATH_MAX, "%s", slurm_conf.slurm_conf);
    snprintf(wanted.folder, PATH_MAX, "%s/" RECORDER_FOLDER, slurm_conf.state_save_location);
    if (relay && memcmp(&wanted, &in_use, sizeof(wanted)) == 0)
        return;
    stop_recording();
    if (!has_slurmdbd()) {
        slurm_error("sjoule: jobcomp/sjoule writes no records without slurmdbd, which has each "
                    "job's final energy; set AccountingStorageType=accounting_storage/slurmdbd");
        return;
    }
    if (!named)
        slurm_error("sjoule: completion records go to %s; set %s to the full path of a file",
                    wanted.log,
                    *options->jobcomp_forward ? "JobCompLog in sjoule.conf" : "JobCompLoc");
    in_use = wanted;
    if (!(relay = sj_relay_create(&wanted, sj_host_log)))
        slurm_error("sjoule: cannot start the thread for completion records: %m");
}

/* Only the controller in charge gets here: at its start, and again on reconfigure and SIGUSR2. An
 * error would stop it. */
SJ_EXPORT int jobcomp_p_set_location(SLURM_JOBCOMP_LOCATION)
{
    struct sj_options options;

    if (sj_host_kind() != SJ_HOST_SLURMCTLD || sj_slurm_only_tests_config())
        return SLURM_SUCCESS;
    load_options(&options);
    start_recording(&options);
    sj_forward_to(options.jobcomp_forward);
    return SLURM_SUCCESS;
}

/* Also when a backup controller hands control back. */
SJ_EXPORT void fini(void)
{
    sj_forward_to("");
    stop_recording();
}

/* Under slurmctld's job lock, and before the job's energy exists. */
static int job_ended(void *job, uint32_t event)
{
    uint32_t id = relay ? sj_slurm_job_id(job) : 0;

    if (id)
        sj_relay_note(relay, id);
    return sj_forward_end(job, event);
}

#if SLURM_JOBCOMP_HAS_EVENTS
SJ_EXPORT int jobcomp_p_record_job_start(void *job, uint32_t event)
{
    return sj_forward_start(job, event);
}

SJ_EXPORT int jobcomp_p_record_job_end(void *job, uint32_t event)
{
    return job_ended(job, event);
}
#else
SJ_EXPORT int jobcomp_p_log_record(void *job)
{
    return job_ended(job, 0);
}
#endif

/* In sacct -c, which takes NULL for "no jobs" and would end with success. */
SJ_EXPORT void *jobcomp_p_get_jobs(slurmdb_job_cond_t *filter)
{
    struct sj_options options;
    char log[PATH_MAX];

    load_options(&options);
    locate_log(&options, log);
    void *list = sj_listing(log, filter);
    if (!list && sj_host_kind() == SJ_HOST_OTHER)
        exit(EXIT_FAILURE);
    return list;
}
