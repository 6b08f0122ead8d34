/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a dated table keeps its times and its values. */
#ifndef SJOULE_SJOULE_REPORT_LAYOUT_H
#define SJOULE_SJOULE_REPORT_LAYOUT_H

#include "base/options.h"
#include "sjoule/report/moment.h"
#include "sjoule/report/sheet.h"

#define NO_COLUMN (-1)

struct layout {
    char delimiter;
    size_t first_line; /* with a date and a number */
    size_t columns;    /* that have titles */
    int start_date, start_time, end_date, end_time, value;
    bool serial; /* the dates are bare numbers */
    char time_title[SHEET_CELL_SIZE], value_title[SHEET_CELL_SIZE];
};

/* `column` is what the site calls the values' column; empty to have it found. */
int layout_find(struct layout *layout, const char *text, enum sj_factor factor, const char *column,
                struct sj_error *err);

struct times {
    struct moment start, end;
    bool has_end;
    char text[2 * SHEET_CELL_SIZE]; /* of the last that was tried, for a message */
};

/* False if a row's times cannot be read. */
bool layout_times(const struct layout *layout, const struct sheet_row *row, enum order order,
                  struct times *times);

#endif
