/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A factor over time: a constant, or dated tables. */
#ifndef SJOULE_SJOULE_REPORT_DATED_H
#define SJOULE_SJOULE_REPORT_DATED_H

#include "base/options.h"
#include "sjoule/report/calendar.h"

struct span {
    struct range range;
    double value; /* in the unit of enum sj_factor */
    uint32_t file, line;
};

struct dated {
    struct span *spans; /* in order, and apart; to be freed even after a failure */
    size_t count;
    const char *currency; /* NULL if the values name none */
    char source[400];
};

/* The factor's key in sjoule.conf. */
const char *dated_key(enum sj_factor factor);

/* `option` must be set. */
int dated_load(struct dated *dated, enum sj_factor factor, const struct sj_factor_option *option,
               struct sj_error *err);

#endif
