/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table is read twice: to learn how it writes dates and numbers, and then for its values. */
#include "sjoule/report/dated.h"

#include <glob.h>
#include <math.h>
#include <string.h>

#include "sjoule/command.h"
#include "sjoule/report/format.h"
#include "sjoule/report/layout.h"
#include "sjoule/report/periods.h"
#include "sjoule/report/quantity.h"

#define MAX_ROWS 2000000
#define MAX_PUE 10
#define MAX_GRAMS_PER_KWH 5000
/* No grid is cleaner than this in grams, or dirtier in kilograms; and no price is this low per MWh
 * or in cents. So a table without a unit is taken on one side of it only. */
#define UNIT_DIVIDE 2

static const char *const unit_examples[SJ_FACTORS] = {"", "g/kWh or kg/kWh",
                                                      "EUR/kWh, ct/kWh or EUR/MWh"};

struct reading {
    enum sj_factor factor;
    struct format format;
    struct layout layout;
    struct periods periods;
    struct sj_error date_doubt, mark_doubt; /* empty if there is none */
    char first_value[SHEET_CELL_SIZE];
    struct sj_error *err;
};

const char *dated_key(enum sj_factor factor)
{
    static const char *const keys[SJ_FACTORS] = {"PUE", "CarbonIntensity", "EnergyPrice"};

    return keys[factor];
}

static void survey_order(struct reading *reading, const struct moment *moment, size_t line,
                         const char *text)
{
    if (moment->order == ORDER_EITHER && !*reading->date_doubt.text)
        sj_errprintf(&reading->date_doubt,
                     "line %zu: '%.40s' could have the day or the month first; give dates=dmy or "
                     "dates=mdy",
                     line, text);
    else if (moment->order != ORDER_EITHER && !reading->format.order)
        reading->format.order = moment->order;
}

static int survey_row(void *arg, const struct sheet_row *row)
{
    struct reading *reading = arg;
    const char *cell = row->cells[reading->layout.value];
    struct quantity quantity;
    struct times times;

    if (row->line < reading->layout.first_line ||
        !layout_times(&reading->layout, row, ORDER_NONE, &times))
        return 0;
    survey_order(reading, &times.start, row->line, times.text);
    if (times.has_end)
        survey_order(reading, &times.end, row->line, times.text);
    if (!quantity_parse(&quantity, cell, 0))
        return 0;
    if (!*reading->first_value)
        snprintf(reading->first_value, SHEET_CELL_SIZE, "%s", cell);
    /* No PUE is in the thousands, and files that are parted by commas have decimal points. */
    bool doubtful = quantity.doubtful && reading->factor != SJ_FACTOR_PUE &&
                    (quantity.mark == ',' || reading->layout.delimiter != ',');
    if (doubtful && !*reading->mark_doubt.text)
        sj_errprintf(&reading->mark_doubt,
                     "line %zu: '%.40s' could be a fraction or thousands; give decimal=point or "
                     "decimal=comma",
                     row->line, cell);
    else if (!doubtful && !reading->format.mark)
        reading->format.mark = quantity.mark;
    return 0;
}

/* A date and a value are missing if they have no digit: "Total", "-", "n/e". */
static int read_row(void *arg, const struct sheet_row *row)
{
    struct reading *reading = arg;
    struct periods *periods = &reading->periods;
    const char *cell = row->cells[reading->layout.value];
    struct quantity quantity = {.value = NAN};
    struct times times = {0};

    if (row->line < reading->layout.first_line)
        return 0;
    if (!layout_times(&reading->layout, row, reading->format.order, &times)) {
        if (!quantity_parse(&quantity, cell, 0) ||
            (*times.text && !strpbrk(row->cells[reading->layout.start_date], "0123456789")))
            return 0;
        return sj_errprintf(reading->err, "line %zu: '%.60s' is not a date like the others",
                            row->line, times.text);
    }
    if (reading->layout.columns && reading->layout.columns < SHEET_MAX_COLUMNS &&
        *row->cells[reading->layout.columns])
        return sj_errprintf(reading->err,
                            "line %zu has more cells than titles; put decimal commas in quotes",
                            row->line);
    if (strpbrk(cell, "0123456789") && !quantity_parse(&quantity, cell, reading->format.mark))
        return sj_errprintf(reading->err, "line %zu: '%.60s' is not a number like the others",
                            row->line, cell);
    if (periods->count == MAX_ROWS)
        return sj_errprintf(reading->err, "more than %d rows", MAX_ROWS);
    periods->rows = grow_by_one(periods->rows, periods->count, sizeof(*periods->rows));
    periods->rows[periods->count++] = (struct period){
        times.start, times.end, times.has_end, (uint32_t)row->line, quantity.value, {0}};
    return 0;
}

/* NULL is the machine's own. */
static void enter_zone(const char *zone)
{
    if (zone)
        setenv("TZ", zone, 1);
    else
        unsetenv("TZ");
    tzset();
}

/* A reader's TZ must not change what a job cost. */
static int settle_in_zone(struct reading *reading)
{
    const char *zone = reading->format.zone, *readers = getenv("TZ");
    char *saved = readers ? or_exit(strdup(readers)) : NULL;

    reading->periods.sure_zone = *zone;
    /* A tariff leaves the end of its last row open. */
    reading->periods.changes = reading->format.changes || reading->layout.end_date != NO_COLUMN;
    enter_zone(*zone ? zone : NULL);
    int rc = periods_settle(&reading->periods, reading->err);
    enter_zone(saved);
    free(saved);
    return rc;
}

static int read_text(struct reading *reading, const char *text)
{
    struct format *format = &reading->format;

    if (layout_find(&reading->layout, text, reading->factor, format->column, reading->err) < 0)
        return -1;
    format_take_title(format, reading->layout.time_title);
    sheet_scan(text, reading->layout.delimiter, survey_row, reading);
    if (*reading->date_doubt.text && !format->order)
        return sj_errprintf(reading->err, "%s", reading->date_doubt.text);
    if (*reading->mark_doubt.text && !format->mark)
        return sj_errprintf(reading->err, "%s", reading->mark_doubt.text);
    if (sheet_scan(text, reading->layout.delimiter, read_row, reading) < 0)
        return -1;
    return settle_in_zone(reading);
}

static int find_unit(const struct reading *reading, struct unit *unit)
{
    char text[2 * SHEET_CELL_SIZE];
    double most = 0;

    snprintf(text, sizeof(text), "%s %s", reading->layout.value_title, reading->first_value);
    *unit = unit_find(reading->factor, *reading->format.unit ? reading->format.unit : text);
    for (size_t i = 0; i < reading->periods.count; i++)
        most = fmax(most, fabs(reading->periods.rows[i].value));
    if (!unit->scale && !unit->partial && !*reading->format.unit &&
        (most == 0 || (most < UNIT_DIVIDE) == (reading->factor == SJ_FACTOR_PRICE)))
        unit->scale = 1;
    return unit->scale ? 0
                       : sj_errprintf(reading->err,
                                      "the unit of '%.60s' is not clear; give unit=, such as %s",
                                      text, unit_examples[reading->factor]);
}

static int add_span(struct dated *dated, enum sj_factor factor, struct span span,
                    struct sj_error *err)
{
    if (factor == SJ_FACTOR_PUE && (span.value < 1 || span.value > MAX_PUE))
        return sj_errprintf(err, "a PUE is from 1 to %d, not %g", MAX_PUE, span.value);
    if (factor == SJ_FACTOR_CARBON && (span.value < 0 || span.value > MAX_GRAMS_PER_KWH))
        return sj_errprintf(err, "a carbon intensity is from 0 to %d g/kWh, not %g",
                            MAX_GRAMS_PER_KWH, span.value);
    dated->spans = grow_by_one(dated->spans, dated->count, sizeof(span));
    dated->spans[dated->count++] = span;
    return 0;
}

static int keep_spans(struct dated *dated, const struct reading *reading, uint32_t file)
{
    struct sj_error reason;
    struct unit unit;

    if (find_unit(reading, &unit) < 0)
        return -1;
    if (dated->currency && unit.currency && strcmp(dated->currency, unit.currency) != 0)
        return sj_errprintf(reading->err, "is in %s, but an earlier file in %s", unit.currency,
                            dated->currency);
    dated->currency = unit.currency ? unit.currency : dated->currency;
    for (size_t i = 0; i < reading->periods.count; i++) {
        const struct period *row = &reading->periods.rows[i];
        struct span span = {row->range, row->value * unit.scale, file, row->line};
        if (add_span(dated, reading->factor, span, &reason) < 0)
            return sj_errprintf(reading->err, "line %u: %s", row->line, reason.text);
    }
    return 0;
}

static int load_file(struct dated *dated, struct reading reading, const char *pattern,
                     const char *path, uint32_t file)
{
    char *text = sheet_load(path, reading.err);
    int rc = text ? read_text(&reading, text) : -1;

    free(text);
    if (rc == 0)
        rc = keep_spans(dated, &reading, file);
    bool local = rc == 0 && !*reading.format.zone && reading.periods.count &&
                 !reading.periods.rows->from.has_offset;
    snprintf(dated->source, sizeof(dated->source), "%s, column %d%s%s%s%s", pattern,
             reading.layout.value + 1, *reading.layout.value_title ? " (" : "",
             reading.layout.value_title, *reading.layout.value_title ? ")" : "",
             local ? ", in this machine's zone" : "");
    free(reading.periods.rows);
    return rc;
}

static int by_start(const void *left, const void *right)
{
    const struct span *a = left, *b = right;

    return (a->range.start > b->range.start) - (a->range.start < b->range.start);
}

/* Exports that overlap are fine while they agree. */
static int join_spans(struct dated *dated, char *const *paths, struct sj_error *err)
{
    size_t kept = 0;

    if (dated->count)
        qsort(dated->spans, dated->count, sizeof(*dated->spans), by_start);
    for (size_t i = 0; i < dated->count; i++) {
        struct span span = dated->spans[i], *last = kept ? &dated->spans[kept - 1] : NULL;
        if (!last || span.range.start >= last->range.end)
            dated->spans[kept++] = span;
        else if (span.value != last->value)
            return sj_errprintf(err, "%s:%u and %s:%u give different values for %s; keep one",
                                paths[last->file], last->line, paths[span.file], span.line,
                                time_text(span.range.start, "%F %R %Z").text);
        else if (span.range.end > last->range.end)
            last->range.end = span.range.end;
    }
    dated->count = kept;
    return 0;
}

static int load_tables(struct dated *dated, enum sj_factor factor,
                       const struct sj_factor_option *option, struct sj_error *err)
{
    struct sj_error reason;
    struct reading reading = {.factor = factor, .err = &reason};
    glob_t found;
    int rc = 0;

    if (format_parse(&reading.format, option->format, &reason) < 0)
        return sj_errprintf(err, "%sFormat in sjoule.conf: %s", dated_key(factor), reason.text);
    if (glob(option->value, GLOB_NOCHECK, NULL, &found) != 0)
        return sj_errprintf(err, "%s: %m", option->value);
    for (uint32_t i = 0; i < found.gl_pathc && rc == 0; i++) {
        if (load_file(dated, reading, option->value, found.gl_pathv[i], i) == 0)
            continue;
        /* A fix goes in the format's option, whose name only this function knows. */
        const char *fix = strstr(reason.text, "; give ");
        rc = fix ? sj_errprintf(err, "%s: %.*s; in %sFormat, %s", found.gl_pathv[i],
                                (int)(fix - reason.text), reason.text, dated_key(factor), fix + 2)
                 : sj_errprintf(err, "%s: %s", found.gl_pathv[i], reason.text);
    }
    if (rc == 0)
        rc = join_spans(dated, found.gl_pathv, err);
    globfree(&found);
    return rc;
}

static int load_constant(struct dated *dated, enum sj_factor factor, const char *text,
                         struct sj_error *err)
{
    static const char *const units[SJ_FACTORS] = {"", " g/kWh", " per kWh"};
    struct unit unit = unit_find(factor, text);
    struct quantity quantity;

    if (!quantity_parse(&quantity, text, 0))
        return sj_errprintf(err, "expected a number, or a table's path that starts with /");
    if (quantity.doubtful && quantity.mark == ',' && factor != SJ_FACTOR_PUE)
        return sj_errprintf(err, "could be a fraction or thousands; write it without the comma");
    if (!unit.scale && (unit.partial || (factor == SJ_FACTOR_CARBON && quantity.value > 0 &&
                                         quantity.value < UNIT_DIVIDE)))
        return sj_errprintf(err, "the unit is not clear; add one, such as %s",
                            unit_examples[factor]);
    double value = quantity.value * (unit.scale ? unit.scale : 1);
    dated->currency = unit.currency;
    snprintf(dated->source, sizeof(dated->source), "%g%s", value, units[factor]);
    return add_span(dated, factor, (struct span){{0, END_OF_TIME}, value, 0, 0}, err);
}

int dated_load(struct dated *dated, enum sj_factor factor, const struct sj_factor_option *option,
               struct sj_error *err)
{
    struct sj_error reason;

    *dated = (struct dated){0};
    if (*option->value == '/')
        return load_tables(dated, factor, option, err);
    if (load_constant(dated, factor, option->value, &reason) < 0)
        return sj_errprintf(err, "%s=%.60s in sjoule.conf: %s", dated_key(factor), option->value,
                            reason.text);
    return 0;
}
