/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Clocks, medians and verdicts for the benchmarks. */
#include "bench/measure.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"

double cpu_us(pid_t pid)
{
    clockid_t clock = CLOCK_PROCESS_CPUTIME_ID;
    struct timespec used;

    if ((pid && clock_getcpuclockid(pid, &clock)) || clock_gettime(clock, &used))
        errx(1, "cannot read the CPU time of process %d", pid);
    return 1e6 * (double)used.tv_sec + 1e-3 * (double)used.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile(double *values, size_t count, double fraction)
{
    qsort(values, count, sizeof(*values), ascending);
    return values[(size_t)(fraction * (double)(count - 1))];
}

static double to_ms(struct timeval time)
{
    return 1e3 * (double)time.tv_sec + 1e-3 * (double)time.tv_usec;
}

struct cost command_cost(const char *const *command, int runs)
{
    double wall_ms[runs], cpu_ms[runs];
    posix_spawn_file_actions_t quiet;

    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
    for (int run = 0; run < runs; run++) {
        uint64_t began_ns = sj_now_ns();
        struct rusage usage;
        pid_t child;
        int status;
        if (posix_spawnp(&child, command[0], &quiet, NULL, (char *const *)command, environ) ||
            wait4(child, &status, 0, &usage) < 0 || status)
            errx(1, "%s %s failed", command[0], command[1]);
        wall_ms[run] = 1e-6 * (double)(sj_now_ns() - began_ns);
        cpu_ms[run] = to_ms(usage.ru_utime) + to_ms(usage.ru_stime);
    }
    posix_spawn_file_actions_destroy(&quiet);
    return (struct cost){quantile(wall_ms, (size_t)runs, 0.5), quantile(cpu_ms, (size_t)runs, 0.5)};
}

void judge(bool holds, const char *goal, const char *figure, ...)
{
    va_list args;

    printf("%s  %s: ", holds ? "HOLDS " : "MISSED", goal);
    va_start(args, figure);
    vprintf(figure, args);
    va_end(args);
    putchar('\n');
    fflush(stdout);
}

void judge_growth(const char *work, double usual_ms, double large_ms)
{
    char goal[128];

    snprintf(goal, sizeof(goal), "%s, no worse than linear", work);
    judge(large_ms <= 11 * usual_ms, goal, "%.1fx (%.3g to %.3g ms)", large_ms / usual_ms, usual_ms,
          large_ms);
}
