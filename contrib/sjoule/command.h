/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands of sjoule share. */
#ifndef SJOULE_SJOULE_COMMAND_H
#define SJOULE_SJOULE_COMMAND_H

#include <jansson.h>
#include <libsmartcols/libsmartcols.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/options.h"
#include "sensors/device.h"

#define EXIT_USAGE 2

int cmd_check(int argc, char **argv);
int cmd_exporter(int argc, char **argv);
int cmd_job(int argc, char **argv);
int cmd_nodes(int argc, char **argv);
int cmd_numa(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_sensors(int argc, char **argv);
int cmd_top(int argc, char **argv);

/* Print "sjoule: ..." on standard error, and return EXIT_FAILURE. */
int complain(const char *format, ...) SJ_PRINTF(1, 2);

/* For a bad command line: point to --help, and return EXIT_USAGE. With `argument` NULL, getopt has
 * named the fault already. */
int usage_error(const char *command, const char *argument);

/* A command can only end when there is no memory. */
static inline void *or_exit(void *memory)
{
    if (!memory)
        exit(complain("out of memory"));
    return memory;
}

/* Zeroed. */
static inline void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

/* Room for one more in an array that only this has sized. It doubles at each power of two. */
static inline void *grow_by_one(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : or_exit(reallocarray(array, count ? 2 * count : 1, size));
}

/* Release it with free(). */
char *formatted(const char *format, va_list args) SJ_PRINTF(1, 0);

/* In place. Slurm keeps a cluster's name so, and finds nothing under another. */
char *lower_case(char *text);

void log_to_stderr(enum sj_log_level level, const char *message);

/* From `path`, or if that is NULL from the site's file. Bad lines are reported and skipped. Fails
 * only if a file that was named does not exist. */
int load_options(struct sj_options *options, const char *path);

/* Whether a number is whole and not negative, and fits an integer. */
static inline bool is_whole(double value)
{
    return value >= 0 && value < 0x1p63 && value == (double)(int64_t)value;
}

/* A JSON string of any bytes: what is not UTF-8 becomes '?'. */
json_t *json_text(const char *text);

/* These are null for an empty text and for an absent figure. A whole number has no point. */
json_t *json_text_or_null(const char *text);
json_t *json_figure(struct sj_maybe figure);

/* Print and release a document. NULL stands for one that could not be built. */
int print_json(json_t *document);

struct column {
    const char *title;
    int flags; /* SCOLS_FL_* */
};

/* Tables show control characters as escapes. */
struct libscols_table *table_create(const struct column *columns, size_t count);
void table_cell(struct libscols_line *row, size_t column, const char *format, ...) SJ_PRINTF(3, 4);

/* These show "-" for an empty text and for an absent figure. `format` takes one double. */
void table_text(struct libscols_line *row, size_t column, const char *text);
void table_figure(struct libscols_line *row, size_t column, const char *format,
                  struct sj_maybe figure);

/* Print a table that has rows, and release it. */
void table_print(struct libscols_table *table);

#endif
