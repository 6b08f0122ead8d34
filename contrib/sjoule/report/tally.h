/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's share of a statement. */
#ifndef SJOULE_SJOULE_REPORT_TALLY_H
#define SJOULE_SJOULE_REPORT_TALLY_H

#include "sjoule/report/statement.h"
#include "sjoule/runs/run.h"

/* Add what lies in the statement's range. A run that has not ended lasts until `now`. */
void tally_run(struct statement *statement, const struct run *run, time_t now);

#endif
