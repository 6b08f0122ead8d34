/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Learning the idle power of one socket's package or DRAM. Pure. */
#ifndef SJOULE_LEDGER_BASELINE_H
#define SJOULE_LEDGER_BASELINE_H

#include "ledger/attribution.h"

/* Periods of one kind, added up. The oldest fade. */
struct sj_periods {
    double joules, busy_seconds, seconds;
};

/* Holds no pointer, so it can lie in shared memory. Zeroed is new. */
struct sj_baseline {
    struct sj_periods quiet;
    struct sj_periods loaded; /* gives the watts of a busy core, to correct the quiet ones by */
    bool learned;             /* three quiet seconds have been seen */
    double quiet_seen_seconds;

    struct sj_periods open; /* the period being filled */
    double open_node_busy_seconds;
    bool open_spoiled;
    double recent_load; /* busy cores in the last full period */
};

struct sj_observation {
    uint64_t ns, uj;
    bool exact;                     /* energy and busy time were both measured */
    uint64_t busy_ns, node_busy_ns; /* of cores: a second thread adds little power */
    int cores, node_cores;
};

/* Each socket's time and load over an interval. Its energy, and `exact`, are left to the caller. */
void sj_observe_sockets(struct sj_observation seen[SJ_MAX_SOCKETS], const struct sj_layout *layout,
                        const struct sj_interval *interval);

void sj_baseline_observe(struct sj_baseline *baseline, const struct sj_observation *seen);

/* The idle energy of this interval. Until baseline->learned it is a guess: from what quiet there
 * has been or, with none, from the rule that full load triples a socket's idle power. */
uint64_t sj_baseline_idle_uj(const struct sj_baseline *baseline, const struct sj_observation *seen);

/* Start from what an earlier boot learned. Fresh quiet periods soon outweigh it, since firmware
 * settings may have changed. */
void sj_baseline_restore(struct sj_baseline *baseline, struct sj_periods quiet,
                         struct sj_periods loaded);

#endif
