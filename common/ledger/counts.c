/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Following every CPU's counters. */
#include "ledger/counts.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/thread.h"
#include "base/units.h"

#define MAKE_WAY_NS (600 * SJ_SECOND)
/* For each nanosecond. A tool that programs the registers itself leaves nonsense in them. */
#define MOST_EVENTS 200

struct cpu {
    bool open, known;
    int fds[SJ_COUNTS];
    struct sj_counted last;
    double giga[SJ_COUNTS];
};

/* While `out`, all but the first four belong to the thread. */
struct sj_counts {
    bool out, late;
    pthread_t thread;
    sj_bell done;
    struct sj_cpuset wanted;
    uint64_t away_until_ns;
    int nopen;
    struct cpu cpus[SJ_MAX_CPUS];
};

struct sj_counts *sj_counts_create(const struct sj_root *root)
{
    return sj_counters_exist(root) ? calloc(1, sizeof(struct sj_counts)) : NULL;
}

static void release_unwanted(struct sj_counts *counts)
{
    for (int number = 0; counts->nopen && number < SJ_MAX_CPUS; number++) {
        struct cpu *cpu = &counts->cpus[number];
        if (!cpu->open || sj_cpuset_has(&counts->wanted, number))
            continue;
        sj_counters_close(cpu->fds);
        cpu->open = cpu->known = false;
        counts->nopen--;
    }
}

void sj_counts_destroy(struct sj_counts *counts)
{
    if (!counts || (counts->out && !sj_thread_join(counts->thread, SJ_SECOND)))
        return;
    counts->wanted = (struct sj_cpuset){0};
    release_unwanted(counts);
    free(counts);
}

/* False if the counters are not ours alone. */
static bool follow(struct sj_counts *counts, int number)
{
    struct cpu *cpu = &counts->cpus[number];
    struct sj_counted before = cpu->last;

    cpu->known = cpu->open;
    if (!cpu->open && sj_counters_open(cpu->fds, number) < 0)
        return false;
    counts->nopen += !cpu->open;
    cpu->open = true;
    if (sj_counters_read(cpu->fds, &cpu->last) < 0)
        return false;
    uint64_t ns = cpu->last.enabled_ns - before.enabled_ns;
    uint64_t running_ns = cpu->last.running_ns - before.running_ns;
    for (int i = 0; cpu->known && i < SJ_COUNTS; i++) {
        cpu->giga[i] = (double)(cpu->last.counts[i] - before.counts[i]) / (double)sj_max(ns, 1);
        if (cpu->giga[i] > MOST_EVENTS)
            return false;
    }
    return !cpu->known || running_ns >= ns - ns / 100;
}

static void *run(void *arg)
{
    struct sj_counts *counts = arg;

    SJ_FOR_EACH_CPU (number, &counts->wanted) {
        if (follow(counts, number))
            continue;
        counts->wanted = (struct sj_cpuset){0};
        counts->away_until_ns = sj_now_ns() + MAKE_WAY_NS;
    }
    release_unwanted(counts);
    sj_bell_ring(&counts->done);
    return NULL;
}

/* The daemon needs its descriptors more. */
static bool can_afford(const struct sj_cpuset *cpus)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    return (rlim_t)sj_cpuset_count(cpus) * SJ_COUNTS <= limit.rlim_cur / 2;
}

void sj_counts_request(struct sj_counts *counts, const struct sj_cpuset *cpus)
{
    if (!counts || (counts->late = !sj_counts_wait(counts, 0)))
        return;
    bool may = sj_now_ns() >= counts->away_until_ns && can_afford(cpus);
    counts->wanted = may ? *cpus : (struct sj_cpuset){0};
    if (!counts->wanted.used && !counts->nopen)
        return;
    counts->done = 0;
    counts->out = sj_thread_start(&counts->thread, "sjoule-counts", run, counts) == 0;
    counts->late = !counts->out;
}

bool sj_counts_wait(struct sj_counts *counts, uint64_t timeout_ns)
{
    if (!counts || !counts->out)
        return true;
    if (timeout_ns)
        sj_bell_wait(&counts->done, 0, sj_now_ns() + timeout_ns);
    if (!counts->done)
        return false;
    pthread_join(counts->thread, NULL);
    counts->out = false;
    return true;
}

void sj_counts_fill(struct sj_counts *counts, struct sj_second *second)
{
    if (!counts || counts->late || !sj_counts_wait(counts, 0))
        return;
    SJ_FOR_EACH_CPU (number, &counts->wanted) {
        second->cpus[number].has_counts = counts->cpus[number].known;
        for (int i = 0; i < SJ_COUNTS; i++)
            second->cpus[number].giga[i] = counts->cpus[number].giga[i];
    }
}
