/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of runs, by cluster, job id and submit time. */
#ifndef SJOULE_SJOULE_RUNS_SEEN_H
#define SJOULE_SJOULE_RUNS_SEEN_H

#include "sjoule/runs/run.h"

/* Zeroed is empty. */
struct run_set {
    uint64_t *keys;
    size_t count, capacity;
};

/* 1 if the run is new, 0 if it was there, -1 without memory. */
int run_set_add(struct run_set *set, const struct run *run);
void run_set_clear(struct run_set *set);

#endif
