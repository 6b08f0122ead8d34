/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Aiming events at a request's CPUs, cgroup or processes. */
#include "numa/live/target.h"

#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>

#include "machine/topology.h"

/* Past so many pairs of a thread and a CPU, it is cheaper to sample all and pick. */
#define MANY_SLOTS 4096

/* The group's folder in the hierarchy that has the perf_event controller, or -1. */
static int open_cgroup(const struct sj_root *root, const struct sj_cgroup *cgroup)
{
    FILE *file = sj_root_fopen(root, "/proc/self/mounts");
    struct mntent entry;
    char text[2 * PATH_MAX];
    int fd = -1;

    while (fd < 0 && file && getmntent_r(file, &entry, text, sizeof(text)))
        if (cgroup->version == 2
                ? strcmp(entry.mnt_type, "cgroup2") == 0
                : strcmp(entry.mnt_type, "cgroup") == 0 && hasmntopt(&entry, "perf_event"))
            fd = sj_root_open(root, "%s%s", entry.mnt_dir, cgroup->path);
    if (file)
        fclose(file);
    return fd;
}

static int open_for_cpus(struct sj_events *events, const struct sj_root *root,
                         const struct sj_plan *plan, const struct sj_live_request *request,
                         struct sj_events_target target, bool *filtered)
{
    bool grouped = request->cgroup && request->cgroup->version;

    if (grouped && (target.cgroup_fd = open_cgroup(root, request->cgroup)) >= 0) {
        *filtered = sj_events_open(events, plan, &target) == 0;
        sj_close(target.cgroup_fd);
        if (*filtered)
            return 0;
    }
    /* The hierarchy may lack the controller, and IBS has no cgroup events before Linux 6.2. */
    target.cgroup_fd = -1;
    *filtered = !grouped && !request->wants;
    return sj_events_open(events, plan, &target);
}

static int open_for_threads(struct sj_events *events, const struct sj_plan *plan,
                            const struct sj_ids *threads, bool at_exec,
                            const struct sj_events_target *everything, bool *filtered)
{
    struct sj_events_target target = {everything->cpus, threads, -1, at_exec};
    bool many = threads->count * (size_t)sj_cpuset_count(&target.cpus) > MANY_SLOTS;

    *filtered = false;
    if (many && sj_events_open(events, plan, everything) == 0)
        return 0;
    if (sj_events_open(events, plan, &target) == 0) {
        *filtered = true;
        return 0;
    }
    /* Nor has IBS per-task events before Linux 6.2. */
    return errno == EINVAL && plan->method == SJ_METHOD_IBS
               ? sj_events_open(events, plan, everything)
               : -1;
}

static int explain_permission(const struct sj_root *root, enum sj_method method, bool per_task,
                              struct sj_error *err)
{
    char level[16] = "unknown";

    sj_root_line(root, level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid");
    errno = EACCES;
    if (method == SJ_METHOD_IBS)
        return sj_errprintf(err, "no permission to sample: IBS takes root or CAP_PERFMON");
    return sj_errprintf(err,
                        "no permission to sample: it takes root, CAP_PERFMON, or "
                        "kernel.perf_event_paranoid (now %s) of at most %s. A container may also "
                        "forbid perf_event_open",
                        level, per_task ? "2 and processes of your own" : "0");
}

static int explain(const struct sj_root *root, enum sj_method method, bool per_task,
                   struct sj_error *err)
{
    const char *name = sj_method_name(method);

    switch (errno) {
    case EACCES:
    case EPERM:
        return explain_permission(root, method, per_task, err);
    case EBUSY:
        return sj_errprintf(err, "the PMU is busy: another profiler, or a job that is being "
                                 "sampled, holds it. Stop that one, or try when it has ended");
    case ESRCH:
        return sj_errprintf(err, "the processes ended before sampling began");
    case EMFILE:
        return sj_errprintf(err, "too many threads and CPUs for the limit on open files: raise "
                                 "`ulimit -Hn`, or sample as root");
    case ENOBUFS:
        return sj_errprintf(err, "no locked memory is left for the sample buffers: raise "
                                 "`ulimit -l` or kernel.perf_event_mlock_kb");
    case ENODEV:
        return sj_errprintf(err, "none of these CPUs is online and has a PMU for %s", name);
    case ENOENT:
    case ENOSYS:
    case ENODATA:
    case EINVAL:
    case EOPNOTSUPP:
        sj_errprintf(err,
                     "the kernel refuses to sample by %s (%m): a virtual machine may show a "
                     "PMU that cannot, or the kernel is older than the processor",
                     name);
        errno = ENODEV;
        return -1;
    default:
        return sj_errprintf(err, "cannot sample by %s: %m", name);
    }
}

int sj_target_open(struct sj_events *events, const struct sj_root *root,
                   const struct sj_live_request *request, struct sj_ids *processes, bool *filtered,
                   struct sj_error *err)
{
    struct sj_events_target target = {.cgroup_fd = -1};
    enum sj_method method = request->method;
    bool per_task = request->scope != SJ_LIVE_CPUS;
    struct sj_ids threads = {0};
    struct sj_plan plan;

    if (sj_live_choose(root, &method, err) < 0 ||
        sj_plan_make(&plan, root, method, request->period, err) < 0)
        return -1;
    if (sj_read_cpuset(root, &target.cpus, "/sys/devices/system/cpu", "online", NULL) < 0)
        return sj_errprintf(err, "cannot tell which CPUs are online: %m");
    size_t online = (size_t)sj_cpuset_count(&target.cpus);
    if (request->cpus)
        sj_cpuset_intersect(&target.cpus, request->cpus);
    if (per_task &&
        sj_proc_list(root, request->pids, request->npids, processes, &threads, err) < 0) {
        free(threads.ids);
        return -1;
    }
    int rc = per_task ? open_for_threads(events, &plan, &threads, request->scope == SJ_LIVE_COMMAND,
                                         &target, filtered)
                      : open_for_cpus(events, root, &plan, request, target, filtered);
    if (rc < 0)
        explain(root, method, per_task, err);
    else
        events->scaled =
            method != SJ_METHOD_FAULTS && (!events->per_task || events->nlanes == online);
    free(threads.ids);
    return rc;
}
