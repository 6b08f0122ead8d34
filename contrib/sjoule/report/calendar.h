/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Local time, and ranges of it by name. A civil time is a clock's reading, as in moment.h. */
#ifndef SJOULE_SJOULE_REPORT_CALENDAR_H
#define SJOULE_SJOULE_REPORT_CALENDAR_H

#include <time.h>

#include "base/error.h"
#include "sjoule/report/moment.h"

#define DAY_SECONDS 86400
#define END_OF_TIME INT64_C(253402300800) /* the year 10000 */

/* From start up to, but without, end. */
struct range {
    time_t start, end;
};

struct tm civil_fields(int64_t civil);
int64_t civil_of(time_t time);

/* Move by so many years, quarters, months, days or seconds. */
int64_t civil_add(int64_t civil, enum precision unit, int64_t count);

/* The instants at which the local clock reads `civil`, and how many differ: 2 in the hour that is
 * repeated in autumn, and 0 in the one skipped in spring, when both are as if it had not been. */
int civil_instants(int64_t civil, time_t *first, time_t *last);

/* The first of those. */
time_t civil_instant(int64_t civil);

struct time_text {
    char text[32];
};

/* In local time, by strftime. */
struct time_text time_text(time_t time, const char *format);

/* A date with or without a time, or now, today or yesterday, perhaps with an amount as in
 * now-7days. A year, month or day gives all of it; a time gives an empty range. Also this-month,
 * last-month and the same for a year. */
int range_parse(struct range *range, const char *text, time_t now, struct sj_error *err);

#endif
