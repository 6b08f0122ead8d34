/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Models of other tools' formulas. */
#include <math.h>

#include "bench/accuracy/methods.h"

#define SYSTEM_MEMORY_GB 4

double peer_joules(enum peer peer, const struct world *world, const struct seen *seen,
                   const struct seen_job *job)
{
    double package = 0, dram = 0, busy_ns = 0, jobs_ns = 0, held = 0, memory_gb = SYSTEM_MEMORY_GB;
    int cpus = world_cores(world) * THREADS;

    for (int socket = 0; socket < SOCKETS; socket++) {
        package += (double)seen->uj[socket][SJ_PART_CPU] / 1e6;
        dram += (double)seen->uj[socket][SJ_PART_DRAM] / 1e6;
    }
    for (int cpu = 0; cpu < cpus; cpu++)
        busy_ns += (double)seen->busy_ns[cpu];
    for (const struct seen_job *other = seen->jobs; other < seen->jobs + MAX_RUNNING; other++) {
        held += other->id ? sj_cpuset_count(&other->cpus) : 0;
        memory_gb += other->memory_gb;
        jobs_ns += (double)other->cpu_ns;
    }
    double time_share = (double)job->cpu_ns / fmax(busy_ns, jobs_ns);
    double idle = SOCKETS * (double)seen->ns / 1e9 *
                  (world_idle_watts(world, SJ_PART_CPU) + world_idle_watts(world, SJ_PART_DRAM));

    switch (peer) {
    case PEER_SLURM:
        return package + dram;
    case PEER_CEEMS:
        return package * time_share + dram * job->memory_gb / memory_gb;
    case PEER_EAR:
        return (package + dram) * sj_cpuset_count(&job->cpus) / held;
    case PEER_KEPLER:
        return (package + dram) * busy_ns / ((double)seen->ns * cpus) * time_share;
    default:
        return (package + dram - idle) * time_share + idle * sj_cpuset_count(&job->cpus) / cpus;
    }
}
