/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures summed in groups. */
#include "sjoule/report/statement.h"

#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <string.h>

#include "sjoule/command.h"

const char *key_name(enum key key)
{
    static const char *const names[KEYS] = {"user",    "account", "partition", "qos",
                                            "cluster", "node",    "day",       "month"};

    return names[key];
}

struct time_text key_period(enum key key, time_t time)
{
    return time_text(time, key == KEY_MONTH ? "%Y-%m" : "%F");
}

void figures_add(struct figures *sum, const struct figures *term)
{
    for (int i = 0; i < FIGURES; i++)
        if (term->of[i].known)
            sum->of[i] = sj_known(sum->of[i].value + term->of[i].value);
}

void figures_weigh(struct figures *figures, struct factors *factors, struct range range)
{
    if (!figures->of[FIGURE_JOULES].known)
        return;
    struct impact impact =
        factors_apply(factors, figures->of[FIGURE_JOULES].value, range.start, range.end);
    for (int i = 0; i < SJ_FACTORS; i++)
        if (factors_has(factors, i))
            figures->of[FIGURE_IMPACT + i] = impact.of[i].known ? impact.of[i] : sj_known(NAN);
}

static int by_keys(const void *left, const void *right)
{
    const char *const *a = left, *const *b = right;
    int order = 0;

    for (size_t i = 0; i < MAX_KEYS && !order; i++)
        order = strcmp(a[i], b[i]);
    return order;
}

/* The index holds each row by its keys, which come first in it. */
struct row *groups_row(struct groups *groups, const char *const keys[MAX_KEYS])
{
    const char *wanted[MAX_KEYS];

    for (size_t i = 0; i < MAX_KEYS; i++)
        wanted[i] = keys[i] ? keys[i] : "";
    struct row **found = tfind(wanted, &groups->index, by_keys);
    if (found)
        return *found;
    struct row *row = allocate(1, sizeof(*row));
    for (size_t i = 0; i < MAX_KEYS; i++)
        row->keys[i] = or_exit(strdup(wanted[i]));
    or_exit(tsearch(row, &groups->index, by_keys));
    groups->rows = grow_by_one(groups->rows, groups->count, sizeof(struct row *));
    return groups->rows[groups->count++] = row;
}

static int compare_rows(const void *left, const void *right, void *by_energy)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    double more = b->figures.of[FIGURE_JOULES].value - a->figures.of[FIGURE_JOULES].value;

    return *(bool *)by_energy && more != 0 ? (more > 0) - (more < 0) : by_keys(a, b);
}

void groups_sort(struct groups *groups, bool by_energy)
{
    if (groups->count)
        qsort_r(groups->rows, groups->count, sizeof(struct row *), compare_rows, &by_energy);
}

static void free_row(void *row)
{
    for (size_t i = 0; i < MAX_KEYS; i++)
        free((char *)((struct row *)row)->keys[i]);
    free(row);
}

void groups_free(struct groups *groups)
{
    tdestroy(groups->index, free_row);
    free(groups->rows);
}

bool statement_has(const struct statement *statement, enum key key)
{
    for (size_t i = 0; i < statement->nkeys; i++)
        if (statement->keys[i] == key)
            return true;
    return false;
}

void statement_add(struct statement *statement, const char *const values[KEYS],
                   const struct figures *figures)
{
    const char *keys[MAX_KEYS] = {0};

    for (size_t i = 0; i < statement->nkeys; i++)
        keys[i] = values[statement->keys[i]];
    figures_add(&groups_row(&statement->groups, keys)->figures, figures);
}

void statement_add_timeline(struct statement *statement, const char *when,
                            const struct figures *figures)
{
    figures_add(&groups_row(&statement->timeline, (const char *[MAX_KEYS]){when})->figures,
                figures);
}

void statement_close_timeline(struct statement *statement)
{
    struct groups *timeline = &statement->timeline;
    struct range first, last;

    groups_sort(timeline, false);
    if (!timeline->count || range_parse(&first, timeline->rows[0]->keys[0], 0, NULL) < 0 ||
        range_parse(&last, timeline->rows[timeline->count - 1]->keys[0], 0, NULL) < 0)
        return;
    for (time_t time = first.start; time < last.start; time += DAY_SECONDS / 2)
        statement_add_timeline(statement, key_period(statement->timeline_key, time).text,
                               &(struct figures){0});
    groups_sort(timeline, false);
}

void statement_warn(struct statement *statement, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = formatted(format, args);
    va_end(args);
    statement->warnings = grow_by_one(statement->warnings, statement->nwarnings, sizeof(text));
    statement->warnings[statement->nwarnings++] = text;
}

void statement_free(struct statement *statement)
{
    groups_free(&statement->groups);
    groups_free(&statement->timeline);
    while (statement->nwarnings)
        free(statement->warnings[--statement->nwarnings]);
    free(statement->warnings);
}
