/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Clocks, medians and verdicts for the benchmarks. Any failure ends the program. */
#ifndef SJOULE_BENCH_MEASURE_H
#define SJOULE_BENCH_MEASURE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

/* Of all the threads of a process; 0 is this one. */
double cpu_us(pid_t pid);

/* Sorts the values. A fraction of 0.5 gives the median, and 1 the largest. */
double quantile(double *values, size_t count, double fraction);

struct cost {
    double wall_ms, cpu_ms;
};

/* The medians of some runs of a command, whose output is dropped. */
struct cost command_cost(const char *const *command, int runs);

/* Print one line of `make bench`'s summary. A goal that is missed is no failure. */
void judge(bool holds, const char *goal, const char *figure, ...) SJ_PRINTF(3, 4);

/* Ten times the input may take ten times as long, and a tenth more for noise. */
void judge_growth(const char *work, double usual_ms, double large_ms);

#endif
