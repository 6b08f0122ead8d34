/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands that read a node, at two sizes. Argument: the path of sjoule. */
#include <err.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/crowd.h"
#include "bench/measure.h"

#define GOAL_MS 20
#define RUNS 15

enum work {
    SENSORS,
    SENSORS_JSON,
    TOP_ALONE,
    TOP,
    WORKS
};

static double run_ms(const char *program, const struct node *node, const char *command,
                     const char *flag)
{
    return command_cost((const char *[]){program, command, "--root", node->tree.path, "--conf",
                                         node->places.conf, flag, NULL},
                        RUNS)
        .wall_ms;
}

/* In a process of its own: a command would take long to close its thousands of descriptors. */
static pid_t start_slurmd(struct node *node, int jobs)
{
    pid_t child = -1;
    int ready[2];

    if (pipe(ready) < 0 || (child = fork()) < 0)
        err(1, "cannot start the jobs");
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        crowd_start_jobs(node, jobs);
        sj_resident_start(&node->places, NULL);
        crowd_run(node, 1.5);
        _exit(write(ready[1], "", 1) == 1 ? pause() : 1);
    }
    close(ready[1]);
    if (read(ready[0], &(char){0}, 1) != 1)
        errx(1, "the jobs did not start");
    close(ready[0]);
    return child;
}

static void measure(double ms[WORKS], const char *program, int cores, int npus, int jobs)
{
    struct node *node = crowd_create(cores, true, npus);

    ms[SENSORS] = run_ms(program, node, "sensors", NULL);
    ms[SENSORS_JSON] = run_ms(program, node, "sensors", "--json");
    ms[TOP_ALONE] = run_ms(program, node, "top", "--once");
    pid_t slurmd = start_slurmd(node, jobs);
    ms[TOP] = command_cost((const char *[]){program, "top", "--once", "--root", node->tree.path,
                                            "--node", node->places.node, NULL},
                           RUNS)
                  .wall_ms;
    kill(slurmd, SIGKILL);
    waitpid(slurmd, NULL, 0);
    node_destroy(node);
}

int main(int argc, char **argv)
{
    double small[WORKS], usual[WORKS], large[WORKS];

    if (argc != 2)
        errx(2, "usage: bench_commands SJOULE");
    /* Ten times 384 CPUs is past SJ_MAX_CPUS, so CPUs grow from a smaller node. */
    measure(small, argv[1], 96, 4, 8);
    measure(usual, argv[1], CROWD_CORES, 8, 256);
    measure(large, argv[1], 960, 40, 2560);
    printf("Starting the command takes %.1f ms.\n",
           command_cost((const char *[]){argv[1], "--version", NULL}, RUNS).wall_ms);
    judge(usual[SENSORS] < GOAL_MS, "sensors, under 20 ms", "%.1f ms", usual[SENSORS]);
    judge(usual[TOP] < GOAL_MS, "top --once with 256 jobs, under 20 ms", "%.1f ms", usual[TOP]);
    judge(usual[TOP_ALONE] < GOAL_MS, "top --once without slurmd, under 20 ms", "%.1f ms",
          usual[TOP_ALONE]);
    judge_growth("sensors, 192 to 1,920 CPUs", small[SENSORS], large[SENSORS]);
    judge_growth("sensors --json, 192 to 1,920 CPUs", small[SENSORS_JSON], large[SENSORS_JSON]);
    judge_growth("top without slurmd, 192 to 1,920 CPUs", small[TOP_ALONE], large[TOP_ALONE]);
    judge_growth("top, 256 to 2,560 jobs", usual[TOP], large[TOP]);
    return 0;
}
