/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks slurm.conf, slurmctld and slurmdbd. What libslurm allocates goes with the asking process. */
#include <errno.h>
#include <limits.h>
#include <slurm/slurmdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "sjoule/check/inquiry.h"
#include "sjoule/check/site.h"
#include "sjoule/check/site_files.h"
#include "sjoule/command.h"
#include "sjoule/controller.h"
#include "sjoule/libslurm.h"

/* libslurm exports these, and its public headers do not declare them. */
char *slurm_get_extra_conf_path(char *name);
struct key_pair {
    char *name, *value;
};

static const slurm_conf_t *local_conf(void)
{
    return libslurm_symbol("slurm_conf");
}

static json_t *slurm_failure(void)
{
    return inquiry_failure(SLURM(slurm_strerror)(errno));
}

/* By Slurm's names and bits, of which older headers lack the last two. */
static json_t *prolog_flags(unsigned flags)
{
    static const char *const names[] = {
        "Alloc",   "NoHold", "Contain", "Serial", "X11", "DeferBatch", "ForceRequeueOnFail",
        "RunInJob"};
    char text[128] = "", *end = text;

    for (size_t i = 0; i < SJ_COUNT(names); i++)
        if (flags >> i & 1)
            end = stpcpy(stpcpy(end, end == text ? "" : ","), names[i]);
    return json_string(text);
}

/* Releases differ in whether "none" is a plugin. */
static json_t *settings_of(const slurm_conf_t *conf)
{
    const char *const texts[][2] = {
        {"AccountingStorageTRES", conf->accounting_storage_tres},
        {"AccountingStorageType", conf->accounting_storage_type},
        {"AcctGatherEnergyType", conf->acct_gather_energy_type},
        {"JobAcctGatherType", conf->job_acct_gather_type},
        {"JobCompLoc", conf->job_comp_loc},
        {"JobCompType", conf->job_comp_type},
        {"PluginDir", conf->plugindir},
        {"ProctrackType", conf->proctrack_type},
        {"SchedulerParameters", conf->sched_params},
    };
    json_t *settings = json_pack("{so si sb}", "PrologFlags", prolog_flags(conf->prolog_flags),
                                 "AcctGatherNodeFreq", conf->acct_gather_node_freq,
                                 "PriorityWeightTRES", weighs_energy(conf->priority_weight_tres));

    for (size_t i = 0; i < SJ_COUNT(texts); i++) {
        const char *value = texts[i][1];
        json_object_set_new(settings, texts[i][0],
                            json_text(value && strcmp(basename(value), "none") != 0 ? value : ""));
    }
    return settings;
}

static json_t *ask_file(void)
{
    json_t *file = settings_of(local_conf());

    json_object_set_new(file, "plugins", installed_plugins(local_conf()->plugindir));
    json_object_set_new(file, "leftovers",
                        energy_keys(SLURM(slurm_get_extra_conf_path)("acct_gather.conf")));
    json_object_set_new(file, "billing",
                        billing_in_file(getenv("SLURM_CONF")
                                            ? getenv("SLURM_CONF")
                                            : SLURM(slurm_get_extra_conf_path)("slurm.conf")));
    return file;
}

static bool is_admin(const slurm_conf_t *conf)
{
    return geteuid() == 0 || geteuid() == conf->slurm_user_id;
}

static json_t *billing_partitions(const slurm_conf_t *conf)
{
    partition_info_msg_t *reply;

    if ((conf->private_data & PRIVATE_DATA_PARTITIONS && !is_admin(conf)) ||
        SLURM(slurm_load_partitions)(0, &reply, SHOW_ALL) != SLURM_SUCCESS)
        return json_null();
    json_t *names = json_array();
    for (uint32_t i = 0; i < reply->record_count; i++)
        if (weighs_energy(reply->partition_array[i].billing_weights_str))
            json_array_append_new(names, json_text(reply->partition_array[i].name));
    return names;
}

static bool is_this_host(const char *name)
{
    char own[HOST_NAME_MAX + 1] = "";
    size_t length = name ? strcspn(name, ".") : 0;

    gethostname(own, sizeof(own));
    return length && length == strcspn(own, ".") && strncasecmp(name, own, length) == 0;
}

static void add_nodes(json_t *running)
{
    struct cluster cluster;
    bool is_node = false;

    if (cluster_load(&cluster, NULL) < 0)
        return;
    const node_info_msg_t *reply = cluster.reply;
    json_t *silent = json_array();
    for (uint32_t i = 0; i < reply->record_count; i++)
        is_node |= is_this_host(reply->node_array[i].node_hostname);
    for (size_t i = 0; i < cluster.count; i++)
        if (!strcmp(cluster.nodes[i].reason, "not measured") ||
            !strcmp(cluster.nodes[i].reason, "no energy reported"))
            json_array_append_new(silent, json_text(cluster.nodes[i].name));
    json_object_set_new(running, "silent", silent);
    json_object_set_new(running, "is_node", json_boolean(is_node));
}

static json_t *ask_controller(void)
{
    slurm_conf_t *conf;

    if (SLURM(slurm_load_ctl_conf)(0, &conf) != SLURM_SUCCESS)
        return slurm_failure();
    json_t *running = settings_of(conf);
    json_object_set_new(running, "release", json_text(conf->version ? conf->version : ""));
    json_object_set_new(running, "billing", billing_partitions(conf));
    add_nodes(running);
    return running;
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
/* Slurm's storage plugin calls this on the NULL below, and libslurm does not export it. */
void slurmdbd_free_conf(slurmdbd_conf_t *conf)
{
    (void)conf;
}

static void *database_settings(void *connection)
{
    slurmdbd_conf_t *conf = NULL;

    return SLURM(slurmdb_config_get)(connection, &conf) == SLURM_SUCCESS
               ? SLURM(slurmdb_config_get_keypairs)(conf)
               : NULL;
}
#else
static void *database_settings(void *connection)
{
    return SLURM(slurmdb_config_get)(connection);
}
#endif

/* A limit is a list of id=amount, and -1 where it was cleared. */
static bool limits_energy(const json_t *ids, const char *const *limits, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (const char *at = limits[i]; at && *(at += strspn(at, ",")); at += strcspn(at, ",")) {
            char id[16];
            size_t length = strcspn(at, "=,");
            snprintf(id, sizeof(id), "%.*s", (int)length, at);
            if (json_object_get(ids, id) && at[length] == '=' &&
                strtoull(at + length + 1, NULL, 10) < NO_VAL64)
                return true;
        }
    }
    return false;
}

static json_t *energy_tres_ids(void *list)
{
    json_t *ids = json_object();
    char id[16];

    for (slurmdb_tres_rec_t *tres; (tres = SLURM(slurm_list_pop)(list));) {
        snprintf(id, sizeof(id), "%u", tres->id);
        if (!strcmp(tres->type, "energy") ||
            (!strcmp(tres->type, "ic") && tres->name && !strncmp(tres->name, "joules_", 7)))
            json_object_set_new(ids, id, json_true());
    }
    return ids;
}

static json_t *energy_limits(void *connection)
{
    slurmdb_assoc_cond_t ours = {.cluster_list = SLURM(slurm_list_create)(NULL)};

    SLURM(slurm_list_append)(ours.cluster_list, local_conf()->cluster_name);
    void *tres = SLURM(slurmdb_tres_get)(connection, &(slurmdb_tres_cond_t){0});
    void *qoses = SLURM(slurmdb_qos_get)(connection, &(slurmdb_qos_cond_t){0});
    void *associations = SLURM(slurmdb_associations_get)(connection, &ours);
    if (!tres || !qoses || !associations)
        return json_null();
    json_t *ids = energy_tres_ids(tres), *names = json_array();
    for (slurmdb_qos_rec_t *qos; (qos = SLURM(slurm_list_pop)(qoses));) {
        const char *limits[] = {qos->grp_tres,
                                qos->grp_tres_mins,
                                qos->grp_tres_run_mins,
                                qos->max_tres_mins_pj,
                                qos->max_tres_pa,
                                qos->max_tres_pj,
                                qos->max_tres_pn,
                                qos->max_tres_pu,
                                qos->max_tres_run_mins_pa,
                                qos->max_tres_run_mins_pu};
        if (limits_energy(ids, limits, SJ_COUNT(limits)))
            json_array_append_new(names, json_sprintf("QOS %s", qos->name));
    }
    for (slurmdb_assoc_rec_t *one; (one = SLURM(slurm_list_pop)(associations));) {
        const char *limits[] = {one->grp_tres,          one->grp_tres_mins,
                                one->grp_tres_run_mins, one->max_tres_mins_pj,
                                one->max_tres_run_mins, one->max_tres_pj,
                                one->max_tres_pn};
        if (limits_energy(ids, limits, SJ_COUNT(limits)))
            json_array_append_new(names, one->user
                                             ? json_sprintf("user %s in %s", one->user, one->acct)
                                             : json_sprintf("account %s", one->acct));
    }
    return names;
}

static json_t *ask_database(void)
{
    const char *type = local_conf()->accounting_storage_type;
    uint16_t flags = 0;

    if (!type || !strstr(type, "slurmdbd"))
        return inquiry_failure("slurm.conf names none");
    errno = 0;
    void *connection = SLURM(slurmdb_connection_get)(&flags);
    void *settings = connection && errno != ECONNREFUSED ? database_settings(connection) : NULL;
    if (!settings)
        return slurm_failure();
    json_t *database = json_object();
    for (struct key_pair *pair; (pair = SLURM(slurm_list_pop)(settings));) {
        if (pair->value &&
            (!strcmp(pair->name, "PurgeStepAfter") || !strcmp(pair->name, "PurgeJobAfter")))
            json_object_set_new(database, pair->name, json_text(pair->value));
    }
    /* Not every release tells slurmdbd's PrivateData, so a user's finding none proves nothing. */
    json_t *limits = energy_limits(connection);
    json_object_set_new(database, "limits",
                        is_admin(local_conf()) || json_array_size(limits) ? limits : json_null());
    SLURM(slurmdb_connection_close)(&connection);
    return database;
}

struct site site_gather(bool offline)
{
    struct site site = {.file = inquiry_finish(inquiry_start(ask_file))};

    if (offline || site_failure(site.file)) {
        site.running = inquiry_failure(offline ? "--offline was given" : "no slurm.conf");
        site.database = json_incref(site.running);
        return site;
    }
    struct inquiry controller = inquiry_start(ask_controller),
                   database = inquiry_start(ask_database);
    site.running = inquiry_finish(controller);
    site.database = inquiry_finish(database);
    return site;
}

void site_free(struct site *site)
{
    json_decref(site->file);
    json_decref(site->running);
    json_decref(site->database);
}
