/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of a statement, as each format names and shows them. */
#ifndef SJOULE_SJOULE_REPORT_FIELDS_H
#define SJOULE_SJOULE_REPORT_FIELDS_H

#include "sjoule/report/statement.h"

struct field {
    const char *name;  /* in JSON and CSV, or NULL */
    const char *title; /* in a table, or NULL */
    enum figure figure;
    double divisor;
    int decimals; /* in a table, for figures of a usual size */
    enum {
        OF_JOBS = 1,
        OF_NODES = 2,
        OF_BOTH = 3
    } of;
};

/* The statement's field after this one, or its first after NULL; NULL after the last. A factor
 * that is not set has none. */
const struct field *field_next(const struct statement *statement, const struct field *field);

struct sj_maybe field_value(const struct field *field, const struct figures *figures);

/* More than the field's own where the total is so small that it would show as 0. */
int field_decimals(const struct statement *statement, const struct field *field);

/* The field of a figure that has a title. */
const struct field *field_of(const struct statement *statement, enum figure figure);

#endif
