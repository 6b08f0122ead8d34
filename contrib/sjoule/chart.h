/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Charts inside a page of html.h. Labels may hold any bytes. */
#ifndef SJOULE_SJOULE_CHART_H
#define SJOULE_SJOULE_CHART_H

#include <stddef.h>
#include <stdio.h>

#include "sensors/device.h"

struct chart_point {
    double seconds;
    struct sj_maybe figure; /* an absent one breaks the line */
};

/* A figure over time. The axis runs from 0 to `top`, or with 0 to what fits the figures. */
void chart_line(FILE *out, const char *unit, double top, const struct chart_point *points,
                size_t count);

#define CHART_MAX_PARTS 6

struct chart_bar {
    const char *label;
    struct sj_maybe parts[CHART_MAX_PARTS];
};

/* A row for each bar, stacked from `nparts` parts. With more than one, `names` is the legend. */
void chart_bars(FILE *out, const char *unit, const char *const *names, size_t nparts,
                const struct chart_bar *bars, size_t count);

/* The same upright, for periods of time. Only some of the labels are shown. */
void chart_columns(FILE *out, const char *unit, const char *const *names, size_t nparts,
                   const struct chart_bar *bars, size_t count);

#endif
