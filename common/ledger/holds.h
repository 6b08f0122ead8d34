/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which steps hold which accelerators: as a GRES, or else as the driver's owner. */
#ifndef SJOULE_LEDGER_HOLDS_H
#define SJOULE_LEDGER_HOLDS_H

#include "ledger/roster.h"

/* Enough for every step of a full node to hold two devices, or a thousand to hold sixteen. */
#define SJ_MAX_HOLDS ((size_t)2 * SJ_MAX_STEPS)

/* Fill in `holds` for struct sj_site, and return their number. */
size_t sj_holds_find(struct sj_hold holds[SJ_MAX_HOLDS], const struct sj_book *book,
                     const struct sj_roster *roster, const struct sj_root *root);

/* True if some step has a GRES, and holds no accelerator. */
bool sj_holds_strand_a_step(const struct sj_accounts *accounts, const struct sj_hold *holds,
                            size_t count);

/* An accelerator's gap belongs to the jobs that had it when the gap began. Once others have it, it
 * is neither bridged at their power nor made up for: its energy is absent until it is read again.
 */
void sj_holds_end_gaps(struct sj_book *book, struct sj_interval *interval,
                       const struct sj_hold *holds, size_t count);

#endif
