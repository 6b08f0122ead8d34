/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that a steady node spends on metering, in real time: slurmd's threads and the extern steps'.
 * Arguments, to measure one case: JOBS SECONDS [cores] */
#include <err.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "bench/crowd.h"
#include "bench/measure.h"
#include "ledger/standby.h"

#define GOAL_US 1000
#define WARM_SECONDS 3

static const char *const threads[] = {"sjoule-meter", "sjoule-sensor", "sjoule-standby",
                                      "sjoule-archive"};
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

static void start_standbys(const struct node *node, struct sj_standby **standbys)
{
    for (const struct node_step *step = node->steps; step; step = step->next)
        if (step->info.standby && !(*standbys++ = sj_standby_start(step->ledger, step->tenant,
                                                                   &node->places, is_suspended)))
            err(1, "cannot start a thread");
}

static void check_bills(const struct node *node)
{
    for (const struct node_step *step = node->steps; step; step = step->next) {
        struct sj_account account = sj_tenant_poll(step->tenant, false).account;
        if (sj_account_total_uj(&account) <= account.idle_uj)
            errx(1, "job %u was not charged for its work", step->info.job_id);
    }
}

/* Microseconds of CPU time a second. */
static double measure(int jobs, double seconds, bool core_counters)
{
    struct node *node = crowd_create(CROWD_CORES, core_counters, 0);
    struct sj_standby **standbys = calloc((size_t)jobs, sizeof(struct sj_standby *));
    double us[KINDS] = {0}, total_us = 0;

    crowd_start_jobs(node, jobs);
    struct sj_resident *resident = sj_resident_start(&node->places, NULL);
    start_standbys(node, standbys);
    crowd_run(node, WARM_SECONDS);
    add_thread_us(us, -1);
    uint64_t began_ns = sj_now_ns();
    crowd_run(node, seconds);
    add_thread_us(us, 1);
    seconds = 1e-9 * (double)(sj_now_ns() - began_ns);
    check_bills(node);
    printf("%-20s %5d", core_counters ? "packages, 192 cores" : "packages, DRAM", jobs);
    for (size_t kind = 0; kind < KINDS; kind++) {
        printf(" %8.0f", us[kind] / seconds);
        total_us += us[kind] / seconds;
    }
    printf(" %8.0f\n", total_us);
    for (int job = 0; job < jobs; job++)
        sj_standby_stop(standbys[job]);
    free(standbys);
    sj_resident_stop(resident);
    node_destroy(node);
    return total_us;
}

int main(int argc, char **argv)
{
    printf("Microseconds of CPU time a second, by thread. 384 simulated CPUs, %d users.\n"
           "sensors               jobs    meter   sensor  standby  archive      all\n",
           CROWD_USERS);
    if (argc > 2)
        return measure((int)strtol(argv[1], NULL, 10), strtod(argv[2], NULL), argc > 3) <= 0;
    double usual_us = measure(256, 8, false), cores_us = measure(256, 8, true),
           large_us = measure(2560, 8, false);
    judge(usual_us < GOAL_US, "256 jobs, under 0.1% of a core", "%.3f%%", usual_us / 1e4);
    judge(cores_us < GOAL_US, "256 jobs and 192 core counters, under 0.1% of a core", "%.3f%%",
          cores_us / 1e4);
    judge(large_us <= 10 * usual_us, "2,560 jobs, at most 10x the cost of 256", "%.1fx (%.2f%%)",
          large_us / usual_us, large_us / 1e4);
    return 0;
}
