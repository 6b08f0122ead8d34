/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first row with a date and a number shows the layout, and the titles are above it. */
#include "sjoule/report/layout.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "sjoule/command.h"
#include "sjoule/report/calendar.h"
#include "sjoule/report/quantity.h"
#include "sjoule/report/words.h"

#define SAMPLE_ROWS 2000
#define END_WORDS "end ending ends to until till stop bis ende fin endtime enddate validto"
#define TIME_WORDS "date time datetime timestamp day year start from datum jahr année epoch"

struct sample {
    struct layout *layout;
    size_t rows;
    bool found;
    struct sheet_row titles;
    bool numeric[SHEET_MAX_COLUMNS];
};

struct halves {
    char first[SHEET_CELL_SIZE];
    const char *second; /* empty unless the cell was "a - b" */
};

static struct halves halve(const char *cell)
{
    static const char *const dashes[] = {" - ", " – ", " to "};
    struct halves halves = {.second = ""};
    size_t length = strlen(cell);

    for (size_t i = 0; i < SJ_COUNT(dashes); i++) {
        const char *dash = strstr(cell, dashes[i]);
        if (dash) {
            length = (size_t)(dash - cell);
            halves.second = dash + strlen(dashes[i]);
        }
    }
    snprintf(halves.first, sizeof(halves.first), "%.*s", (int)length, cell);
    return halves;
}

static bool is_number(const char *cell)
{
    return quantity_parse(&(struct quantity){0}, cell, 0);
}

/* How well a cell tells the time: 0 for not at all. A bare number needs its title's support. */
static int rank_of(const struct sample *sample, const struct sheet_row *row, size_t column)
{
    const char *cell = row->cells[column];
    struct moment moment;

    if (column && is_number(cell) &&
        !has_word(sample->titles.cells[column], TIME_WORDS " " END_WORDS))
        return 0;
    if (moment_parse(&moment, halve(cell).first, ORDER_NONE))
        return 2 + (int)moment.precision + moment.has_offset;
    return moment_parse_serial(&moment, cell);
}

static bool is_end(const struct sample *sample, size_t column, int start)
{
    return sample->titles.count ? has_word(sample->titles.cells[column], END_WORDS)
                                : start != NO_COLUMN;
}

static void find_times(const struct sample *sample, const struct sheet_row *row)
{
    struct layout *at = sample->layout;
    int best = 0, best_end = 0;

    at->start_date = at->start_time = at->end_date = at->end_time = NO_COLUMN;
    for (size_t i = 0; i < row->count; i++) {
        int rank = rank_of(sample, row, i);
        bool end = is_end(sample, i, at->start_date) && !*halve(row->cells[i]).second;
        if (rank > (end ? best_end : best)) {
            *(end ? &best_end : &best) = rank;
            *(end ? &at->end_date : &at->start_date) = (int)i;
        }
    }
    at->serial = best == 1;
    for (size_t i = 0; i < row->count && best == 2 + PRECISION_DAY; i++) {
        int *time = is_end(sample, i, at->start_time) ? &at->end_time : &at->start_time;
        if (*time == NO_COLUMN && is_time_of_day(halve(row->cells[i]).first))
            *time = (int)i;
    }
}

/* A row with no title over its first column holds the units of the row above. */
static void take_titles(struct sheet_row *titles, const struct sheet_row *row)
{
    if (*row->cells[0] || !*titles->cells[1]) {
        *titles = *row;
        return;
    }
    for (size_t i = 0; i < row->count; i++) {
        size_t used = strlen(titles->cells[i]);
        snprintf(titles->cells[i] + used, SHEET_CELL_SIZE - used, "%s%s",
                 used && *row->cells[i] ? " " : "", row->cells[i]);
    }
    titles->count = sj_max(titles->count, row->count);
}

static int take_sample(void *arg, const struct sheet_row *row)
{
    struct sample *sample = arg;
    struct layout *at = sample->layout;

    if (!sample->found)
        find_times(sample, row);
    if (at->start_date == NO_COLUMN && at->end_date == NO_COLUMN) {
        if (row->count > 1) /* or else it is a comment */
            take_titles(&sample->titles, row);
    } else if (!sample->found || layout_times(at, row, ORDER_NONE, &(struct times){0})) {
        for (int i = 0; i < (int)(sample->titles.count ? sample->titles.count : row->count); i++)
            if (i != at->start_date && i != at->end_date && is_number(row->cells[i])) {
                at->first_line = sample->found ? at->first_line : row->line;
                sample->numeric[i] = sample->found = true;
            }
    }
    return ++sample->rows == SAMPLE_ROWS || (sample->found && at->start_date == NO_COLUMN);
}

static bool suggests(enum sj_factor factor, const char *title)
{
    static const char *const hints[SJ_FACTORS][5] = {{"pue"},
                                                     {"co2", "co₂", "intensit", "emission"},
                                                     {"price", "preis", "prix", "pris", "tarif"}};

    for (size_t i = 0; i < SJ_COUNT(hints[0]) && hints[factor][i]; i++)
        if (strcasestr(title, hints[factor][i]))
            return true;
    return false;
}

/* Narrow the choice to the columns that pass, if any does. Returns how many did. */
static size_t narrow(bool *choice, const bool *passes)
{
    size_t count = 0;

    for (size_t i = 0; i < SHEET_MAX_COLUMNS; i++)
        count += choice[i] && passes[i];
    for (size_t i = 0; i < SHEET_MAX_COLUMNS && count; i++)
        choice[i] &= passes[i];
    return count;
}

static int refuse_choice(const struct sample *sample, const char *why, struct sj_error *err)
{
    char list[sizeof(err->text)] = "";

    for (size_t i = 0, used = 0; i < SHEET_MAX_COLUMNS && used < sizeof(list); i++)
        if (sample->numeric[i])
            used += (size_t)snprintf(list + used, sizeof(list) - used, "%s %zu '%.50s'",
                                     used ? "," : "", i + 1, sample->titles.cells[i]);
    return sj_errprintf(err, "%s; give column=NUMBER or part of a title:%s", why, list);
}

static int find_value(struct sample *sample, enum sj_factor factor, const char *column,
                      struct sj_error *err)
{
    bool exact[SHEET_MAX_COLUMNS], close[SHEET_MAX_COLUMNS];
    uint64_t number = 0;
    bool numbered = sj_parse_u64(column, &number) && number <= SHEET_MAX_COLUMNS;

    for (size_t i = 0; i < SHEET_MAX_COLUMNS; i++) {
        const char *title = sample->titles.cells[i];
        exact[i] = numbered ? i + 1 == number : *column && strcasecmp(title, column) == 0;
        close[i] = *column ? !numbered && strcasestr(title, column) : suggests(factor, title);
    }
    if (!narrow(sample->numeric, exact) && !narrow(sample->numeric, close) && *column)
        return refuse_choice(sample, "no such column has numbers", err);
    if (narrow(sample->numeric, sample->numeric) > 1)
        return refuse_choice(sample, "several columns could be meant", err);
    while (!sample->numeric[sample->layout->value])
        sample->layout->value++;
    return 0;
}

int layout_find(struct layout *layout, const char *text, enum sj_factor factor, const char *column,
                struct sj_error *err)
{
    struct sample sample = {0};

    for (const char *delimiter = "\t;|,"; *delimiter && !sample.found; delimiter++) {
        *layout = (struct layout){.delimiter = *delimiter};
        sample = (struct sample){.layout = layout};
        sheet_scan(text, *delimiter, take_sample, &sample);
    }
    if (!sample.found)
        return sj_errprintf(err, "no row has a date and a number, such as 2026-03-31 18:00,230");
    if (layout->start_date == NO_COLUMN)
        return sj_errprintf(err, "'%s' says when each period ends; add a column of its start",
                            sample.titles.cells[layout->end_date]);
    if (find_value(&sample, factor, column, err) < 0)
        return -1;
    layout->columns = sample.titles.count;
    snprintf(layout->time_title, SHEET_CELL_SIZE, "%s %s", sample.titles.cells[layout->start_date],
             layout->start_time == NO_COLUMN ? "" : sample.titles.cells[layout->start_time]);
    snprintf(layout->value_title, SHEET_CELL_SIZE, "%s", sample.titles.cells[layout->value]);
    return 0;
}

static const char *cell_at(const struct sheet_row *row, int column)
{
    return column == NO_COLUMN ? "" : row->cells[column];
}

static bool parse_joined(const struct layout *layout, struct moment *moment, const char *date,
                         const char *time, enum order order, struct times *times)
{
    snprintf(times->text, sizeof(times->text), "%s%s%s", date, *time ? " " : "", time);
    return moment_parse(moment, times->text, order) ||
           (layout->serial && moment_parse_serial(moment, times->text));
}

bool layout_times(const struct layout *layout, const struct sheet_row *row, enum order order,
                  struct times *times)
{
    struct halves date = halve(cell_at(row, layout->start_date));
    struct halves time = halve(cell_at(row, layout->start_time));
    const char *end_date = *date.second ? date.second : cell_at(row, layout->end_date);
    const char *end_time = *time.second ? time.second : cell_at(row, layout->end_time);

    if (!parse_joined(layout, &times->start, date.first, time.first, order, times))
        return false;
    times->has_end = *end_date || *end_time;
    if (!times->has_end)
        return true;
    if (!is_time_of_day(end_date) && *end_date)
        return parse_joined(layout, &times->end, end_date, end_time, order, times);
    if (!parse_joined(layout, &times->end, "1970-01-01", *end_date ? end_date : end_time, order,
                      times))
        return false;
    /* An end without a date is on the day of the start, or is the midnight after it. */
    times->end.civil += times->start.civil / DAY_SECONDS * DAY_SECONDS;
    if (times->end.civil % DAY_SECONDS == 0 && times->end.civil <= times->start.civil)
        times->end.civil += DAY_SECONDS;
    return true;
}
