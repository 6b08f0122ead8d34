/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of a completion record, for its writer and its reader. */
#ifndef SJOULE_SJOULE_RUNS_FIELDS_H
#define SJOULE_SJOULE_RUNS_FIELDS_H

#include "sjoule/runs/run.h"

enum field_type {
    FIELD_VERSION,
    FIELD_TEXT,   /* const char *; null if empty */
    FIELD_COUNT,  /* uint32_t */
    FIELD_TIME,   /* time_t; null if 0 */
    FIELD_DOUBLE, /* double */
    FIELD_FIGURE, /* struct sj_maybe */
    FIELD_COVERAGE,
    FIELD_REASON,
    FIELD_NUMA_SCORE, /* these two follow from the usage, and are not read */
    FIELD_PLACEMENT,
};

struct field {
    const char *name;
    size_t length; /* of the name */
    enum field_type type;
    size_t offset; /* in struct run */
};

/* In the order of a line. */
extern const struct field run_fields[];
extern const size_t run_nfields;

#endif
