/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's thread that reports suspension, and is the meter while slurmd is away. */
#ifndef SJOULE_LEDGER_STANDBY_H
#define SJOULE_LEDGER_STANDBY_H

#include "ledger/resident.h"
#include "ledger/tenant.h"

struct sj_standby;

/* `is_suspended` is called on that thread every few seconds, unless the job is seen to work.
 * The ledger and the tenant must outlive it. */
struct sj_standby *sj_standby_start(struct sj_ledger *ledger, const struct sj_tenant *tenant,
                                    const struct sj_places *places, bool (*is_suspended)(void));

/* False if the thread is stuck and was left behind, still using the ledger. */
bool sj_standby_stop(struct sj_standby *standby);

#endif
