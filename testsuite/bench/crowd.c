/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A large simulated node, and many jobs on it. */
#include "bench/crowd.h"

#include <err.h>
#include <sys/resource.h>
#include <unistd.h>

#define STEP_SECONDS 0.25

static void add_npu(const struct tree *tree, int number)
{
    char folder[96], target[sizeof(folder) + sizeof(tree->path)];

    put(tree_file(tree, "/sys/class/rngd_mgmt/rngd!npu%dmgmt/busname", number), "0000:%02x:00.0\n",
        number + 1);
    put(tree_file(tree, "/sys/bus/pci/devices/0000:%02x:00.0/power/runtime_status", number + 1),
        "active\n");
    snprintf(folder, sizeof(folder), "/sys/bus/pci/devices/0000:%02x:00.0/hwmon/hwmon%d",
             number + 1, number + 1);
    put(tree_file(tree, "%s/name", folder), "rngd%d\n", number);
    put_number(tree_file(tree, "%s/power1_average", folder), 74975000);
    put_number(tree_file(tree, "%s/temp1_input", folder), 43500);
    snprintf(target, sizeof(target), "../../..%s", folder);
    if (symlink(target, tree_file(tree, "/sys/class/hwmon/hwmon%d", number + 1)) < 0)
        err(1, "%s", target);
}

struct node *crowd_create(int cores, bool core_counters, int npus)
{
    struct node *node = node_create((struct node_model){
        .shape = {"AuthenticAMD", 0x19, 0x11, 2, .cores = cores / 2, .threads = 2, .nodes = 2},
        .idle_watts = 100,
        .busy_watts = 300.0 / cores,
        .dram_idle_watts = core_counters ? 0 : 20,
        .core_counters = core_counters,
        .cgroup_version = 2});
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    snprintf(node->places.ledger, sizeof(node->places.ledger), "%s" SJ_RUN_FOLDER "/n1",
             node->tree.path);
    for (int npu = 0; npu < npus; npu++)
        add_npu(&node->tree, npu);
    return node;
}

const char *crowd_cpus(const struct node *node, int job, int jobs)
{
    static char list[32];

    snprintf(list, sizeof(list), "%d-%d", job * node->cpus / jobs,
             ((job + 1) * node->cpus - 1) / jobs);
    return list;
}

void crowd_start_jobs(struct node *node, int jobs)
{
    for (int job = 0; job < jobs; job++) {
        const char *cpus = crowd_cpus(node, job, jobs);
        node->uid = 1000 + (uint32_t)job * 7 % CROWD_USERS;
        node_start_step(node, (uint32_t)job + 1, SJ_STEP_EXTERN, cpus, 0);
        node_start_step(node, (uint32_t)job + 1, SJ_STEP_SCRIPT, cpus,
                        (0.3 + 0.05 * (job % 5)) * (jobs > node->cpus ? 0.1 : 1));
    }
}

void crowd_run(struct node *node, double seconds)
{
    for (int step = 0; step < seconds / STEP_SECONDS; step++) {
        uint64_t began_ns = sj_now_ns();
        node_run(node, STEP_SECONDS);
        usleep(
            (useconds_t)(sj_excess((uint64_t)(STEP_SECONDS * 1e9), sj_now_ns() - began_ns) / 1000));
    }
}
