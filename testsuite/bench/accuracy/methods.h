/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways of billing that are compared. Each sees every interval, and loses no sample. */
#ifndef SJOULE_ACCURACY_METHODS_H
#define SJOULE_ACCURACY_METHODS_H

#include "bench/accuracy/world.h"

struct bill {
    double joules;
    double idle_joules; /* how much of that the method calls idle, if it tells them apart */
};

/* Models of other tools, from their published formulas. */
enum peer {
    PEER_SLURM,
    PEER_CEEMS,
    PEER_EAR,
    PEER_KEPLER,
    PEER_CPU_TIME, /* no tool: dynamic energy by CPU time, given the true idle power */
    PEERS
};

/* What this job is charged for the interval. */
double peer_joules(enum peer peer, const struct world *world, const struct seen *seen,
                   const struct seen_job *job);

/* sjoule's own baseline, prices and attribution, called as the meter calls them. */
struct ours;

struct ours *ours_create(const struct family *family, int cores);
void ours_destroy(struct ours *ours);
void ours_settle(struct ours *ours, const struct seen *seen);

/* So far, of the job at this index of the last interval. */
struct bill ours_bill(const struct ours *ours, int at);

#endif
