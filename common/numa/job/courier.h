/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread in slurmd that takes profiles from /run to ProfileDirectory. */
#ifndef SJOULE_NUMA_JOB_COURIER_H
#define SJOULE_NUMA_JOB_COURIER_H

#include "ledger/resident.h"

struct sj_courier;

/* A failure is logged once, and tried again. */
struct sj_courier *sj_courier_start(const struct sj_places *places, sj_log_fn log);

/* A thread that is stuck on the file system is left behind. */
void sj_courier_stop(struct sj_courier *courier);

/* What the thread does. Take every profile that waits to `directory`, or with "" drop it. One that
 * cannot be written stays, and delays no other. */
int sj_courier_deliver(const struct sj_places *places, const char *directory, struct sj_error *err);

/* Clear up after extern steps that were killed or never started: their last profile is final. */
void sj_courier_tidy(const struct sj_places *places);

#endif
