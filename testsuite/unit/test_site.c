/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The judging of a site's settings. */
#include "base/units.h"
#include "sjoule/check/site.h"
#include "unit/verdict.h"

#define TRES                                                                                       \
    "ic/joules_cpu,ic/joules_dram,ic/joules_gpu,ic/joules_npu,ic/joules_other,ic/joules_idle,ic/"  \
    "joules_estimated,ic/metered_seconds"

static const char sound[] =
    "{'AccountingStorageTRES': 'cpu,mem," TRES "', 'AccountingStorageType': 'slurmdbd',"
    "'AcctGatherEnergyType': 'acct_gather_energy/sjoule', 'AcctGatherNodeFreq': 30,"
    "'JobAcctGatherType': 'jobacct_gather/sjoule_cgroup', 'PrologFlags': 'Alloc,Contain',"
    "'ProctrackType': 'proctrack/cgroup', 'leftovers': [], 'release': '24.11.5', 'billing': [],"
    "'silent': [], 'PurgeStepAfter': 'NONE', 'limits': [], 'plugins': {'slurm': '24.11.5',"
    "'acct_gather_energy/sjoule': '24.11.5', 'jobacct_gather/sjoule_cgroup': '24.11.5',"
    "'jobacct_gather/sjoule_linux': '24.11.5', 'jobcomp/sjoule': '24.11.5'}}";

static json_t *changed(json_t *object, const char *quoted)
{
    char text[sizeof(sound)];

    snprintf(text, sizeof(text), "%s", quoted ? quoted : "{}");
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    assert_int_equal(json_object_update_new(object, json_loads(text, 0, NULL)), 0);
    return object;
}

static const struct {
    const char *change, *grave, *said;
    const char *running, *database; /* further changes to these parts alone */
} cases[] = {
    {"{}", "", "only energy plugin", NULL, NULL},
    {"{'AcctGatherEnergyType': 'acct_gather_energy/sjoule,acct_gather_energy/gpu'}", "error:energy",
     "\nAcctGatherEnergyType=acct_gather_energy/sjoule\n", NULL, NULL},
    {"{'AcctGatherEnergyType': ''}", "error:energy", "is not set", NULL, NULL},
    {"{'leftovers': ['EnergyIPMIFrequency']}", "error:leftovers", "EnergyIPMIFrequency", NULL,
     NULL},
    {"{'leftovers': null}", "unchecked:leftovers", "acct_gather.conf", NULL, NULL},
    {"{'AcctGatherNodeFreq': 0}", "warning:node-power", "\nAcctGatherNodeFreq=30\n", NULL, NULL},
    {"{'PrologFlags': 'Alloc,NoHold,Serial'}", "error:contain",
     "\nPrologFlags=Alloc,Serial,Contain\n", NULL, NULL},
    {"{'PrologFlags': 'Serial'}", "warning:restart error:contain",
     "\nPrologFlags=Serial,DeferBatch,Contain\n", "{'PrologFlags': 'DeferBatch'}", NULL},
    {"{'ProctrackType': 'proctrack/linuxproc'}", "warning:cgroups", "=proctrack/cgroup\n", NULL,
     NULL},
    {"{'JobAcctGatherType': ''}", "error:gather warning:gather",
     "\nJobAcctGatherType=jobacct_gather/sjoule_cgroup\n", NULL, NULL},
    {"{'JobAcctGatherType': 'jobacct_gather/linux', 'AccountingStorageTRES': 'cpu'}", "",
     "\nJobAcctGatherType=jobacct_gather/sjoule_linux\n", NULL, NULL},
    {"{'AccountingStorageTRES': 'cpu,mem,gres/gpu:a100'}", "warning:tres",
     "\nAccountingStorageTRES=gres/gpu:a100," TRES "\n", NULL, NULL},
    {"{'AccountingStorageType': ''}", "warning:database", "no slurmdbd", NULL, NULL},
    {"{'billing': ['a', 'b', 'c', 'd', 'e', 'f', 'g']}", "warning:billing", "e and 2 more", NULL,
     NULL},
    {"{'limits': ['QOS \\u001b[2J']}", "warning:limits", "QOS ?[2J", NULL, NULL},
    {"{'billing': null}", "unchecked:billing", "cannot be seen", NULL, NULL},
    {"{'limits': null}", "unchecked:limits", "as root", NULL, NULL},
    {"{'silent': ['n7']}", "warning:nodes", "n7", NULL, NULL},
    {"{'PurgeStepAfter': '1 months'}", "warning:purge", "\nJobCompLoc=/var/log/slurm/", NULL, NULL},
    {"{'PurgeStepAfter': '1 months', 'JobCompType': 'jobcomp/filetxt'}", "warning:purge",
     "JobCompForward=jobcomp/filetxt", NULL, NULL},
    {"{'PurgeStepAfter': '1 months', 'JobCompType': 'jobcomp/sjoule'}", "", "outlasts", NULL, NULL},
    {"{'PurgeJobAfter': '6 months'}", "warning:purge", "after 6 months", NULL, NULL},
    {"{'SchedulerParameters': 'defer'}", "", "add disable_job_shrink", NULL, NULL},
    {"{'plugins': {'slurm': '24.11.6', 'acct_gather_energy/sjoule': '24.11.5'}}",
     "error:plugin error:plugin", "Slurm 24.11.6 here will refuse", NULL, NULL},
    {"{}", "unchecked:controller", "refused", "{'failure': 'refused'}", NULL},
    {"{}", "unchecked:database", "refused", NULL, "{'failure': 'refused'}"},
    {"{'failure': 'no file'}", "unchecked:slurm", "no file", NULL, NULL},
};

TEST(each_mistake_is_named_with_its_fix)
{
    for (size_t i = 0; i < SJ_COUNT(cases); i++) {
        json_t *file = changed(changed(json_object(), sound), cases[i].change);
        struct site site = {file, changed(json_copy(file), cases[i].running),
                            changed(json_copy(file), cases[i].database)};
        struct findings findings = findings_create();
        site_judge(&site, &findings);
        struct verdict verdict = verdict_of(&findings);
        assert_string_equal(verdict.grave, cases[i].grave);
        assert_contains(verdict.text, cases[i].said);
        json_decref(site.file);
        json_decref(site.running);
        json_decref(site.database);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_mistake_is_named_with_its_fix)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
