/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is wrong with a site's settings. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "record/record.h"
#include "sjoule/check/site.h"
#include "sjoule/check/words.h"

#define ENERGY_PLUGIN "acct_gather_energy/sjoule"
#define USUAL_LOG "/var/log/slurm/sjoule.jsonl"
/* Slurm adds these to whatever the site lists. */
#define BUILT_IN_TRES "cpu,mem,energy,node,billing,fs/disk,vmem,pages"

struct judging {
    const struct site *site;
    const json_t *conf; /* the controller's, or else the file's */
    struct findings *out;
};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

static bool says(const struct judging *j, const char *key, const char *part)
{
    return strstr(text_of(j->conf, key), part);
}

/* A line that keeps all that the file and the controller have. */
static void extend_line(const struct judging *j, const char *key, const char *more,
                        const char *without)
{
    char *list = NULL;

    words_add(&list, text_of(j->site->file, key), without);
    words_add(&list, text_of(j->conf, key), without);
    words_add(&list, more, "");
    finding_line(j->out, key, list);
    free(list);
}

static void judge_plugin_file(const struct judging *j, const char *type)
{
    const json_t *plugins = json_object_get(j->site->file, "plugins");
    const char *built = text_of(plugins, type), *slurm = text_of(plugins, "slurm");
    const char *controller = text_of(j->site->running, "release");

    if (!json_object_get(plugins, type)) {
        finding(j->out, LEVEL_ERROR, "plugin", "%s is not in PluginDir, %s", type,
                text_of(j->site->file, "PluginDir"));
        finding_fix(j->out, "install it there, or add its folder to PluginDir");
    } else if (!*built || !*slurm) {
        finding(j->out, LEVEL_UNCHECKED, "plugin", "the release of %s cannot be read from its file",
                *built ? "Slurm's select/cons_tres" : type);
        finding_fix(j->out, "run this as root; if that does not help, install it again");
    } else if (strcmp(built, slurm) != 0) {
        finding(j->out, LEVEL_ERROR, "plugin",
                "%s is built for Slurm %s, and Slurm %s here will refuse it", type, built, slurm);
        finding_fix(j->out, "build and install sjoule again before any daemon restarts");
    } else if (*controller && strcmp(controller, built) != 0) {
        finding(j->out, LEVEL_NOTE, "plugin", "%s fits Slurm %s here, but slurmctld runs %s", type,
                built, controller);
        finding_fix(j->out, "check on the controller too");
    } else {
        finding(j->out, LEVEL_OK, "plugin", "%s is built for Slurm %s", type, built);
    }
}

/* Those that are in use, or that a line would turn on. */
static void judge_plugin_files(const struct judging *j)
{
    static const char *const others[][2] = {{"JobAcctGatherType", "jobacct_gather/sjoule_cgroup"},
                                            {"JobAcctGatherType", "jobacct_gather/sjoule_linux"},
                                            {"JobCompType", "jobcomp/sjoule"}};

    judge_plugin_file(j, ENERGY_PLUGIN);
    for (size_t i = 0; i < SJ_COUNT(others); i++) {
        const char *key = others[i][0], *name = basename(others[i][1]);
        if (says(j, key, name) || strstr(text_of(j->site->file, key), name) ||
            strstr(text_of(j->out->lines, key), name))
            judge_plugin_file(j, others[i][1]);
    }
}

static void judge_energy(const struct judging *j)
{
    const char *types = text_of(j->conf, "AcctGatherEnergyType");
    const json_t *leftovers = json_object_get(j->site->file, "leftovers");
    bool on = strstr(types, "sjoule");

    if (on && !strchr(types, ',')) {
        finding(j->out, LEVEL_OK, "energy", "sjoule is the only energy plugin");
    } else {
        finding(j->out, LEVEL_ERROR, "energy",
                on ? "AcctGatherEnergyType=%s: with a second plugin, Slurm adds a step's joules "
                     "again at every poll"
                   : "AcctGatherEnergyType is %s, so sjoule measures nothing",
                *types ? types : "not set");
        finding_line(j->out, "AcctGatherEnergyType", ENERGY_PLUGIN);
    }
    if (json_array_size(leftovers)) {
        finding(
            j->out, LEVEL_ERROR, "leftovers",
            "acct_gather.conf has %s; without their plugin, such keys stop slurmctld and slurmd",
            words_first(leftovers).text);
        finding_fix(
            j->out,
            "remove them on every host, in the change that leaves sjoule the only energy plugin");
    } else if (!json_is_array(leftovers)) {
        finding(j->out, LEVEL_UNCHECKED, "leftovers", "acct_gather.conf cannot be read");
        finding_fix(j->out, "run this as root");
    }
    if (!json_integer_value(json_object_get(j->conf, "AcctGatherNodeFreq"))) {
        finding(j->out, LEVEL_WARNING, "node-power",
                "AcctGatherNodeFreq is 0, so scontrol and sjoule nodes show no current power");
        finding_line(j->out, "AcctGatherNodeFreq", "30");
    }
}

static void judge_containment(const struct judging *j)
{
    if (says(j, "PrologFlags", "Contain")) {
        finding(j->out, LEVEL_OK, "contain", "PrologFlags has Contain");
    } else {
        finding(j->out, LEVEL_ERROR, "contain",
                "PrologFlags lacks Contain, so a job's energy leaves out its batch script%s",
                says(j, "PrologFlags", "NoHold") ? "; Slurm does not allow NoHold beside it" : "");
        extend_line(j, "PrologFlags", "Contain", "NoHold");
    }
    if (says(j, "ProctrackType", "cgroup")) {
        finding(j->out, LEVEL_OK, "cgroups", "steps are tracked by cgroup");
    } else {
        finding(j->out, LEVEL_WARNING, "cgroups",
                "ProctrackType is %s, so a step's CPU time and processes may not be told from its "
                "neighbours'",
                text_of(j->conf, "ProctrackType"));
        finding_line(j->out, "ProctrackType", "proctrack/cgroup");
    }
    if (!*text_of(j->conf, "JobAcctGatherType")) {
        finding(j->out, LEVEL_ERROR, "gather",
                "JobAcctGatherType is not set, so Slurm asks for no job's energy");
        finding_line(j->out, "JobAcctGatherType", "jobacct_gather/cgroup");
    }
}

/* Those of a range of TRES that the site lacks, from malloc; NULL if none. */
static char *missing_tres(const json_t *conf, int first, int end)
{
    char *missing = NULL, name[32];

    for (int tres = first; tres < end; tres++) {
        snprintf(name, sizeof(name), "ic/%s", sj_tres_name(tres));
        words_add(&missing, name, text_of(conf, "AccountingStorageTRES"));
    }
    return missing;
}

static void judge_tres(const struct judging *j)
{
    char *energy = missing_tres(j->conf, 0, SJ_TRES_NUMA_LOCAL);
    char *numa = missing_tres(j->conf, SJ_TRES_NUMA_LOCAL, SJ_TRES_COUNT);
    bool wrapped = says(j, "JobAcctGatherType", "sjoule");
    bool listed = says(j, "AccountingStorageTRES", "ic/joules_") ||
                  says(j, "AccountingStorageTRES", "ic/numa_");

    if (!wrapped) {
        finding(j->out, listed ? LEVEL_WARNING : LEVEL_NOTE, "gather",
                "JobAcctGatherType is not sjoule's, so %s",
                listed ? "the TRES that are listed stay empty"
                       : "jobs get a total and no breakdown");
        finding_line(j->out, "JobAcctGatherType",
                     says(j, "JobAcctGatherType", "linux") ? "jobacct_gather/sjoule_linux"
                                                           : "jobacct_gather/sjoule_cgroup");
    }
    if (energy) {
        finding(j->out, wrapped && !listed ? LEVEL_WARNING : LEVEL_NOTE, "tres",
                "AccountingStorageTRES lacks %s", energy);
        extend_line(j, "AccountingStorageTRES", energy, BUILT_IN_TRES);
        finding_fix(j->out, "add those that you want; Slurm cannot delete a TRES again");
    } else {
        finding(j->out, LEVEL_OK, "tres", "all energy TRES are listed");
    }
    if (numa) {
        finding(j->out, LEVEL_NOTE, "numa", "AccountingStorageTRES lacks %s", numa);
        finding_fix(j->out, "add them for NUMA figures in sacct; a numa_ TRES has jobs sampled");
    }
    free(energy);
    free(numa);
}

static void judge_billing(const struct judging *j)
{
    const json_t *partitions = json_object_get(j->conf, "billing");

    if (json_array_size(partitions)) {
        finding(j->out, LEVEL_WARNING, "billing",
                "TRESBillingWeights weighs energy in %s; Slurm takes joules for an allocated "
                "amount, which can wreck fair-share",
                words_first(partitions).text);
        finding_fix(j->out, "remove that weight, and bill energy with sjoule report");
    } else if (json_is_array(partitions)) {
        finding(j->out, LEVEL_OK, "billing", "no partition has a billing weight on energy");
    } else {
        finding(j->out, LEVEL_UNCHECKED, "billing",
                "the partitions' billing weights cannot be seen");
        finding_fix(j->out, "run this as root while slurmctld is up");
    }
    if (json_is_true(json_object_get(j->conf, "PriorityWeightTRES"))) {
        finding(j->out, LEVEL_WARNING, "billing",
                "PriorityWeightTRES weighs energy, which a pending job has none of");
        finding_fix(j->out, "remove that weight");
    }
    if (!strcasestr(text_of(j->conf, "SchedulerParameters"), "disable_job_shrink")) {
        finding(j->out, LEVEL_NOTE, "shrink",
                "users can shrink running jobs; Slurm then drops the energy of the nodes given up, "
                "and sjoule can only estimate it");
        finding_fix(j->out, "if you bill energy, add disable_job_shrink to SchedulerParameters");
    }
}

static void judge_purging(const struct judging *j)
{
    const char *after = text_of(j->site->database, "PurgeStepAfter"),
               *previous = text_of(j->conf, "JobCompType");

    /* Steps are found only through their job. */
    if (strcasecmp(after, "NONE") == 0 && *text_of(j->site->database, "PurgeJobAfter"))
        after = text_of(j->site->database, "PurgeJobAfter");
    if (strstr(previous, "sjoule")) {
        finding(j->out, LEVEL_OK, "purge", "the completion log outlasts any purge of steps");
    } else if (!*after) {
        finding(j->out, LEVEL_UNCHECKED, "purge", "slurmdbd does not tell its PurgeStepAfter");
    } else if (strcasecmp(after, "NONE") == 0) {
        finding(j->out, LEVEL_OK, "purge", "slurmdbd keeps all steps");
    } else {
        finding(
            j->out, LEVEL_WARNING, "purge",
            "slurmdbd purges steps after %s, and with them the only copy of each job's breakdown "
            "and of a requeued run's energy",
            after);
        finding_line(j->out, "JobCompType", "jobcomp/sjoule");
        if (*previous) {
            finding_fix(j->out,
                        "set JobCompType=jobcomp/sjoule; first set JobCompForward=%s and "
                        "JobCompLog=" USUAL_LOG " in sjoule.conf, so that %s goes on",
                        previous, previous);
        } else {
            finding_line(j->out, "JobCompLoc", USUAL_LOG);
            finding_fix(j->out, "set JobCompType=jobcomp/sjoule and JobCompLoc");
        }
    }
}

static void judge_database(const struct judging *j)
{
    const json_t *limits = json_object_get(j->site->database, "limits");

    if (site_failure(j->site->database)) {
        finding(j->out, LEVEL_UNCHECKED, "database", "limits and purging, for want of slurmdbd: %s",
                site_failure(j->site->database));
        finding_fix(j->out, "run this where sacctmgr works");
        return;
    }
    if (json_array_size(limits)) {
        finding(j->out, LEVEL_WARNING, "limits",
                "Slurm accepts and does not enforce the energy limit of %s",
                words_first(limits).text);
        finding_fix(j->out, "clear it with sacctmgr, as in GrpTRESMins=energy=-1, and watch "
                            "budgets with sjoule report");
    } else if (json_is_array(limits)) {
        finding(j->out, LEVEL_OK, "limits", "no association or QOS has a limit on energy");
    } else {
        finding(j->out, LEVEL_UNCHECKED, "limits",
                "slurmdbd does not show all associations and QOS");
        finding_fix(j->out, "run this as root");
    }
    judge_purging(j);
}

static void judge_drift(const struct judging *j)
{
    static const char *const keys[] = {"AcctGatherEnergyType", "JobAcctGatherType",
                                       "JobCompType",          "ProctrackType",
                                       "PrologFlags",          "AccountingStorageTRES"};

    for (size_t i = 0; i < SJ_COUNT(keys); i++) {
        const char *file = text_of(j->site->file, keys[i]), *running = text_of(j->conf, keys[i]);
        char *differing = NULL;
        words_add(&differing, file, running);
        /* The controller also lists the TRES that only the database has. */
        if (!strstr(keys[i], "TRES"))
            words_add(&differing, running, file);
        if (differing) {
            finding(j->out, LEVEL_WARNING, "restart",
                    "this host's slurm.conf and the running slurmctld differ in %s: %s", keys[i],
                    differing);
            finding_fix(
                j->out,
                "check the file with --offline, copy it to every host, and restart the daemons");
        }
        free(differing);
    }
}

static void judge_controller(const struct judging *j)
{
    const json_t *silent = json_object_get(j->site->running, "silent");

    if (site_failure(j->site->running)) {
        finding(j->out, LEVEL_UNCHECKED, "controller",
                "what slurmctld runs with: %s; the rest is from this host's slurm.conf",
                site_failure(j->site->running));
        finding_fix(j->out, "run this again while sinfo works");
        return;
    }
    judge_drift(j);
    if (!says(j, "AcctGatherEnergyType", "sjoule"))
        return;
    if (json_array_size(silent)) {
        finding(j->out, LEVEL_WARNING, "nodes", "no energy is reported by %s",
                words_first(silent).text);
        finding_fix(j->out, "run sjoule check there as root; a slurmd that has just started needs "
                            "AcctGatherNodeFreq seconds");
    } else if (json_is_array(silent)) {
        finding(j->out, LEVEL_OK, "nodes", "every node that is up reports energy");
    } else {
        finding(j->out, LEVEL_UNCHECKED, "nodes", "slurmctld does not show its nodes");
        finding_fix(j->out, "run this as root");
    }
}

void site_judge(const struct site *site, struct findings *findings)
{
    struct judging j = {site, site_failure(site->running) ? site->file : site->running, findings};

    if (site_failure(site->file)) {
        finding(findings, LEVEL_UNCHECKED, "slurm", "all of Slurm's settings: %s",
                site_failure(site->file));
        finding_fix(findings, "run this where sinfo works, or set SLURM_CONF; after a Slurm "
                              "upgrade, build sjoule again");
        return;
    }
    judge_controller(&j);
    judge_energy(&j);
    judge_containment(&j);
    judge_billing(&j);
    if (says(&j, "AccountingStorageType", "slurmdbd")) {
        judge_tres(&j);
        judge_database(&j);
    } else {
        finding(findings, LEVEL_WARNING, "database",
                "there is no slurmdbd, so no job's energy is kept after its end");
        finding_fix(findings,
                    "set slurmdbd up, and AccountingStorageType=accounting_storage/slurmdbd");
    }
    judge_plugin_files(&j);
}
