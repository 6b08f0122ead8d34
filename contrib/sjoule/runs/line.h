/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run as one line of JSON: the completion record of doc/records.md. */
#ifndef SJOULE_SJOULE_RUNS_LINE_H
#define SJOULE_SJOULE_RUNS_LINE_H

#include <jansson.h>

#include "sjoule/runs/run.h"

#define RUN_LINE_VERSION 1

/* NULL without memory. */
json_t *run_to_json(const struct run *run);

/* Add the record's fields for a usage to `object`. */
void run_usage_to_json(json_t *object, const struct run_usage *usage);

/* Ends in a newline; for free(). NULL without memory. */
char *run_to_line(const struct run *run);

enum run_line {
    RUN_LINE_READ,
    RUN_LINE_TORN,  /* cut short, or no record */
    RUN_LINE_NEWER, /* of a version that this one cannot read */
};

/* `line` ends in NUL, with or without a newline. It is written to, and the run's texts point into
 * it. This needs only libc and jansson. */
enum run_line run_from_line(char *line, struct run *run);

#endif
