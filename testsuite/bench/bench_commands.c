/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands that read a node, at two sizes. Argument: the path of sjoule. */
#include <err.h>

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

static void measure(double ms[WORKS], const char *program, int cores, int npus, int jobs)
{
    struct node *node = crowd_create(cores, true, npus);

    ms[SENSORS] = run_ms(program, node, "sensors", NULL);
    ms[SENSORS_JSON] = run_ms(program, node, "sensors", "--json");
    ms[TOP_ALONE] = run_ms(program, node, "top", "--once");
    crowd_start_jobs(node, jobs);
    struct sj_resident *resident = sj_resident_start(&node->places, NULL);
    crowd_run(node, 1.5);
    ms[TOP] = command_cost((const char *[]){program, "top", "--once", "--root", node->tree.path,
                                            "--node", node->places.node, NULL},
                           RUNS)
                  .wall_ms;
    sj_resident_stop(resident);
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
