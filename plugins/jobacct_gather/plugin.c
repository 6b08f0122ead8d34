/* SPDX-License-Identifier: GPL-2.0-or-later */
/* jobacct_gather/sjoule_cgroup and sjoule_linux: Slurm's own plugin, and our TRES. */
#include <string.h>

#include "jobacct_gather/carrier.h"
#include "slurm/host.h"
#include "slurm/private.h"

/* The build makes one plugin for "cgroup" and one for "linux". Slurm looks for those words in the
 * type's name. */
#ifndef WRAPPED
#define WRAPPED "cgroup"
#endif
SJ_EXPORT const char plugin_name[] = "Job accounting gather " WRAPPED " plugin, with sjoule's TRES";
SJ_EXPORT const char plugin_type[] = "jobacct_gather/sjoule_" WRAPPED;
SJ_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static const char *names[] = {"jobacct_gather_p_poll_data", "jobacct_gather_p_endpoll",
                              "jobacct_gather_p_add_task", "jobacct_gather_p_stat_job"};

static struct {
    void (*poll_data)(void *task_list, uint64_t container, bool profile);
    int (*endpoll)(void);
    int (*add_task)(pid_t pid, void *id);
    void (*stat_job)(void *usage); /* from 26.05 */
} stock;
static void *stock_plugin;

SJ_EXPORT int init(void)
{
    const char *energy = slurm_conf.acct_gather_energy_type;

    if (sj_host_kind() == SJ_HOST_SLURMD && !(energy && strstr(energy, "sjoule")))
        slurm_error("sjoule: %s has no joules to report; set "
                    "AcctGatherEnergyType=acct_gather_energy/sjoule in slurm.conf",
                    plugin_type);
    stock_plugin = plugin_load_and_link("jobacct_gather/" WRAPPED, SJ_SLURM_AT_LEAST(26, 5) ? 4 : 3,
                                        names, (void **)&stock);
    if (stock_plugin)
        return SLURM_SUCCESS;
    slurm_error("sjoule: cannot load Slurm's jobacct_gather/" WRAPPED " plugin");
    return SLURM_ERROR;
}

SJ_EXPORT void fini(void)
{
    if (stock_plugin)
        plugin_unload(stock_plugin);
    stock_plugin = NULL;
}

/* The stock poll asks the energy plugin, so the record is that of this very poll. */
SJ_EXPORT void jobacct_gather_p_poll_data(void *task_list, uint64_t container, bool profile)
{
    sj_record_expect(task_list ? slurm_list_count(task_list) : 0);
    stock.poll_data(task_list, container, profile);
    if (task_list && sj_record_last())
        sj_carrier_load(task_list, sj_record_last());
}

SJ_EXPORT int jobacct_gather_p_endpoll(void)
{
    return stock.endpoll();
}

SJ_EXPORT int jobacct_gather_p_add_task(pid_t pid, void *id)
{
    sj_carrier_expect(pid);
    return stock.add_task(pid, id);
}

SJ_EXPORT void jobacct_gather_p_stat_job(void *usage)
{
    if (stock.stat_job)
        stock.stat_job(usage);
}
