/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The site's PUE, carbon intensity and price, and what they make of some joules. */
#ifndef SJOULE_SJOULE_REPORT_FACTORS_H
#define SJOULE_SJOULE_REPORT_FACTORS_H

#include <time.h>

#include "base/options.h"
#include "sensors/device.h"

#define JOULES_PER_KWH 3.6e6

/* By enum sj_factor: the facility's kWh, kg of CO2e, and cost in the site's currency. The last two
 * include the PUE where one is set. A figure is absent if its factor is not set, or if a table
 * that it needs has a gap in the span. */
struct impact {
    struct sj_maybe of[SJ_FACTORS];
};

struct factors;

/* Reads the tables that the options name. With no factor set it succeeds too. Fails on a bad
 * table, and on a bad line for a factor in sjoule.conf. */
struct factors *factors_load(const struct sj_options *options, struct sj_error *err);
void factors_destroy(struct factors *factors);

bool factors_has(const struct factors *factors, enum sj_factor factor);

/* Such as "EUR"; empty if the site names none. */
const char *factors_currency(const struct factors *factors);

/* For a reader: "1.2", "230 g/kWh", or the table's file and column. Empty if it is not set. */
const char *factors_source(const struct factors *factors, enum sj_factor factor);

/* For joules spread evenly from start up to end, or used at one instant if those are equal. */
struct impact factors_apply(struct factors *factors, double joules, time_t start, time_t end);

/* A message for each gap that factors_apply() has met, naming the table and the times; NULL past
 * the last. It lasts until the next call. Whoever shows an impact shows these too. */
const char *factors_gap(struct factors *factors, size_t index);

#endif
