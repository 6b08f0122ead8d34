/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A statement for programs and spreadsheets: JSON and CSV. */
#include <csv.h>
#include <string.h>

#include "sjoule/command.h"
#include "sjoule/report/fields.h"
#include "sjoule/report/outline.h"
#include "sjoule/report/print.h"

#define STATEMENT_VERSION 1
#define ISO_8601 "%FT%T%z"

struct listing {
    const struct statement *statement;
    json_t *list;
};

static json_t *with_figures(const struct statement *statement, json_t *object,
                            const struct figures *figures)
{
    for (const struct field *field = NULL; (field = field_next(statement, field));)
        if (field->name)
            json_object_set_new(object, field->name, json_figure(field_value(field, figures)));
    return object;
}

static void list_account(const struct outline_line *line, void *arg)
{
    const struct listing *listing = arg;

    if (line->group)
        return;
    json_t *names = json_pack("{so so}", "account", json_text_or_null(line->account), "parent",
                              json_text_or_null(line->parent));
    json_array_append_new(listing->list, with_figures(listing->statement, names, line->figures));
}

static json_t *json_tree(const struct statement *statement)
{
    struct listing listing = {statement, has_outline(statement) ? json_array() : json_null()};

    if (has_outline(statement))
        outline_walk(statement, list_account, &listing);
    return listing.list;
}

static json_t *json_rows(const struct statement *statement)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < statement->groups.count; i++) {
        const struct row *row = statement->groups.rows[i];
        json_t *keys = json_object();
        for (size_t at = 0; at < statement->nkeys; at++)
            json_object_set_new(keys, key_name(statement->keys[at]),
                                json_text_or_null(row->keys[at]));
        json_array_append_new(rows, with_figures(statement, keys, &row->figures));
    }
    return rows;
}

static json_t *json_factors(const struct factors *factors)
{
    return json_pack("{so so so so}", "pue",
                     json_text_or_null(factors_source(factors, SJ_FACTOR_PUE)), "carbon_intensity",
                     json_text_or_null(factors_source(factors, SJ_FACTOR_CARBON)), "price",
                     json_text_or_null(factors_source(factors, SJ_FACTOR_PRICE)), "currency",
                     json_text_or_null(factors_currency(factors)));
}

int print_statement_json(const struct statement *statement)
{
    json_t *by = json_array(), *warnings = json_array();

    for (size_t i = 0; i < statement->nkeys; i++)
        json_array_append_new(by, json_text(key_name(statement->keys[i])));
    for (size_t i = 0; i < statement->nwarnings; i++)
        json_array_append_new(warnings, json_text(statement->warnings[i]));
    return print_json(json_pack("{si ss ss so so so so so so so}", "version", STATEMENT_VERSION,
                                "start", time_text(statement->range.start, ISO_8601).text, "end",
                                time_text(statement->range.end, ISO_8601).text, "by", by, "source",
                                json_text(statement->source), "factors",
                                json_factors(statement->factors), "warnings", warnings, "total",
                                with_figures(statement, json_object(), &statement->total), "rows",
                                json_rows(statement), "tree", json_tree(statement)));
}

/* A spreadsheet runs a cell that starts like a formula, quoted or not, unless ' comes first. */
static void csv_text(const char *text)
{
    json_t *valid = or_exit(json_text(text));
    char *cell = allocate(strlen(text) + 2, 1), *end = cell;
    const char *first = text + strspn(text, " ");

    if (*first && strchr("=+-@", *first))
        *end++ = '\'';
    for (const char *c = json_string_value(valid); *c; c++)
        *end++ = (char)((unsigned char)*c < ' ' || *c == 0x7f ? '?' : *c);
    if (strpbrk(cell, ",;\" "))
        csv_fwrite(stdout, cell, (size_t)(end - cell));
    else
        fputs(cell, stdout);
    free(cell);
    json_decref(valid);
}

/* With `row` NULL, the titles. */
static void csv_row(const struct statement *statement, const struct row *row)
{
    for (size_t i = 0; i < statement->nkeys; i++) {
        fputs(i ? "," : "", stdout);
        csv_text(row ? row->keys[i] : key_name(statement->keys[i]));
    }
    for (const struct field *field = NULL; (field = field_next(statement, field));) {
        struct sj_maybe value = row ? field_value(field, &row->figures) : (struct sj_maybe){0};
        if (field->name && value.known)
            printf(",%.15g", value.value);
        else if (field->name)
            printf(",%s", row ? "" : field->name);
    }
    if (factors_has(statement->factors, SJ_FACTOR_PRICE)) {
        putchar(',');
        csv_text(row ? factors_currency(statement->factors) : "currency");
    }
    if (has_outline(statement)) {
        char *path = row ? outline_path(statement, row->keys[0], '/') : NULL;
        putchar(',');
        csv_text(row ? path : "account_path");
        free(path);
    }
    putchar('\n');
}

int print_statement_csv(const struct statement *statement)
{
    csv_row(statement, NULL);
    for (size_t i = 0; i < statement->groups.count; i++)
        csv_row(statement, statement->groups.rows[i]);
    return EXIT_SUCCESS;
}
