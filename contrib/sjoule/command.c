/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands share: messages, options, JSON and tables. */
#include "sjoule/command.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int complain(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fputs("sjoule: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    return EXIT_FAILURE;
}

int usage_error(const char *command, const char *argument)
{
    if (argument)
        complain("unexpected argument '%s'", argument);
    fprintf(stderr, "Try 'sjoule %s --help'.\n", command);
    return EXIT_USAGE;
}

char *formatted(const char *format, va_list args)
{
    char *text;

    return or_exit(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *lower_case(char *text)
{
    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text;
}

void log_to_stderr(enum sj_log_level level, const char *message)
{
    (void)level;
    complain("%s", message);
}

int load_options(struct sj_options *options, const char *path)
{
    char site[512];

    if (path && access(path, F_OK) < 0) {
        complain("%s: %m", path);
        return -1;
    }
    sj_options_locate(getenv("SLURM_CONF"), site, sizeof(site));
    sj_options_load(options, path ? path : site, log_to_stderr);
    return 0;
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);

    if (!ascii)
        return string;
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *json_text_or_null(const char *text)
{
    return *text ? json_text(text) : json_null();
}

json_t *json_figure(struct sj_maybe figure)
{
    if (!figure.known || !isfinite(figure.value))
        return json_null();
    return is_whole(figure.value) ? json_integer((json_int_t)figure.value)
                                  : json_real(figure.value);
}

int print_json(json_t *document)
{
    if (!document)
        return complain("out of memory");
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(document);
    return EXIT_SUCCESS;
}

struct libscols_table *table_create(const struct column *columns, size_t count)
{
    struct libscols_table *table = scols_new_table();

    if (!table)
        exit(complain("out of memory"));
    /* A path or a reason that is cut to the terminal's width is no use. */
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
    for (size_t i = 0; i < count; i++)
        scols_table_new_column(table, columns[i].title, 0, columns[i].flags);
    return table;
}

void table_cell(struct libscols_line *row, size_t column, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = formatted(format, args);
    va_end(args);
    scols_line_refer_data(or_exit(row), column, text);
}

void table_text(struct libscols_line *row, size_t column, const char *text)
{
    table_cell(row, column, "%s", *text ? text : "-");
}

void table_figure(struct libscols_line *row, size_t column, const char *format,
                  struct sj_maybe figure)
{
    table_cell(row, column, figure.known ? format : "-", figure.value);
}

void table_print(struct libscols_table *table)
{
    if (scols_table_get_nlines(table))
        scols_print_table(table);
    scols_unref_table(table);
}
