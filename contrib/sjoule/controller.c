/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What slurmctld knows of its nodes' energy. */
#include "sjoule/controller.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "base/units.h"
#include "sjoule/libslurm.h"

/* The public way to ask is a second request. This variable is private, so it may be missing. */
static bool is_unpolled(void)
{
    const slurm_conf_t *conf = dlsym(RTLD_DEFAULT, "slurm_conf");

    return conf && conf->acct_gather_node_freq == 0;
}

/* The controller keeps a node's last figures for ever, and has zeros before its first. */
static const char *why_absent(const node_info_t *node)
{
    uint32_t base = node->node_state & NODE_STATE_BASE;

    if (node->node_state & (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN))
        return "powered down";
    if (node->node_state & NODE_STATE_POWERING_UP)
        return "powering up";
    if (node->node_state & NODE_STATE_NO_RESPOND)
        return "not responding";
    if (base == NODE_STATE_DOWN)
        return "down";
    if (base == NODE_STATE_UNKNOWN || base == NODE_STATE_FUTURE)
        return "not registered";
    if (!node->energy || node->energy->current_watts >= NO_VAL)
        return "not measured";
    if (!node->energy->current_watts && !node->energy->consumed_energy)
        return "no energy reported";
    return "";
}

static struct cluster_node describe(const node_info_t *info, time_t now)
{
    struct cluster_node node = {.name = info->name, .reason = why_absent(info)};
    const acct_gather_energy_t *energy = info->energy;

    if (*node.reason)
        return node;
    node.watts = sj_known(energy->current_watts);
    if (energy->ave_watts < NO_VAL)
        node.average_watts = sj_known(energy->ave_watts);
    if (energy->consumed_energy < NO_VAL64)
        node.joules = sj_known((double)energy->consumed_energy);
    if (energy->poll_time > 0)
        node.age_seconds = sj_known((double)sj_excess((uint64_t)now, (uint64_t)energy->poll_time));
    return node;
}

int cluster_load(struct cluster *cluster, struct sj_error *err)
{
    node_info_msg_t *reply;

    if (libslurm_open(err) < 0)
        return -1;
    if (SLURM(slurm_load_node)(0, &reply, SHOW_ALL) != SLURM_SUCCESS)
        return sj_errprintf(err, "cannot get the nodes from slurmctld: %s",
                            SLURM(slurm_strerror)(errno));
    *cluster = (struct cluster){.nodes = calloc(reply->record_count + 1, sizeof(*cluster->nodes)),
                                .unpolled = is_unpolled(),
                                .reply = reply};
    if (!cluster->nodes) {
        cluster_free(cluster);
        return sj_errprintf(err, "out of memory");
    }
    time_t now = time(NULL);
    for (uint32_t i = 0; i < reply->record_count; i++)
        if (reply->node_array[i].name && *reply->node_array[i].name) /* else hidden or deleted */
            cluster->nodes[cluster->count++] = describe(&reply->node_array[i], now);
    return 0;
}

void cluster_free(struct cluster *cluster)
{
    free(cluster->nodes);
    SLURM(slurm_free_node_info_msg)(cluster->reply);
}
