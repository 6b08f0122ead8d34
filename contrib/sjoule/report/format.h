/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a site says about a dated table, where the table leaves doubt. */
#ifndef SJOULE_SJOULE_REPORT_FORMAT_H
#define SJOULE_SJOULE_REPORT_FORMAT_H

#include "base/options.h"
#include "sjoule/report/moment.h"

/* Zeroed, it says nothing. */
struct format {
    char column[SJ_PATH_OPTION_SIZE], unit[SJ_PATH_OPTION_SIZE];
    char zone[64]; /* a value for TZ */
    enum order order;
    char mark;
    bool changes, steps; /* as in struct periods, or the opposite */
};

/* From such as "column=Life cycle, unit=g/kWh, zone=UTC". */
int format_parse(struct format *format, const char *text, struct sj_error *err);

/* Fill in what the site left open and the title of the time column tells. */
void format_take_title(struct format *format, const char *title);

#endif
