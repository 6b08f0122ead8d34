/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread that keeps the archive up to date, so that a slow disk never delays the meter. */
#ifndef SJOULE_LEDGER_ARCHIVIST_H
#define SJOULE_LEDGER_ARCHIVIST_H

#include "ledger/ledger.h"

struct sj_archivist;

/* Load the baselines in `folder` into `saved`, then save what the ledger publishes: as soon as
 * something new is learned, and every few minutes. `root` tells which machine this is. */
struct sj_archivist *sj_archivist_start(const struct sj_ledger *ledger, const char *root,
                                        const char *folder, struct sj_lasting *saved,
                                        sj_log_fn log);

/* Save once more, and wait for that as long as it takes. */
void sj_archivist_stop(struct sj_archivist *archivist);

#endif
