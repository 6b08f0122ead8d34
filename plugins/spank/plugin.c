/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SPANK plugin: --numa-sampling for srun, sbatch and salloc. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "numa/job/wish.h"
#include "slurm/private.h"

/* Slurm puts SPANK_ before it in the prolog's environment. */
#define VARIABLE "SJOULE_NUMA_SAMPLING"
/* Where Slurm hands the option on to the sruns inside a job. */
#define INHERITED "SLURM_SPANK__SLURM_SPANK_OPTION_sjoule_numa_sampling"

SJ_EXPORT const char plugin_name[] = "sjoule";
SJ_EXPORT const char plugin_type[] = "spank";
SJ_EXPORT const unsigned int plugin_version = SLURM_VERSION_NUMBER;
SJ_EXPORT const unsigned int spank_plugin_version = 1;

/* SPANK passes its callbacks no context. */
static char given[16], inherited[16];

static int take_option(int number, const char *text, int remote)
{
    struct sj_wish wish;
    struct sj_error err;

    (void)number;
    if (sj_wish_parse(&wish, text ? text : "", &err) < 0) {
        if (remote)
            return 0;
        slurm_error("%s", err.text);
        return -1;
    }
    snprintf(given, sizeof(given), "%s", text);
    return 0;
}

static void leave_note(spank_t spank, const char *text)
{
    const char *node = getenv("SLURMD_NODENAME");
    struct sj_error err;
    uint32_t job_id;

    if (!node || spank_get_item(spank, S_JOB_ID, &job_id))
        return;
    struct sj_places places = sj_places_of_node(node, NULL);
    /* Not as an error, which would go to the job's output too. */
    if (sj_wish_leave(&places, job_id, text, &err) < 0)
        slurm_info("sjoule: job %u is sampled as the site has set: %s", job_id, err.text);
}

/* No hook fails: that would fail the job, or drain the node. */
SJ_EXPORT int slurm_spank_init(spank_t spank, int argc, char *argv[])
{
    static struct spank_option option = {
        .name = SJ_WISH_OPTION,
        .arginfo = SJ_WISH_VALUES,
        .usage = "sample the job's memory accesses, or leave the PMU to its own profiler",
        .has_arg = 1,
        .cb = take_option,
    };
    const char *text = getenv(INHERITED);

    (void)argc, (void)argv;
    snprintf(inherited, sizeof(inherited), "%s", text ? text : "");
    spank_option_register(spank, &option);
    return 0;
}

SJ_EXPORT int slurm_spank_init_post_opt(spank_t spank, int argc, char *argv[])
{
    (void)argc, (void)argv;
    /* With RunInJob, Slurm calls no SPANK prolog. The steps have the option too. */
    if (*given && spank_remote(spank) && slurm_conf.prolog_flags & SJ_PROLOG_IN_JOB)
        leave_note(spank, given);
    if (!*given || spank_remote(spank))
        return 0;
    spank_job_control_setenv(spank, VARIABLE, given, 1);
    if (spank_context() == S_CTX_LOCAL && getenv("SLURM_JOB_ID") &&
        strcasecmp(given, inherited) != 0)
        slurm_info("--" SJ_WISH_OPTION " is for a whole job and has no effect on a step; give it "
                   "to sbatch or salloc");
    return 0;
}

/* Runs as root on each of the job's nodes, before its extern step. */
SJ_EXPORT int slurm_spank_job_prolog(spank_t spank, int argc, char *argv[])
{
    (void)argc, (void)argv;
    leave_note(spank, getenv("SPANK_" VARIABLE));
    return 0;
}
