/* SPDX-License-Identifier: GPL-2.0-or-later */
/* acct_gather_energy/sjoule: Slurm's entry points. */
#include "acct_gather_energy/step.h"
#include "numa/job/courier.h"
#include "record/record.h"
#include "slurm/host.h"
#include "slurm/private.h"

SJ_EXPORT const char plugin_name[] = "AcctGatherEnergy sjoule plugin";
SJ_EXPORT const char plugin_type[] = "acct_gather_energy/sjoule";
SJ_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static enum sj_host host;
static struct sj_resident *resident;
static struct sj_courier *courier;
static struct sj_options options; /* in slurmctld, only to show them */

static void start_meter(void)
{
    static bool warned; /* a reconfigure calls init() again */
    struct sj_host_node node;
    struct sj_error err;

    if (!(slurm_conf.prolog_flags & PROLOG_FLAG_CONTAIN) && !warned) {
        warned = true;
        sj_host_log(SJ_LOG_ERROR, "a job's energy will lack its batch script and its idle time, "
                                  "since Slurm then adds up srun steps only; set "
                                  "PrologFlags=Contain in slurm.conf");
    }
    if (sj_host_node(&node, &err) < 0)
        slurm_error("sjoule: no joules are reported: %s", err.text);
    else if (!(resident = sj_resident_start(&node.places, sj_host_log)))
        slurm_error("sjoule: no joules are reported: cannot start a thread: %m");
    else if (!(courier = sj_courier_start(&node.places, sj_host_log)))
        slurm_error("sjoule: no profiles are kept: cannot start a thread: %m");
}

/* Never fails: that would stop the daemon. */
SJ_EXPORT int init(void)
{
    char path[512];

    host = sj_host_kind();
    if (host == SJ_HOST_SLURMD && !resident) {
        start_meter();
    } else if (host == SJ_HOST_SLURMCTLD) {
        sj_host_conf_path(path, sizeof(path));
        sj_options_load(&options, path, sj_host_log);
    }
    return SLURM_SUCCESS;
}

SJ_EXPORT void fini(void)
{
    sj_resident_stop(resident);
    resident = NULL;
    sj_courier_stop(courier);
    courier = NULL;
    sj_step_end();
}

/* Slurm has no way to say "not measured" for joules that it does not also add up as a number, so
 * an unmetered step leaves them at 0, as with no energy plugin. Watts of a node can be absent. */
static void report_energy(acct_gather_energy_t *energy, bool settled)
{
    struct sj_usage usage = resident ? sj_resident_usage(resident, settled) : sj_step_poll();
    struct sj_record record = sj_record_of(&usage);

    if (host == SJ_HOST_SLURMSTEPD) {
        sj_step_add_numa(&record);
        sj_record_leave(&record);
    }
    energy->consumed_energy = record.joules;
    energy->ave_watts = record.mean_watts;
    energy->current_watts = record.has_watts || host == SJ_HOST_SLURMSTEPD ? record.watts : NO_VAL;
    energy->poll_time = time(NULL);
}

SJ_EXPORT int acct_gather_energy_p_get_data(enum acct_energy_type type, void *data)
{
    switch (type) {
    case ENERGY_DATA_JOULES_TASK:
    case ENERGY_DATA_STRUCT:
        report_energy(data, true);
        return SLURM_SUCCESS;
    case ENERGY_DATA_NODE_ENERGY:
    case ENERGY_DATA_NODE_ENERGY_UP:
        report_energy(data, false);
        return SLURM_SUCCESS;
    case ENERGY_DATA_LAST_POLL:
        *(time_t *)data = time(NULL);
        return SLURM_SUCCESS;
    case ENERGY_DATA_SENSOR_CNT:
        *(uint16_t *)data = 1; /* with none, slurmd would leave the request unanswered */
        return SLURM_SUCCESS;
    default:
        return SLURM_ERROR;
    }
}

SJ_EXPORT int acct_gather_energy_p_set_data(enum acct_energy_type type, void *data)
{
    if (host == SJ_HOST_SLURMSTEPD && type == ENERGY_DATA_STEP_PTR)
        sj_step_begin(data);
    else if (host == SJ_HOST_SLURMSTEPD && type == ENERGY_DATA_PROFILE)
        sj_step_profile();
    return SLURM_SUCCESS;
}

/* The meter keeps its own time. */
SJ_EXPORT int acct_gather_energy_p_update_node_energy(void)
{
    return SLURM_SUCCESS;
}

/* Options stay out of acct_gather.conf, where a leftover key would stop the daemons. */
SJ_EXPORT void acct_gather_energy_p_conf_options(void *table, const int *count)
{
    (void)table;
    (void)count;
}

SJ_EXPORT void acct_gather_energy_p_conf_set(int context, void *table)
{
    (void)context;
    (void)table;
}

SJ_EXPORT void acct_gather_energy_p_conf_values(void **list)
{
    if (host == SJ_HOST_SLURMCTLD)
        sj_host_show_options(*list, &options);
}
