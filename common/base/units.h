/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Units, and the clock that all of them are measured by. */
#ifndef SJOULE_BASE_UNITS_H
#define SJOULE_BASE_UNITS_H

#include <stdint.h>
#include <time.h>

#define SJ_MS UINT64_C(1000000)
#define SJ_SECOND UINT64_C(1000000000)
#define SJ_MICRO UINT64_C(1000000)

#define SJ_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t sj_clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SJ_SECOND + (uint64_t)now.tv_nsec;
}

/* Monotonic, and the same in every process of a node. */
static inline uint64_t sj_now_ns(void)
{
    return sj_clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t sj_thread_cpu_ns(void)
{
    return sj_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline struct timespec sj_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SJ_SECOND), (long)(ns % SJ_SECOND)};
}

static inline uint64_t sj_energy_uj(double watts, uint64_t ns)
{
    return (uint64_t)(watts * (double)ns / 1e3 + 0.5);
}

static inline double sj_watts(uint64_t uj, uint64_t ns)
{
    return ns ? 1e3 * (double)uj / (double)ns : 0;
}

static inline uint64_t sj_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t sj_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t sj_clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return sj_min(sj_max(value, least), most);
}

/* a - b, or 0 where that would be negative. */
static inline uint64_t sj_excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

#endif
