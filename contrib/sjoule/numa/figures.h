/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of a report, the same in every format. Shares run from 0 to 1. */
#ifndef SJOULE_SJOULE_NUMA_FIGURES_H
#define SJOULE_SJOULE_NUMA_FIGURES_H

#include "sensors/device.h"
#include "sjoule/numa/report.h"

struct words {
    char text[400];
};

struct words words_of(const char *format, ...) SJ_PRINTF(1, 2);

/* Such as "1.25 GiB". */
struct words size_words(double bytes);

static inline struct sj_maybe ratio_of(double part, double whole)
{
    return whole > 0 ? sj_known(part / whole) : (struct sj_maybe){0};
}

static inline bool is_first_touch(const struct sj_profile *profile)
{
    return profile->method == SJ_METHOD_FAULTS;
}

/* A first touch weighs a page in a profile, but is no traffic: this counts the touches. */
double touches_of(const struct sj_profile *profile, uint64_t bytes);

/* Traffic as a size, or first touches as a number. */
struct words amount_words(const struct sj_profile *profile, uint64_t bytes);

struct sj_maybe score_of(const struct sj_profile *profile, const struct sj_tally *tally);
struct sj_maybe share_of(const struct sj_profile *profile, uint64_t bytes);
struct sj_maybe remote_share_of(const struct sj_tally *tally);
struct sj_maybe latency_of(const struct sj_area *area);
struct sj_maybe placed_share_of(const struct sj_profile *profile); /* the local one */
struct sj_maybe distance_of(const struct sj_geometry *geometry, size_t from, size_t to);

/* How many CPUs were busy. */
struct sj_maybe cpus_of(const struct sj_profile *profile, bool known, uint64_t cpu_ns);

/* The seconds from the profile's start to the middle of a slot, and the slot's mean. */
struct sj_maybe slot_of(const struct sj_profile *profile, const struct sj_timeline *timeline,
                        unsigned slot, double *seconds);

/* All hosts together. Where some have traffic, the others' first touches are left out. */
struct numa_whole {
    enum sj_method method;
    uint64_t samples;
    struct sj_maybe score, remote_share, placed_share;
    bool partial;
};

struct numa_whole whole_of(const struct numa_report *report);

/* The rows of a list, heaviest first, and then NULL. The caller frees the array. */
const void **ranked_rows(const struct sj_profile *profile, enum sj_list list);

/* The index of the greatest. */
size_t heaviest_of(const uint64_t *node_bytes, size_t count);

#endif
