/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A statement for a reader: its table, and the sentences around it. */
#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "sjoule/command.h"
#include "sjoule/report/fields.h"
#include "sjoule/report/outline.h"
#include "sjoule/report/print.h"

struct drawing {
    const struct statement *statement;
    struct libscols_table *table;
};

SJ_PRINTF(2, 3) static void say(struct sentence *sentence, const char *format, ...)
{
    size_t used = strlen(sentence->text);
    va_list args;

    va_start(args, format);
    vsnprintf(sentence->text + used, sizeof(sentence->text) - used, format, args);
    va_end(args);
}

struct sentence statement_title(const struct statement *statement)
{
    struct sentence title = {0};

    say(&title, "Energy of %s by", statement->of_nodes ? "nodes" : "jobs");
    for (size_t i = 0; i < statement->nkeys; i++)
        say(&title, "%s %s",
            !i                         ? ""
            : i + 1 < statement->nkeys ? ","
                                       : " and",
            statement->keys[i] == KEY_QOS ? "QOS" : key_name(statement->keys[i]));
    return title;
}

struct sentence statement_range(const struct statement *statement)
{
    struct range range = statement->range;
    const char *format = range.start % 60 || range.end % 60 ? "%F %T %Z" : "%F %R %Z";
    struct sentence sentence = {0};

    say(&sentence, "From %s up to %s", time_text(range.start, format).text,
        time_text(range.end, format).text);
    return sentence;
}

struct sentence statement_coverage(const struct statement *statement)
{
    static const char *const kinds[] = {"measured in full", "with estimates for gaps",
                                        "measured in part", "not measured",
                                        "still running and not yet counted"};
    const struct sj_maybe *total = statement->total.of;
    struct sentence sentence = {0};

    if (!statement->groups.count) {
        say(&sentence, "No %s in this time", statement->of_nodes ? "daily totals" : "job ran");
    } else if (statement->of_nodes) {
        say(&sentence, "Coverage: %.1f node-hours had a sensor",
            total[FIGURE_METERED_SECONDS].value / 3600);
    } else {
        say(&sentence, "Coverage of %.0f job%s", total[FIGURE_JOBS].value,
            total[FIGURE_JOBS].value == 1 ? "" : "s");
        for (int i = FIGURE_MEASURED, said = 0; i <= FIGURE_RUNNING; i++)
            if (total[i].known)
                say(&sentence, "%c %.0f %s", said++ ? ',' : ':', total[i].value,
                    kinds[i - FIGURE_MEASURED]);
    }
    return sentence;
}

struct sentence statement_factor(const struct statement *statement, enum sj_factor factor)
{
    static const char *const names[SJ_FACTORS] = {"PUE", "Carbon intensity", "Price"};
    const struct factors *factors = statement->factors;
    struct sentence sentence = {0};

    if (factors_has(factors, factor))
        say(&sentence, "%s: %s", names[factor], factors_source(factors, factor));
    else if (factor == SJ_FACTOR_PUE &&
             (factors_has(factors, SJ_FACTOR_CARBON) || factors_has(factors, SJ_FACTOR_PRICE)))
        say(&sentence, "PUE: not set, so cooling and other overheads are left out");
    return sentence;
}

static struct libscols_line *draw_line(const struct drawing *drawing, const struct row *group,
                                       const struct figures *figures)
{
    const struct statement *statement = drawing->statement;
    struct libscols_line *line = scols_table_new_line(drawing->table, NULL);
    size_t column = statement->nkeys;
    char format[16];

    for (size_t i = 0; group && i < statement->nkeys; i++)
        table_text(line, i, group->keys[i]);
    for (const struct field *field = NULL; (field = field_next(statement, field));) {
        if (!field->title)
            continue;
        snprintf(format, sizeof(format), "%%.%df", field_decimals(statement, field));
        table_figure(line, column++, format, field_value(field, figures));
    }
    return line;
}

static void draw_outline_line(const struct outline_line *line, void *arg)
{
    const struct drawing *drawing = arg;
    const char *own = drawing->statement->nkeys > 1 ? "" : "(own jobs)";

    table_cell(draw_line(drawing, line->group, line->figures), 0, "%*s%s", 2 * (int)line->depth, "",
               line->group      ? own
               : *line->account ? line->account
                                : "-");
}

static void add_columns(const struct statement *statement, struct libscols_table *table)
{
    const char *currency = factors_currency(statement->factors);

    for (size_t i = 0; i < statement->nkeys; i++) {
        struct sentence title = {0};
        for (const char *c = key_name(statement->keys[i]); *c; c++)
            say(&title, "%c", toupper(*c));
        scols_table_new_column(table, title.text, 0, 0);
    }
    for (const struct field *field = NULL; (field = field_next(statement, field));) {
        struct sentence title = {0};
        bool money = field->figure == FIGURE_IMPACT + SJ_FACTOR_PRICE && *currency;
        if (!field->title)
            continue;
        say(&title, "%s%s%s", field->title, money ? " " : "", money ? currency : "");
        scols_table_new_column(table, title.text, 0, SCOLS_FL_RIGHT);
    }
}

struct libscols_table *statement_table(const struct statement *statement)
{
    struct drawing drawing = {statement, table_create(NULL, 0)};
    const struct groups *groups = &statement->groups;

    add_columns(statement, drawing.table);
    if (has_outline(statement))
        outline_walk(statement, draw_outline_line, &drawing);
    for (size_t i = 0; i < groups->count && !has_outline(statement); i++)
        draw_line(&drawing, groups->rows[i], &groups->rows[i]->figures);
    if (groups->count)
        table_text(draw_line(&drawing, NULL, &statement->total), 0, "TOTAL");
    return drawing.table;
}

int print_statement_table(const struct statement *statement)
{
    printf("%s\n%s\n\n", statement_title(statement).text, statement_range(statement).text);
    table_print(statement_table(statement));
    printf("%s%s\nSource: %s\n", statement->groups.count ? "\n" : "",
           statement_coverage(statement).text, statement->source);
    for (int i = 0; i < SJ_FACTORS; i++)
        if (*statement_factor(statement, i).text)
            puts(statement_factor(statement, i).text);
    return EXIT_SUCCESS;
}
