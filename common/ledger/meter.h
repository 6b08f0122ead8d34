/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one writer of the book. It settles once a second, and when a step asks. */
#ifndef SJOULE_LEDGER_METER_H
#define SJOULE_LEDGER_METER_H

#include "base/options.h"
#include "ledger/ledger.h"

struct sj_meter;

/* The caller holds SJ_LOCK_METER. Carries on from the published book. `root` is "/" on a live
 * machine. `saved`, which may be NULL, has baselines from an earlier boot. */
struct sj_meter *sj_meter_create(struct sj_ledger *ledger, const char *root,
                                 const struct sj_options *options, const struct sj_lasting *saved,
                                 sj_log_fn log, struct sj_error *err);
void sj_meter_destroy(struct sj_meter *meter);

/* Post the node's figures in this folder at each tick, for programs outside Slurm. */
void sj_meter_post_in(struct sj_meter *meter, const char *folder, const char *node);

/* For when new steps join another ledger. Its meter posts the figures, and the jobs here pay for
 * all that runs on their CPUs, which includes those steps. */
void sj_meter_yield_to_rival(struct sj_meter *meter);

/* Fails, with the cause, if there is no sensor to follow. */
int sj_meter_check_sensors(const struct sj_meter *meter, struct sj_error *err);

/* Wait for a request or the next tick, and serve it. Ring the desk's `asks` to end the wait. */
void sj_meter_serve(struct sj_meter *meter);

/* Read, charge and publish now, and pay those who asked. */
void sj_meter_settle(struct sj_meter *meter);

/* The same for everyone, with the work that is done once a second. */
void sj_meter_tick(struct sj_meter *meter);

#endif
