/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that a steady node spends on metering, in real time: slurmd's threads and the extern steps'.
 * An argument picks one case by its number, for profiling. */
#include <err.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "bench/crowd.h"
#include "bench/measure.h"
#include "ledger/standby.h"
#include "numa/job/observer.h"

#define GOAL_US 1000
#define WARM_SECONDS 2.25
#define AGE_SECONDS 3600

enum {
    USUAL,
    CORES,
    LARGE,
    ASLEEP,
    PLACEMENT,
    CASES
};

static const struct {
    const char *name;
    int jobs;
    double seconds;
} cases[CASES] = {
    [USUAL] = {"packages and DRAM", 256, 6},      [CORES] = {"192 core counters", 256, 6},
    [LARGE] = {"packages and DRAM", 2560, 6},     [ASLEEP] = {"all jobs asleep", 256, 4},
    [PLACEMENT] = {"NUMA placement on", 256, 15},
};

static const char *const threads[] = {"sjoule-meter", "sjoule-sensor", "sjoule-standby",
                                      "sjoule-archive", "sjoule-numa"};
#define KINDS SJ_COUNT(threads)

static bool is_suspended(void)
{
    return false;
}

static void read_line(char line[64], const char *task, const char *name)
{
    snprintf(line, 64, "%s/%s", task, name);
    FILE *file = fopen(line, "re");

    if (!file || !fgets(line, 64, file))
        err(1, "%s/%s", task, name);
    fclose(file);
    line[strcspn(line, "\n")] = '\0';
}

static void add_thread_us(double us[KINDS], double sign)
{
    char name[64], used[64];
    glob_t tasks;

    if (glob("/proc/self/task/*", GLOB_NOSORT, NULL, &tasks))
        errx(1, "cannot list the threads");
    for (size_t task = 0; task < tasks.gl_pathc; task++) {
        read_line(name, tasks.gl_pathv[task], "comm");
        read_line(used, tasks.gl_pathv[task], "schedstat");
        for (size_t kind = 0; kind < KINDS; kind++)
            if (strcmp(name, threads[kind]) == 0)
                us[kind] += sign * strtod(used, NULL) / 1e3;
    }
    globfree(&tasks);
}

/* The linker puts this in place of the C library's, so that a job can start in the past. */
static _Thread_local time_t setback_seconds;

// NOLINTBEGIN(bugprone-reserved-identifier)
int __real_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    int rc = __real_clock_gettime(clock, now);

    now->tv_sec -= setback_seconds < now->tv_sec ? setback_seconds : now->tv_sec - 1;
    return rc;
}
// NOLINTEND(bugprone-reserved-identifier)

static void add_memory(const struct tree *tree, const struct node_step *step)
{
    static const char *const groups[] = {"", "/step_batch/user/task_0"};
    uint32_t id = step->info.job_id;

    for (size_t i = 0; i < SJ_COUNT(groups); i++) {
        put(tree_file(tree, "/v2/job_%u%s/memory.numa_stat", id, groups[i]),
            "anon N0=8388608 N1=4096 N2=0 N3=0\nfile N0=0 N1=0 N2=0 N3=0\n");
        put(tree_file(tree, "/v2/job_%u%s/cgroup.threads", id, groups[i]), "%u\n", id);
    }
    put(tree_file(tree, "/proc/%u/task/%u/stat", id, id),
        "%u (a) R 1 1 1 0 -1 0 0 0 0 0 500 3 0 0 20 0 1 0 1 1 1 1 1 1 1 0 0 0 0 0 0 0 0 0 17 %d "
        "0\n",
        id, sj_cpuset_next(&step->info.cpus, -1));
}

/* An observer is busiest while its job is young. */
static struct sj_observer *observe_old_job(const struct node *node, const struct node_step *step)
{
    add_memory(&node->tree, step);
    setback_seconds = AGE_SECONDS;
    struct sj_observer *observer =
        sj_observer_start(&(struct sj_observed){.places = node->places,
                                                .info = step->info,
                                                .lists_placement = true,
                                                .ledger = step->ledger,
                                                .payer = sj_tenant_payer(step->tenant)});
    setback_seconds = 0;
    if (!observer)
        errx(1, "cannot observe a job");
    return observer;
}

struct helpers {
    struct sj_standby *standby;
    struct sj_observer *observer;
};

static void start_helpers(const struct node *node, struct helpers *helpers, bool observed)
{
    for (const struct node_step *step = node->steps; step; step = step->next) {
        if (!step->info.standby)
            continue;
        helpers->standby =
            sj_standby_start(step->ledger, step->tenant, &node->places, is_suspended);
        if (!helpers->standby)
            err(1, "cannot start a thread");
        helpers++->observer = observed ? observe_old_job(node, step) : NULL;
    }
}

static void check_bills(const struct node *node)
{
    for (const struct node_step *step = node->steps; step; step = step->next) {
        struct sj_account account = sj_tenant_poll(step->tenant, false).account;
        if (!account.idle_uj ||
            (step->load > 0 && sj_account_total_uj(&account) == account.idle_uj))
            errx(1, "job %u was not charged in full", step->info.job_id);
    }
}

/* Microseconds of CPU time a second. */
static double time_threads(struct node *node, double seconds)
{
    double us[KINDS] = {0}, total_us = 0;

    add_thread_us(us, -1);
    uint64_t began_ns = sj_now_ns();
    crowd_run(node, seconds);
    add_thread_us(us, 1);
    seconds = 1e-9 * (double)(sj_now_ns() - began_ns);
    for (size_t kind = 0; kind < KINDS; kind++) {
        printf(" %8.0f", us[kind] / seconds);
        total_us += us[kind] / seconds;
    }
    printf(" %8.0f\n", total_us);
    return total_us;
}

/* Until the meter has seen the newest job at work, and the standby threads have noticed. */
static void warm_up(struct node *node)
{
    const struct node_step *script = node->steps, *extern_step = script->next;

    for (int tries = 0;
         tries < 40 && script->load > 0 && !sj_tenant_poll(extern_step->tenant, false).at_ease;
         tries++)
        crowd_run(node, 0.25);
    crowd_run(node, WARM_SECONDS);
}

static double measure(size_t which)
{
    struct node *node = crowd_create(CROWD_CORES, which == CORES, 0);
    int jobs = cases[which].jobs;
    struct helpers helpers[jobs];

    memset(helpers, 0, sizeof(helpers));
    crowd_start_jobs(node, jobs);
    for (struct node_step *step = node->steps; which == ASLEEP && step; step = step->next)
        step->load = 0;
    struct sj_resident *resident = sj_resident_start(&node->places, NULL);
    start_helpers(node, helpers, which == PLACEMENT);
    warm_up(node);
    printf("%-20s %5d", cases[which].name, jobs);
    double us = time_threads(node, cases[which].seconds);
    check_bills(node);
    for (int job = 0; job < jobs; job++) {
        sj_observer_stop(helpers[job].observer);
        sj_standby_stop(helpers[job].standby);
    }
    sj_resident_stop(resident);
    node_destroy(node);
    return us;
}

int main(int argc, char **argv)
{
    double us[CASES];

    printf("Microseconds of CPU time a second, by thread. 384 simulated CPUs, %d users.\n"
           "                      jobs    meter   sensor  standby  archive     numa      all\n",
           CROWD_USERS);
    if (argc > 1)
        return measure(strtoul(argv[1], NULL, 10) % CASES) <= 0;
    for (size_t which = 0; which < CASES; which++)
        us[which] = measure(which);
    for (size_t which = 0; which < CASES; which++) {
        char goal[80];
        snprintf(goal, sizeof(goal), "256 jobs, %s, under 0.1%% of a core", cases[which].name);
        if (which != LARGE)
            judge(us[which] < GOAL_US, goal, "%.3f%%", us[which] / 1e4);
    }
    judge_growth("a second of metering, 256 to 2,560 jobs", us[USUAL] / 1e3, us[LARGE] / 1e3);
    return 0;
}
