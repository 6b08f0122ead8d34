/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Local time, and ranges of it by name. */
#include "sjoule/report/calendar.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "sjoule/report/words.h"

struct tm civil_fields(int64_t civil)
{
    struct tm fields = {0};

    gmtime_r(&(time_t){civil}, &fields);
    return fields;
}

int64_t civil_of(time_t time)
{
    struct tm fields = {0};

    localtime_r(&time, &fields);
    return time + fields.tm_gmtoff;
}

int64_t civil_add(int64_t civil, enum precision unit, int64_t count)
{
    if (unit >= PRECISION_DAY)
        return civil + count * (unit == PRECISION_DAY ? DAY_SECONDS : 1);
    struct tm fields = civil_fields(civil);
    fields.tm_mon += (int)count * (unit == PRECISION_YEAR ? 12 : unit == PRECISION_QUARTER ? 3 : 1);
    return timegm(&fields);
}

/* mktime() would pick one of two instants by what it was last asked. */
int civil_instants(int64_t civil, time_t *first, time_t *last)
{
    time_t by_old = civil - (civil_of(civil - DAY_SECONDS) - (civil - DAY_SECONDS));
    time_t by_new = civil - (civil_of(civil + DAY_SECONDS) - (civil + DAY_SECONDS));

    *first = *last = by_old;
    if (by_old == by_new)
        return 1;
    bool old_holds = civil_of(by_old) == civil, new_holds = civil_of(by_new) == civil;
    if (new_holds) {
        *last = by_new;
        *first = old_holds ? by_old : by_new;
    }
    return old_holds + new_holds;
}

time_t civil_instant(int64_t civil)
{
    time_t first, last;

    civil_instants(civil, &first, &last);
    return first;
}

struct time_text time_text(time_t time, const char *format)
{
    struct time_text out = {0};
    struct tm fields;

    if (localtime_r(&time, &fields))
        strftime(out.text, sizeof(out.text), format, &fields);
    return out;
}

static struct range whole(int64_t civil, enum precision unit)
{
    return (struct range){civil_instant(civil), civil_instant(civil_add(civil, unit, 1))};
}

/* Such as -7days, in the units that sacct takes. */
static bool parse_shift(const char *text, int64_t *seconds)
{
    static const struct {
        const char *names;
        int seconds;
    } units[] = {{"s second seconds", 1},
                 {"min minute minutes", 60},
                 {"h hour hours", 3600},
                 {"d day days", DAY_SECONDS},
                 {"w week weeks", 7 * DAY_SECONDS}};
    char *unit;
    int64_t count = *seconds = strtoll(text, &unit, 10);

    if (!*text)
        return true;
    if (!strchr("+-", *text) || unit == text || count < -INT32_MAX || count > INT32_MAX)
        return false;
    for (size_t i = 0; i < SJ_COUNT(units); i++)
        if (word_is(unit, strlen(unit), units[i].names)) {
            *seconds = count * units[i].seconds;
            return true;
        }
    return !*unit;
}

static bool parse_relative(struct range *range, const char *text, time_t now)
{
    int64_t today = civil_of(now) / DAY_SECONDS * DAY_SECONDS, shift;
    struct tm fields = civil_fields(today);
    size_t length = word_length(text);
    const char *rest = text + length + strspn(text + length, " -_");
    bool month = word_is(rest, strlen(rest), "month");

    if (word_is(text, length, "this last") && (month || word_is(rest, strlen(rest), "year"))) {
        enum precision unit = month ? PRECISION_MONTH : PRECISION_YEAR;
        int64_t first =
            civil_add(today, PRECISION_DAY, month ? 1 - fields.tm_mday : -fields.tm_yday);
        *range = whole(civil_add(first, unit, -word_is(text, length, "last")), unit);
        return true;
    }
    if (!word_is(text, length, "now today yesterday") || !parse_shift(text + length, &shift))
        return false;
    if (word_is(text, length, "now"))
        *range = (struct range){now + shift, now + shift};
    else
        *range = whole(civil_add(today + shift, PRECISION_DAY, -!word_is(text, length, "today")),
                       PRECISION_DAY);
    return range->start >= 0 && range->end < END_OF_TIME;
}

int range_parse(struct range *range, const char *text, time_t now, struct sj_error *err)
{
    struct moment moment;

    if (parse_relative(range, text, now))
        return 0;
    if (!moment_parse(&moment, text, ORDER_NONE))
        return sj_errprintf(err,
                            "'%.60s' is not a date; write one like 2026, 2026-Q1, 2026-03, "
                            "2026-03-31, 2026-03-31T18:00, last-month or now-7days",
                            text);
    if (moment.order == ORDER_EITHER)
        return sj_errprintf(
            err, "'%.60s' could have the day or the month first; write it as YYYY-MM-DD", text);
    if (moment.precision != PRECISION_TIME)
        *range = whole(moment.civil, moment.precision);
    else
        range->start = range->end =
            moment.has_offset ? moment.civil - moment.offset_seconds : civil_instant(moment.civil);
    return 0;
}
