/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's identity and CPUs. */
#include "slurm/identity.h"

#include <dlfcn.h>
#include <stdio.h>

#include "slurm/gres.h"
#include "slurm/private.h"

/* Slurm numbers cores in its own way; task/cgroup converts them with this same function. */
static int machine_cpus(char *abstract_cores, struct sj_cpuset *cpus)
{
    slurm_abs_to_mac_fn convert = (slurm_abs_to_mac_fn)dlsym(RTLD_DEFAULT, "xcpuinfo_abs_to_mac");
    char *list = NULL;
    int rc = convert && convert(abstract_cores, &list) == SLURM_SUCCESS && list
                 ? sj_cpuset_parse_list(cpus, list)
                 : -1;

    slurm_xfree((void **)&list);
    return rc;
}

enum sj_step_kind sj_step_name(uint32_t step_id, char *name, size_t size)
{
    if (step_id == SLURM_EXTERN_CONT) {
        snprintf(name, size, "extern");
        return SJ_STEP_EXTERN;
    }
    if (step_id == SLURM_BATCH_SCRIPT || step_id == SLURM_INTERACTIVE_STEP) {
        snprintf(name, size, step_id == SLURM_BATCH_SCRIPT ? "batch" : "interactive");
        return SJ_STEP_SCRIPT;
    }
    snprintf(name, size, "%u", step_id);
    return SJ_STEP_SRUN;
}

/* SPANK's accessor knows the record's layout. Calling it with a handle of our own gives the
 * allocation itself, whatever confines the tasks, and needs no plugstack.conf and no request to
 * the controller. */
int sj_step_identify(void *record, const struct sj_host_node *node, struct sj_step_info *info,
                     struct sj_error *err)
{
    struct spank_stack stack = {.type = SLURM_SPANK_REMOTE};
    struct spank_handle spank = {.magic = SLURM_SPANK_MAGIC, .job = record, .stack = &stack};
    char *job_cores = NULL, *step_cores = NULL, name[16];
    struct sj_cpuset cores;

    *info = (struct sj_step_info){0};
    if (spank_get_item(&spank, S_JOB_ID, &info->job_id) ||
        spank_get_item(&spank, S_JOB_STEPID, &info->step_id) ||
        spank_get_item(&spank, S_JOB_UID, &info->uid) ||
        spank_get_item(&spank, S_JOB_ALLOC_CORES, &job_cores) ||
        spank_get_item(&spank, S_STEP_ALLOC_CORES, &step_cores) || !job_cores || !step_cores)
        return sj_errprintf(err, "Slurm does not say which step this is");
    if (sj_cpuset_parse_list(&cores, job_cores) < 0 || machine_cpus(step_cores, &info->cpus) < 0)
        return sj_errprintf(err, "cannot find the CPUs of cores %s", step_cores);
    info->kind = sj_step_name(info->step_id, name, sizeof(name));
    info->whole_node = sj_cpuset_count(&cores) >= node->allocatable_cores;
    info->whole_cores = node->hides_threads;
    info->standby =
        info->kind == SJ_STEP_EXTERN || !(slurm_conf.prolog_flags & PROLOG_FLAG_CONTAIN);

    struct sj_gres_query query = {record, job_cores, step_cores, info->kind != SJ_STEP_SRUN,
                                  node->places.node};
    if (sj_gres_of_step(&info->gres, &query, err) < 0)
        slurm_info("sjoule: this step's GRES are not charged to it: %s", err->text);

    struct sj_root *root = sj_root_create(node->places.root, err);
    if (!root)
        return -1;
    info->cgroup = sj_cgroup_of_step(root, info->job_id, name);
    sj_root_destroy(root);
    return 0;
}
