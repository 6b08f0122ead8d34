/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rows of a CSV file. */
#ifndef SJOULE_SJOULE_REPORT_SHEET_H
#define SJOULE_SJOULE_REPORT_SHEET_H

#include <stddef.h>

#include "base/error.h"

#define SHEET_MAX_COLUMNS 256
#define SHEET_CELL_SIZE 160

/* Cells are UTF-8 without blanks around them, and cut to size. Those past `count` are empty. */
struct sheet_row {
    size_t line, count;
    char cells[SHEET_MAX_COLUMNS][SHEET_CELL_SIZE];
};

/* The file as UTF-8, to be freed. It may be UTF-8, UTF-16 with its mark, or Windows-1252. */
char *sheet_load(const char *path, struct sj_error *err);

/* Call `take` for each row that is not empty, until it returns other than 0; return that. */
int sheet_scan(const char *text, char delimiter, int (*take)(void *, const struct sheet_row *),
               void *arg);

#endif
