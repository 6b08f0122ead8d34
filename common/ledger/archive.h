/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What outlasts a reboot: learned baselines and daily totals, as text in one folder. */
#ifndef SJOULE_LEDGER_ARCHIVE_H
#define SJOULE_LEDGER_ARCHIVE_H

#include "base/error.h"
#include "ledger/book.h"

/* Fill in the sockets and baselines of `lasting`, which starts zeroed. Those of another `machine`
 * are left out, and damage is logged and left out. */
void sj_baselines_load(const char *folder, const char *machine, struct sj_lasting *lasting,
                       sj_log_fn log);

/* Writes nothing before something is learned. */
int sj_baselines_save(const char *folder, const char *machine, const struct sj_lasting *lasting,
                      struct sj_error *err);

/* Set this ledger's row for the day. A day with a reboot has a row for each ledger, so writing
 * again never counts anything twice. */
int sj_daily_save(const char *folder, uint64_t ledger_id, const struct sj_day *day,
                  struct sj_error *err);

#endif
