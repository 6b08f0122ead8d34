/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A date is split into numbers and a month's name, and their shape says which is which. */
#include "sjoule/report/moment.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "sjoule/report/calendar.h"
#include "sjoule/report/words.h"

#define DIGITS "0123456789"
#define SPREADSHEET_DAYS_TO_1970 25569

/* English, German and French. A word may be cut anywhere from its third byte. */
static const char *const month_names[12] = {" january januar janvier",
                                            " february februar février",
                                            " march märz mrz mars",
                                            " april avril",
                                            " may mai",
                                            " june juni juin",
                                            " july juli juillet",
                                            " august août",
                                            " september septembre",
                                            " october oktober octobre",
                                            " november novembre",
                                            " december dezember décembre"};
static const char weekdays[] = " monday tuesday wednesday thursday friday saturday sunday";

struct date {
    int numbers[3], digits[3], count;
    int month, quarter; /* by name; 0 if there is none */
    bool dotted;
};

static bool starts_a_name(const char *names, const char *word, size_t length)
{
    char start[16];

    snprintf(start, sizeof(start), " %.*s", (int)length, word);
    return length >= 3 && strcasestr(names, start);
}

static bool take_word(struct date *date, const char *word, size_t length)
{
    for (int month = 0; month < 12 && !date->month; month++)
        if (starts_a_name(month_names[month], word, length)) {
            date->month = month + 1;
            return true;
        }
    return starts_a_name(weekdays, word, length) || word_is(word, length, "st nd rd th t at of");
}

static bool split_date(struct date *date, const char *at, const char *end)
{
    for (size_t length; at < end; at += length) {
        if ((length = strspn(at, DIGITS))) {
            if (date->count == 3 || length > 8)
                return false;
            date->digits[date->count] = (int)length;
            date->numbers[date->count++] = (int)strtol(at, NULL, 10);
        } else if ((*at == 'Q' || *at == 'q') && at[1] >= '1' && at[1] <= '4') {
            date->quarter = at[1] - '0';
            length = 2;
        } else if ((length = word_length(at))) {
            if (!take_word(date, at, length))
                return false;
        } else if (strchr(" -/.,", *at)) {
            date->dotted |= *at == '.';
            length = 1;
        } else {
            return false;
        }
    }
    return true;
}

static int year_at(const struct date *date, int index)
{
    int digits = date->digits[index];

    return digits == 4 ? date->numbers[index] : digits == 2 ? 2000 + date->numbers[index] : 0;
}

static bool set_date(struct moment *moment, enum precision precision, int year, int month, int day)
{
    struct tm fields = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};

    moment->precision = precision;
    moment->civil = timegm(&fields);
    return year >= 1970 && fields.tm_mon == month - 1 && fields.tm_mday == day;
}

/* No country writes the month first with dots. */
static bool set_numeric_date(struct moment *moment, const struct date *date, enum order order)
{
    const int *n = date->numbers;

    if (date->digits[0] == 4)
        return set_date(moment, PRECISION_DAY, n[0], n[1], n[2]);
    moment->order = n[0] == n[1]                ? ORDER_NONE
                    : n[1] > 12                 ? ORDER_MDY
                    : n[0] > 12 || date->dotted ? ORDER_DMY
                                                : ORDER_EITHER;
    bool month_first = (order == ORDER_NONE ? moment->order : order) == ORDER_MDY;
    return set_date(moment, PRECISION_DAY, year_at(date, 2), n[!month_first], n[month_first]);
}

static bool interpret(struct moment *moment, const struct date *date, enum order order)
{
    const int *n = date->numbers;
    int year = date->digits[0] != 4; /* its place, of two */

    if (date->quarter)
        return date->count == 1 && !date->month &&
               set_date(moment, PRECISION_QUARTER, year_at(date, 0), 3 * date->quarter - 2, 1);
    if (date->month && date->count == 1)
        return set_date(moment, PRECISION_MONTH, year_at(date, 0), date->month, 1);
    if (date->month)
        return date->count == 2 &&
               set_date(moment, PRECISION_DAY, year_at(date, year), date->month, n[!year]);
    if (date->count == 3)
        return set_numeric_date(moment, date, order);
    if (date->count == 2) /* not 2026.5 or 1.2026, which are numbers */
        return date->digits[year] == 4 && (!date->dotted || (year && date->digits[0] == 2)) &&
               set_date(moment, PRECISION_MONTH, n[year], n[!year], 1);
    if (date->digits[0] == 8)
        return set_date(moment, PRECISION_DAY, n[0] / 10000, n[0] / 100 % 100, n[0] % 100);
    return date->digits[0] == 4 && !date->dotted && n[0] < 2200 &&
           set_date(moment, PRECISION_YEAR, n[0], 1, 1);
}

static bool take_digits(const char **at, int *value)
{
    size_t length = sj_min(strspn(*at, DIGITS), 2);

    *value = 0;
    for (size_t i = 0; i < length; i++)
        *value = 10 * *value + *(*at)++ - '0';
    return length;
}

bool offset_parse(int *offset_seconds, const char *text)
{
    static const char *const names[] = {"z utc gmt wet", "cet mez bst west", "cest mesz eet",
                                        "eest"};
    int hours = 0, minutes = 0;
    bool known = false;

    text += strspn(text, " (");
    size_t length = word_length(text);
    for (size_t i = 0; i < SJ_COUNT(names); i++)
        if (word_is(text, length, names[i])) {
            *offset_seconds = 3600 * (int)i;
            known = true;
        }
    text += known ? length + strspn(text + length, " ") : 0;
    if (*text == '+' || *text == '-') {
        int sign = *text++ == '-' ? -1 : 1;
        known = take_digits(&text, &hours) && hours <= 14;
        text += *text == ':';
        take_digits(&text, &minutes);
        *offset_seconds = sign * (3600 * hours + 60 * minutes);
    }
    return known && minutes < 60 && !text[strspn(text, " )")];
}

static bool add_time(struct moment *moment, const char *at)
{
    int hour, minute, second = 0;

    if (!take_digits(&at, &hour) || *at++ != ':' || !take_digits(&at, &minute))
        return false;
    if (*at == ':' && (at++, !take_digits(&at, &second)))
        return false;
    if (*at == '.' || *at == ',')
        at += 1 + strspn(at + 1, DIGITS);
    at += strspn(at, " ");
    if (word_is(at, word_length(at), "am pm")) {
        if (hour > 12)
            return false;
        hour = hour % 12 + (*at == 'p' || *at == 'P' ? 12 : 0);
        at += 2;
    }
    int seconds = 3600 * hour + 60 * minute + second;
    moment->civil += seconds;
    moment->precision = PRECISION_TIME;
    moment->has_offset = *at;
    return minute < 60 && second <= 60 && seconds <= DAY_SECONDS &&
           (!*at || offset_parse(&moment->offset_seconds, at));
}

bool moment_parse(struct moment *moment, const char *text, enum order order)
{
    const char *colon = strchr(text, ':'), *time = colon ? colon : text + strlen(text);
    struct date date = {0};

    *moment = (struct moment){0};
    while (colon && time > text && strchr(DIGITS, time[-1]))
        time--;
    return *text != '-' && split_date(&date, text, time) && interpret(moment, &date, order) &&
           (!colon || (moment->precision == PRECISION_DAY && add_time(moment, time)));
}

bool moment_parse_serial(struct moment *moment, const char *text)
{
    size_t digits = strspn(text, DIGITS);
    char number[32], *end;

    snprintf(number, sizeof(number), "%s", text);
    if (digits == 5 && number[digits] == ',')
        number[digits] = '.';
    double value = strtod(number, &end);
    if (*end || strpbrk(number, "eE"))
        return false;
    *moment = (struct moment){.precision = PRECISION_TIME, .has_offset = digits != 5};
    if (digits == 10 || digits == 13) {
        moment->civil = llround(digits == 13 ? value / 1000 : value);
        return true;
    }
    if (digits != 5 || value < 36526 || value > 73050) /* from 2000 to 2099 */
        return false;
    moment->civil = 60 * llround((value - SPREADSHEET_DAYS_TO_1970) * 1440);
    moment->precision = text[digits] ? PRECISION_TIME : PRECISION_DAY;
    return true;
}

bool is_time_of_day(const char *text)
{
    return add_time(&(struct moment){0}, text);
}
