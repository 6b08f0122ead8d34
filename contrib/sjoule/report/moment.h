/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Dates and times, as people and their programs spell them. */
#ifndef SJOULE_SJOULE_REPORT_MOMENT_H
#define SJOULE_SJOULE_REPORT_MOMENT_H

#include <stdbool.h>
#include <stdint.h>

enum precision {
    PRECISION_YEAR,
    PRECISION_QUARTER,
    PRECISION_MONTH,
    PRECISION_DAY,
    PRECISION_TIME,
};

/* Of the day and the month in a date such as 01/02/2026. */
enum order {
    ORDER_NONE, /* it makes no difference, or has not been said */
    ORDER_DMY,
    ORDER_MDY,
    ORDER_EITHER,
};

struct moment {
    int64_t civil; /* what the clock on the wall says, in seconds since 1970 */
    enum precision precision;
    enum order order; /* what the text itself allows */
    bool has_offset;
    int offset_seconds; /* east of UTC */
};

/* False if the text is anything but one real date, with or without a time and an offset. With
 * ORDER_NONE, a date that could be either is read day first. */
bool moment_parse(struct moment *moment, const char *text, enum order order);

/* The same for a bare number: Unix time, or a spreadsheet's count of days. */
bool moment_parse_serial(struct moment *moment, const char *text);

/* Whether the text is a time of day without a date. */
bool is_time_of_day(const char *text);

/* From the whole of a text such as "Z", "+01:00", "(CEST)" or "UTC+2". */
bool offset_parse(int *offset_seconds, const char *text);

#endif
