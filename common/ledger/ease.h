/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Letting standby threads sleep. On a crowded node their wake-ups would cost more than the meter.
 *
 * They wake to see if their job was suspended, and if the meter is away. A job that uses CPU time
 * is not suspended, and a few threads are enough to watch the meter. */
#ifndef SJOULE_LEDGER_EASE_H
#define SJOULE_LEDGER_EASE_H

#include "ledger/ledger.h"

#define SJ_SENTRIES 4

/* Set each step's at_ease, and ring those that lose it. Call between sj_roster_update() and
 * sj_divide(). Only a tick shows who has been working. */
void sj_ease_review(struct sj_accounts *accounts, struct sj_slot *slots, bool tick);

#endif
