/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A row holds for one step of its table, so that a missing row is a gap. */
#include "sjoule/report/periods.h"

#include <math.h>

#include "sjoule/command.h"

#define HOUR_SECONDS 3600
/* So many equal distances in a row are a change of resolution, and no series of gaps. */
#define STEADY_ROWS 24

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct step {
    enum precision unit;
    int64_t count;
};

static int by_clock(const void *left, const void *right, void *backwards)
{
    const struct period *a = left, *b = right;

    if (a->from.civil != b->from.civil)
        return COMPARE(a->from.civil, b->from.civil);
    return *(bool *)backwards ? COMPARE(b->line, a->line) : COMPARE(a->line, b->line);
}

static int by_start(const void *left, const void *right)
{
    const struct period *a = left, *b = right;

    return a->range.start != b->range.start ? COMPARE(a->range.start, b->range.start)
                                            : COMPARE(a->line, b->line);
}

static int by_size(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Of two rows for an hour that the clock repeats, the table's order tells which is the earlier. */
static int find_starts(struct periods *periods, struct sj_error *err)
{
    struct period *rows = periods->rows;
    bool backwards = rows[0].from.civil > rows[periods->count - 1].from.civil;
    int64_t previous = -1;
    size_t kept = 0;

    qsort_r(rows, periods->count, sizeof(*rows), by_clock, &backwards);
    for (size_t i = 0; i < periods->count; i++) {
        struct period row = rows[i];
        time_t first = row.from.civil - row.from.offset_seconds, last = first;
        bool exists = row.from.has_offset || civil_instants(row.from.civil, &first, &last) ||
                      row.from.precision != PRECISION_TIME;
        if (!exists && !isnan(row.value) && !periods->sure_zone)
            return sj_errprintf(
                err,
                "line %u: this machine's clock skips this time; give the table's zone, "
                "such as zone=UTC or zone=Europe/Paris",
                row.line);
        row.range.start = row.from.civil == previous ? last : first;
        previous = row.from.civil;
        if (exists && (periods->changes || !isnan(row.value)))
            rows[kept++] = row;
    }
    periods->count = kept;
    qsort(rows, kept, sizeof(*rows), by_start);
    return 0;
}

/* The largest of the calendar's units that every row starts. */
static enum precision unit_of(const struct periods *periods)
{
    enum precision unit = PRECISION_YEAR;

    for (size_t i = 0; i < periods->count && unit != PRECISION_TIME; i++) {
        const struct moment *from = &periods->rows[i].from;
        struct tm fields = civil_fields(from->civil);
        enum precision own = from->civil % DAY_SECONDS ? PRECISION_TIME
                             : fields.tm_mday > 1      ? PRECISION_DAY
                             : fields.tm_mon           ? PRECISION_MONTH
                                                       : PRECISION_YEAR;
        if (periods->count == 1)
            own = from->precision;
        unit = own > unit ? own : unit;
    }
    return unit;
}

/* From a row to the next. */
static int64_t distance(const struct period *row, enum precision unit)
{
    if (unit == PRECISION_TIME)
        return row[1].range.start - row->range.start;
    if (unit == PRECISION_DAY)
        return (row[1].from.civil - row->from.civil) / DAY_SECONDS;
    struct tm a = civil_fields(row->from.civil), b = civil_fields(row[1].from.civil);
    return unit == PRECISION_YEAR ? b.tm_year - a.tm_year
                                  : 12 * (b.tm_year - a.tm_year) + b.tm_mon - a.tm_mon;
}

/* The commonest distance. One that is seen only once, or beside one of half its size, may be a gap,
 * and counts for no more than an hour, or one of the calendar's units. */
static struct step step_of(const struct periods *periods)
{
    struct step step = {unit_of(periods), 0};
    int64_t least = step.unit == PRECISION_TIME ? HOUR_SECONDS : 1;
    int64_t *distances = allocate(periods->count, sizeof(*distances));
    size_t count = 0, most = 0;

    for (size_t i = 0; i + 1 < periods->count; i++)
        count += (distances[count] = distance(&periods->rows[i], step.unit)) > 0;
    qsort(distances, count, sizeof(*distances), by_size);
    for (size_t i = 0, run = 0; i < count; i++) {
        run = i && distances[i] == distances[i - 1] ? run + 1 : 1;
        if (run > most) {
            most = run;
            step.count = distances[i];
        }
    }
    if (!most || (step.count > least && (most == 1 || 2 * distances[0] <= step.count)))
        step.count = least;
    free(distances);
    return step;
}

static bool is_steady(const struct periods *periods, size_t at)
{
    const struct period *rows = periods->rows;
    int64_t own = distance(&rows[at], PRECISION_TIME);
    size_t first = at, last = at;

    while (first && at - first < STEADY_ROWS && distance(&rows[first - 1], PRECISION_TIME) == own)
        first--;
    while (last + 2 < periods->count && last - first < STEADY_ROWS &&
           distance(&rows[last + 1], PRECISION_TIME) == own)
        last++;
    return own <= HOUR_SECONDS && last - first >= STEADY_ROWS;
}

static time_t instant_like(const struct moment *moment, int64_t civil)
{
    return moment->has_offset ? civil - moment->offset_seconds : civil_instant(civil);
}

static time_t implied_end(const struct periods *periods, size_t at, struct step step)
{
    const struct period *row = &periods->rows[at], *end = periods->rows + periods->count;
    const struct period *next = row + 1;

    while (next < end && next->range.start == row->range.start)
        row = next++;
    if (periods->changes)
        return next < end ? next->range.start : END_OF_TIME;
    if (row->from.precision < PRECISION_DAY)
        return civil_instant(civil_add(row->from.civil, row->from.precision, 1));
    if (next < end && (distance(row, step.unit) <= step.count ||
                       is_steady(periods, (size_t)(row - periods->rows))))
        return next->range.start;
    if (step.unit != PRECISION_TIME)
        return instant_like(&row->from, civil_add(row->from.civil, step.unit, step.count));
    /* Where the table has become finer, so is the row before a gap or at the end. */
    int64_t before = row > periods->rows ? distance(row - 1, PRECISION_TIME) : 0;
    return row->range.start + (before > 0 && before < step.count ? before : step.count);
}

/* Whether an end such as 31 March includes that day. The next row's start shows it, or else the
 * first of a month is taken not to. */
static bool ends_are_inclusive(const struct periods *periods)
{
    const struct period *rows = periods->rows;

    for (size_t i = 0; i + 1 < periods->count; i++) {
        int64_t after = civil_add(rows[i].to.civil, rows[i].to.precision, 1);
        if (rows[i].has_to && rows[i].to.civil == rows[i + 1].from.civil)
            return false;
        if (rows[i].has_to && after == rows[i + 1].from.civil)
            return true;
    }
    return rows->to.precision < PRECISION_DAY || rows->to.civil == rows->from.civil ||
           civil_fields(rows->to.civil).tm_mday > 1;
}

static time_t written_end(const struct period *row, bool inclusive)
{
    int64_t civil = row->to.civil;
    time_t first, last;

    if (row->to.precision != PRECISION_TIME)
        return civil_instant(civil_add(civil, row->to.precision, inclusive));
    civil += civil % 60 == 59 ? 1 : civil % HOUR_SECONDS == 59 * INT64_C(60) ? 60 : 0;
    if (row->to.has_offset || row->from.has_offset)
        return instant_like(row->to.has_offset ? &row->to : &row->from, civil);
    /* Exports write the first of the two autumn hours as 02:00 - 03:00, like the second. */
    if (civil > row->from.civil && civil - row->from.civil <= HOUR_SECONDS)
        return row->range.start + (civil - row->from.civil);
    civil_instants(civil, &first, &last);
    return first > row->range.start ? first : last;
}

int periods_settle(struct periods *periods, struct sj_error *err)
{
    size_t kept = 0;

    if (!periods->count)
        return 0;
    if (find_starts(periods, err) < 0)
        return -1;
    struct step step = step_of(periods);
    bool inclusive = ends_are_inclusive(periods);
    for (size_t i = 0; i < periods->count; i++) {
        struct period *row = &periods->rows[i];
        if (row->has_to)
            row->range.end = written_end(row, inclusive);
        else if (i && !row[-1].has_to && row[-1].range.start == row->range.start)
            row->range.end = row[-1].range.end;
        else
            row->range.end = implied_end(periods, i, step);
        if (row->range.end <= row->range.start)
            return sj_errprintf(err, "line %u: the end is not after the start", row->line);
    }
    for (size_t i = 0; i < periods->count; i++)
        if (!isnan(periods->rows[i].value))
            periods->rows[kept++] = periods->rows[i];
    periods->count = kept;
    return 0;
}
