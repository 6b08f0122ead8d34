/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stretch of time for which each row of a dated table holds. */
#ifndef SJOULE_SJOULE_REPORT_PERIODS_H
#define SJOULE_SJOULE_REPORT_PERIODS_H

#include <stddef.h>

#include "sjoule/report/calendar.h"

struct period {
    struct moment from, to; /* as written */
    bool has_to;
    uint32_t line;
    double value;       /* NAN where the cell has none */
    struct range range; /* worked out here */
};

struct periods {
    struct period *rows;
    size_t count;
    bool changes;   /* a row without an end holds until the next, however far that is */
    bool sure_zone; /* the table or the site names the zone that TZ is set to */
};

/* Give each row its range in the local zone, sort them, and drop those without a value. */
int periods_settle(struct periods *periods, struct sj_error *err);

#endif
