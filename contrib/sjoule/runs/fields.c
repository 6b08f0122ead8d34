/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of a completion record. Sites keep these for years: add, but never rename. */
#include "sjoule/runs/fields.h"

#include <stddef.h>

#include "base/units.h"

#define NAMED(name, type, member) name, sizeof(name) - 1, FIELD_##type, offsetof(struct run, member)
#define FIELD(member, type) NAMED(#member, type, member)
#define TRES(name, index) NAMED(name, FIGURE, usage.tres[index])

const struct field run_fields[] = {
    {NAMED("version", VERSION, cluster)},
    {FIELD(cluster, TEXT)},
    {FIELD(job_id, COUNT)},
    {FIELD(submit, TIME)},
    {FIELD(name, TEXT)},
    {FIELD(user, TEXT)},
    {FIELD(uid, COUNT)},
    {FIELD(group, TEXT)},
    {FIELD(gid, COUNT)},
    {FIELD(account, TEXT)},
    {FIELD(partition, TEXT)},
    {FIELD(qos, TEXT)},
    {FIELD(reservation, TEXT)},
    {FIELD(wckey, TEXT)},
    {FIELD(work_dir, TEXT)},
    {FIELD(array_job_id, FIGURE)},
    {FIELD(array_task_id, FIGURE)},
    {FIELD(array_tasks, TEXT)},
    {FIELD(het_job_id, FIGURE)},
    {FIELD(het_job_offset, FIGURE)},
    {FIELD(restarts, FIGURE)},
    {FIELD(state, TEXT)},
    {FIELD(exit_code, COUNT)},
    {FIELD(signal, COUNT)},
    {FIELD(derived_exit_code, COUNT)},
    {FIELD(derived_signal, COUNT)},
    {FIELD(eligible, TIME)},
    {FIELD(start, TIME)},
    {FIELD(end, TIME)},
    {FIELD(energy_start, TIME)},
    {FIELD(elapsed_seconds, COUNT)},
    {FIELD(suspended_seconds, COUNT)},
    {FIELD(time_limit_minutes, FIGURE)},
    {FIELD(node_list, TEXT)},
    {FIELD(nodes, COUNT)},
    {FIELD(cpus, COUNT)},
    {FIELD(memory_mib, FIGURE)},
    {FIELD(gpus, FIGURE)},
    {FIELD(npus, FIGURE)},
    {FIELD(cpu_seconds, FIGURE)},
    {FIELD(coverage, COVERAGE)},
    {FIELD(reason, REASON)},
    {FIELD(allocated_node_seconds, DOUBLE)},
    {FIELD(average_watts, FIGURE)},
    {NAMED("peak_node_watts", FIGURE, usage.peak_node_watts)},
    {NAMED("joules", FIGURE, usage.joules)},
    {TRES("joules_cpu", SJ_PART_CPU)},
    {TRES("joules_dram", SJ_PART_DRAM)},
    {TRES("joules_gpu", SJ_PART_GPU)},
    {TRES("joules_npu", SJ_PART_NPU)},
    {TRES("joules_other", SJ_PART_OTHER)},
    {TRES("joules_idle", SJ_TRES_IDLE)},
    {TRES("joules_estimated", SJ_TRES_ESTIMATED)},
    {TRES("metered_seconds", SJ_TRES_METERED_SECONDS)},
    {TRES("numa_local", SJ_TRES_NUMA_LOCAL)},
    {TRES("numa_die", SJ_TRES_NUMA_DIE)},
    {TRES("numa_socket", SJ_TRES_NUMA_SOCKET)},
    {TRES("numa_other", SJ_TRES_NUMA_OTHER)},
    {TRES("numa_cost", SJ_TRES_NUMA_COST)},
    {NAMED("numa_score", NUMA_SCORE, usage)},
    {TRES("placed_local", SJ_TRES_PLACED_LOCAL)},
    {TRES("placed_remote", SJ_TRES_PLACED_REMOTE)},
    {NAMED("placement", PLACEMENT, usage)},
};

const size_t run_nfields = SJ_COUNT(run_fields);
