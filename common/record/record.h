/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An account as Slurm stores it: whole joules, and a value for each TRES. */
#ifndef SJOULE_RECORD_RECORD_H
#define SJOULE_RECORD_RECORD_H

#include "ledger/usage.h"
#include "numa/job/call.h"

/* Sites keep these for years, so a name never changes its meaning. The parts come first, in the
 * order of enum sj_part. */
enum sj_tres {
    SJ_TRES_IDLE = SJ_PARTS,
    SJ_TRES_ESTIMATED,
    SJ_TRES_METERED_SECONDS,
    SJ_TRES_NUMA_LOCAL,
    SJ_TRES_NUMA_DIE,
    SJ_TRES_NUMA_SOCKET,
    SJ_TRES_NUMA_OTHER,
    SJ_TRES_NUMA_COST,
    SJ_TRES_PLACED_LOCAL,
    SJ_TRES_PLACED_REMOTE,
    SJ_TRES_COUNT
};

/* Without its type, which is "ic". */
const char *sj_tres_name(int tres);

struct sj_record {
    bool measured; /* otherwise all is 0, and no TRES of energy is known */
    bool whole_job;
    uint64_t joules; /* exactly the sum of the parts */
    uint32_t watts, mean_watts;
    bool has_watts; /* false in the first second or so, when `watts` is the mean */
    struct {
        bool known;
        uint64_t value;
    } tres[SJ_TRES_COUNT];
};

/* A whole job is rounded. A step is rounded down, so that steps never add up to more than it. */
struct sj_record sj_record_of(const struct sj_usage *usage);

void sj_record_add_numa(struct sj_record *record, const struct sj_numa_figures *figures);

/* Slurm's plugins cannot see each other, so the energy plugin leaves its last answer here for the
 * jobacct_gather wrapper in the same process. Slurm serialises their calls. */
void sj_record_leave(const struct sj_record *record);

/* NULL if none was left. */
const struct sj_record *sj_record_last(void);

/* The other way: before each poll the wrapper says how many tasks Slurm still lists. */
void sj_record_expect(int tasks);

/* 0 without the wrapper. */
int sj_record_tasks(void);

#endif
