/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The site's other job completion plugin. */
#include "jobcomp/forward.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/options.h"
#include "base/units.h"
#include "slurm/jobcomp.h"

#define KIND "jobcomp/"

#if SLURM_JOBCOMP_HAS_EVENTS
static const char *names[] = {"jobcomp_p_set_location", "jobcomp_p_record_job_end",
                              "jobcomp_p_record_job_start"};
#else
static const char *names[] = {"jobcomp_p_set_location", "jobcomp_p_log_record"};
#endif

static struct {
    int (*set_location)(SLURM_JOBCOMP_LOCATION);
#if SLURM_JOBCOMP_HAS_EVENTS
    int (*end)(void *job, uint32_t event);
    int (*start)(void *job, uint32_t event);
#else
    int (*end)(void *job);
#endif
} other;
static void *plugin;
static char loaded[sizeof(KIND) + SJ_PATH_OPTION_SIZE];

static void unload(void)
{
    if (plugin)
        plugin_unload(plugin);
    plugin = NULL;
}

static void load(void)
{
    if (strcmp(loaded, KIND "sjoule") == 0)
        slurm_error("sjoule: JobCompForward names jobcomp/sjoule itself, and is ignored");
    else if (!(plugin = plugin_load_and_link(loaded, SJ_COUNT(names), names, (void **)&other)))
        slurm_error("sjoule: cannot load %s, which JobCompForward names; it gets no jobs", loaded);
}

void sj_forward_to(const char *type)
{
    char wanted[sizeof(loaded)];

    if (strncasecmp(type, KIND, strlen(KIND)) == 0)
        type += strlen(KIND);
    snprintf(wanted, sizeof(wanted), KIND "%s", type);
    for (char *at = wanted; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (strcmp(wanted, loaded) != 0)
        unload();
    memcpy(loaded, wanted, sizeof(loaded));
    if (!plugin && *type && strcmp(wanted, KIND "none") != 0)
        load();
    if (plugin && other.set_location(SLURM_JOBCOMP_PASS_LOCATION) != SLURM_SUCCESS) {
        slurm_error("sjoule: %s cannot use JobCompLoc; it gets no jobs", loaded);
        unload();
    }
}

#if SLURM_JOBCOMP_HAS_EVENTS
int sj_forward_start(void *job, uint32_t event)
{
    return plugin ? other.start(job, event) : SLURM_SUCCESS;
}

int sj_forward_end(void *job, uint32_t event)
{
    return plugin ? other.end(job, event) : SLURM_SUCCESS;
}
#else
int sj_forward_end(void *job, uint32_t event)
{
    (void)event;
    return plugin ? other.end(job) : SLURM_SUCCESS;
}
#endif
