/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a settlement and a poll cost, on a simulated node in plain files. */
#include <err.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/node.h"

#define ROUNDS 201
#define POLLS 1000000

static uint64_t cpu_ns(void)
{
    struct timespec used;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * SJ_SECOND + (uint64_t)used.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static double median_us(uint64_t *ns)
{
    qsort(ns, ROUNDS, sizeof(*ns), ascending);
    uint64_t median_ns = ns[ROUNDS / 2];
    return (double)median_ns / 1e3;
}

/* A cgroup's file costs more to read than a plain one: lend the busy steps this machine's own. */
static const char *kernel_usage_file(int *version)
{
    static const char *const files[] = {"/sys/fs/cgroup/cpuacct/cpuacct.usage",
                                        "/sys/fs/cgroup/init.scope/cpu.stat"};

    for (*version = 1; *version <= 2; ++*version)
        if (access(files[*version - 1], R_OK) == 0)
            return files[*version - 1];
    return NULL;
}

static void start_jobs(struct node *node, int jobs, const char *kernel_file)
{
    char cpus[16];

    for (int job = 0; job < jobs; job++) {
        int first = job * node->cpus / jobs, last = ((job + 1) * node->cpus - 1) / jobs;
        snprintf(cpus, sizeof(cpus), "%d-%d", first, last);
        node_start_step(node, (uint32_t)job + 1, SJ_STEP_EXTERN, cpus, 0);
        node_start_step(node, (uint32_t)job + 1, SJ_STEP_SCRIPT, cpus, kernel_file ? 0 : 0.5);
    }
    for (struct node_step *step = node->steps; kernel_file && step; step = step->next)
        if (step->info.kind != SJ_STEP_EXTERN &&
            (unlink(node_usage_file(node, step)) ||
             symlink(kernel_file, node_usage_file(node, step))))
            err(1, "%s", kernel_file);
}

static void time_polls(const struct node_step *step)
{
    uint64_t began_ns = cpu_ns(), uj = 0;

    for (int i = 0; i < POLLS; i++)
        uj |= sj_tenant_poll(step->tenant, false).account.uj[SJ_PART_CPU];
    if (!uj)
        errx(1, "the polls found no energy");
    printf(" %8.0f\n", (double)(cpu_ns() - began_ns) / POLLS);
}

static void measure(const char *title, int jobs, bool core_counters, bool kernel_files)
{
    struct node_model model = {.shape = {"AuthenticAMD", 0x19, 0x11, 2, .cores = 96, .threads = 2},
                               .idle_watts = 100,
                               .busy_watts = 2,
                               .dram_idle_watts = core_counters ? 0 : 20,
                               .core_counters = core_counters,
                               .cgroup_version = 2};
    const char *kernel_file = kernel_files ? kernel_usage_file(&model.cgroup_version) : NULL;
    uint64_t wall[ROUNDS], used[ROUNDS];
    struct sj_options options;
    struct sj_error error;

    if (kernel_files && !kernel_file)
        return;
    struct node *node = node_create(model);
    struct sj_ledger *ledger = sj_ledger_open(node->places.ledger, &error);
    sj_options_load(&options, NULL, NULL);
    struct sj_meter *meter =
        ledger ? sj_meter_create(ledger, node->places.root, &options, NULL, NULL, &error) : NULL;
    if (!meter)
        errx(1, "%s", error.text);
    start_jobs(node, jobs, kernel_file);
    for (int round = 0; round < ROUNDS; round++) {
        node_run(node, 0.01);
        uint64_t began_ns = sj_now_ns(), before_ns = cpu_ns();
        sj_meter_tick(meter);
        used[round] = cpu_ns() - before_ns;
        wall[round] = sj_now_ns() - began_ns;
    }
    printf("%-28s %5d %10.0f %10.0f", title, jobs, median_us(wall), median_us(used));
    time_polls(node->steps);
    sj_meter_destroy(meter);
    sj_ledger_close(ledger);
    node_destroy(node);
}

int main(void)
{
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    printf("Simulated node: 2 sockets, 384 CPUs, 2 steps a job. Median of %d full settlements.\n"
           "%-28s %5s %10s %10s %8s\n",
           ROUNDS, "sensors", "jobs", "settle us", "CPU us", "poll ns");
    measure("package + DRAM", 1, false, false);
    measure("package + DRAM", 256, false, false);
    measure("package + DRAM, real cgroup", 256, false, true);
    measure("package + 192 cores", 256, true, false);
    measure("package + DRAM", 2560, false, false);
    return 0;
}
