/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter's usual home: a thread in slurmd. */
#ifndef SJOULE_LEDGER_RESIDENT_H
#define SJOULE_LEDGER_RESIDENT_H

#include "base/options.h"
#include "ledger/usage.h"

/* Where one node's things are. */
struct sj_places {
    char root[256];   /* "/" on a live machine */
    char ledger[256]; /* its folder */
    char conf[512];   /* sjoule.conf */
    char node[128];   /* Slurm's name for it */
};

/* For a live machine. slurm_conf may be NULL. */
struct sj_places sj_places_of_node(const char *node, const char *slurm_conf);

struct sj_resident;

/* Returns at once. Whatever goes wrong later is logged once, and tried again. */
struct sj_resident *sj_resident_start(const struct sj_places *places, sj_log_fn log);

/* Waits a few seconds at most: a thread that is stuck on a disk is left behind. */
void sj_resident_stop(struct sj_resident *resident);

/* The node's account since its ledger was made; with `settled`, up to this moment. */
struct sj_usage sj_resident_usage(struct sj_resident *resident, bool settled);

#endif
