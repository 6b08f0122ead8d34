/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From each channel's energy to the interval that attribution takes. */
#ifndef SJOULE_LEDGER_FLOWS_H
#define SJOULE_LEDGER_FLOWS_H

#include "base/options.h"
#include "ledger/book.h"

/* Fill in the flows of an interval whose length and busy times are set, and learn the baselines
 * from it. `busy_known` is false where those times could not be read. */
void sj_flows_fill(struct sj_interval *interval, struct sj_book *book,
                   const struct sj_layout *layout, const struct sj_energy *energy,
                   const struct sj_options *options, bool busy_known);

#endif
