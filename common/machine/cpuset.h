/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of CPUs, and the kernel's two ways to write them. */
#ifndef SJOULE_MACHINE_CPUSET_H
#define SJOULE_MACHINE_CPUSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SJ_MAX_CPUS 2048

/* Holds no pointer, so it can lie in shared memory. Zeroed is empty. */
struct sj_cpuset {
    uint32_t used; /* words below this one may have bits: loops over small sets stop early */
    uint64_t words[SJ_MAX_CPUS / 64];
};

/* cpu must be below SJ_MAX_CPUS. */
static inline void sj_cpuset_add(struct sj_cpuset *set, int cpu)
{
    set->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
    if (set->used <= (uint32_t)cpu / 64)
        set->used = (uint32_t)cpu / 64 + 1;
}

static inline bool sj_cpuset_has(const struct sj_cpuset *set, int cpu)
{
    return cpu >= 0 && cpu < SJ_MAX_CPUS && (set->words[cpu / 64] >> cpu % 64 & 1);
}

/* The first CPU above `after`, or -1. */
static inline int sj_cpuset_next(const struct sj_cpuset *set, int after)
{
    unsigned word = (unsigned)(after + 1) / 64;
    uint64_t mask = ~UINT64_C(0) << (unsigned)(after + 1) % 64;

    for (; word < set->used && word < SJ_MAX_CPUS / 64; word++, mask = ~UINT64_C(0))
        if (set->words[word] & mask)
            return (int)word * 64 + __builtin_ctzll(set->words[word] & mask);
    return -1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument
#define SJ_FOR_EACH_CPU(cpu, set)                                                                  \
    for (int cpu = sj_cpuset_next(set, -1); (cpu) >= 0; (cpu) = sj_cpuset_next(set, cpu))
// NOLINTEND(bugprone-macro-parentheses)

int sj_cpuset_count(const struct sj_cpuset *set);
bool sj_cpuset_equal(const struct sj_cpuset *a, const struct sj_cpuset *b);
bool sj_cpuset_overlaps(const struct sj_cpuset *a, const struct sj_cpuset *b);
void sj_cpuset_intersect(struct sj_cpuset *set, const struct sj_cpuset *other);

/* "0-3,8" and "ff,00000001". EINVAL for other text, ERANGE for a CPU past SJ_MAX_CPUS. */
int sj_cpuset_parse_list(struct sj_cpuset *set, const char *text);
int sj_cpuset_parse_mask(struct sj_cpuset *set, const char *text);

/* Enough for the list of any set. */
#define SJ_CPULIST_BYTES (SJ_MAX_CPUS * 4)

void sj_cpuset_format(const struct sj_cpuset *set, char *text, size_t size);

#endif
