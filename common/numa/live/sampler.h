/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling the memory accesses of a running machine into a profile. */
#ifndef SJOULE_NUMA_LIVE_SAMPLER_H
#define SJOULE_NUMA_LIVE_SAMPLER_H

#include "base/options.h"
#include "base/root.h"
#include "machine/cgroup.h"
#include "machine/cpuset.h"
#include "numa/profile.h"

enum sj_live_scope {
    SJ_LIVE_CPUS,      /* whatever runs on the CPUs, or a cgroup's part of it */
    SJ_LIVE_PROCESSES, /* these processes, with their threads and children, present and future */
    SJ_LIVE_COMMAND,   /* pids[0], a child that waits to exec: sampling starts when it does */
};

/* Zeroed is the whole node by the best method. What it points to is copied, except `arg`. */
struct sj_live_request {
    enum sj_method method;
    uint32_t period; /* 0 for the method's own. For SJ_LIVE_CPUS it grows while it costs too much */
    enum sj_live_scope scope;
    const struct sj_cpuset *cpus; /* NULL for all; offline ones are left out */

    /* For SJ_LIVE_CPUS: only this group and those below it. The kernel filters where it can; else
     * `wants` does or, without it, the process's own list of groups. */
    const struct sj_cgroup *cgroup;

    /* Optional, for SJ_LIVE_CPUS. Returns a tag from 1 up for a process that counts, 0 for a
     * stranger and -1 for one that has gone. That one keeps its tag, or else takes its nearest
     * ancestor's, or else has tag 1 if the kernel filters. It is asked about a sampled process
     * once a second, and after an exec. */
    int (*wants)(void *arg, int pid);

    /* Optional. Sees each sample that enters a tally, with its node set. */
    void (*tap)(void *arg, int tag, const struct sj_sample *sample);
    void *arg;

    const int *pids;
    size_t npids;
};

/* Resolve *method, which may be SJ_METHOD_AUTO, from sysfs alone: no event is opened. Fails with
 * ENODEV, the cause and the remedy. SJ_METHOD_AUTO never gives SJ_METHOD_FAULTS. */
int sj_live_choose(const struct sj_root *root, enum sj_method *method, struct sj_error *err);

struct sj_live;

/* Start sampling. The root must outlive the sampler. On failure err has the cause and the remedy,
 * and errno is ENODEV (no PMU), EACCES (no permission), EBUSY (another profiler), ESRCH (no such
 * process), or something else for a lack of resources. Needs up to three descriptors for each CPU
 * (and thread, for SJ_LIVE_PROCESSES), and raises the soft RLIMIT_NOFILE if it must. */
struct sj_live *sj_live_open(const struct sj_root *root, const struct sj_live_request *request,
                             struct sj_error *err);

/* What is still in the rings is dropped: flush first. Accepts NULL. */
void sj_live_close(struct sj_live *live);

/* Never SJ_METHOD_AUTO. */
enum sj_method sj_live_method(const struct sj_live *live);

enum sj_live_wake {
    SJ_LIVE_DEADLINE,
    SJ_LIVE_INTERRUPTED,
    SJ_LIVE_ENDED, /* every process of the request has gone; never for SJ_LIVE_CPUS */
};

/* Sleep, and move samples into the profile as they come, until the deadline on sj_now_ns()
 * (UINT64_MAX for none). Each call may name another profile of this machine's geometry. Only this
 * and sj_live_flush() touch the profile. Returns an sj_live_wake, or -1. */
int sj_live_wait(struct sj_live *live, struct sj_profile *profile, uint64_t deadline_ns,
                 struct sj_error *err);

/* End each wait as interrupted while this descriptor is readable; -1 for none. */
void sj_live_watch(struct sj_live *live, int fd);

/* Close an interval: all that was sampled so far enters the profile, with the losses, the time
 * that passed and the CPU time of nodes and sampled processes since the last flush. Sampling goes
 * on. Fails with EBUSY or ENODATA, and the cause, while the counters have never counted although
 * the target ran: the profile then has no samples, and the sampler stays usable. */
int sj_live_flush(struct sj_live *live, struct sj_profile *profile, struct sj_error *err);

#endif
