/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures as people read them. */
#include "sjoule/job/phrase.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/units.h"
#include "sjoule/report/calendar.h"

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list args;

    va_start(args, format);
    vsnprintf(phrase.text, sizeof(phrase.text), format, args);
    va_end(args);
    return phrase;
}

struct phrase round_phrase(double value, const char *unit)
{
    int decimals = fabs(value) > 0 ? 2 - (int)floor(log10(fabs(value))) : 0;

    return phrase_of("%.*f%s%s", decimals > 0 ? decimals : 0, value, *unit ? " " : "", unit);
}

struct phrase joules_phrase(double joules)
{
    return joules < 1e4   ? phrase_of("%.0f J", joules)
           : joules < 1e6 ? round_phrase(joules / 1e3, "kJ")
           : joules < 1e9 ? round_phrase(joules / 1e6, "MJ")
                          : round_phrase(joules / 1e9, "GJ");
}

struct phrase carbon_phrase(double kilograms)
{
    return kilograms < 1 ? round_phrase(1e3 * kilograms, "g") : round_phrase(kilograms, "kg");
}

struct phrase cost_phrase(double cost, const char *currency)
{
    return fabs(cost) < 1 ? round_phrase(cost, currency)
                          : phrase_of("%.2f%s%s", cost, *currency ? " " : "", currency);
}

struct phrase duration_phrase(double seconds)
{
    unsigned long long s = (unsigned long long)seconds;
    struct phrase clock = phrase_of("%02llu:%02llu:%02llu", s / 3600 % 24, s / 60 % 60, s % 60);

    return s < DAY_SECONDS ? clock : phrase_of("%llu-%s", s / DAY_SECONDS, clock.text);
}

struct phrase bytes_phrase(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < SJ_COUNT(units); unit++)
        bytes /= 1024;
    return round_phrase(bytes, units[unit]);
}
