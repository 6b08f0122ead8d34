/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures as people read them. */
#include "sjoule/job/phrase.h"

#include <math.h>

#include "sjoule/report/calendar.h"

struct words round_words(double value, const char *unit)
{
    int decimals = fabs(value) > 0 ? 2 - (int)floor(log10(fabs(value))) : 0;

    return words_of("%.*f%s%s", decimals > 0 ? decimals : 0, value, *unit ? " " : "", unit);
}

struct words joules_words(double joules)
{
    return joules < 1e4   ? words_of("%.0f J", joules)
           : joules < 1e6 ? round_words(joules / 1e3, "kJ")
           : joules < 1e9 ? round_words(joules / 1e6, "MJ")
                          : round_words(joules / 1e9, "GJ");
}

struct words carbon_words(double kilograms)
{
    return kilograms < 1 ? round_words(1e3 * kilograms, "g") : round_words(kilograms, "kg");
}

struct words cost_words(double cost, const char *currency)
{
    return fabs(cost) < 1 ? round_words(cost, currency)
                          : words_of("%.2f%s%s", cost, *currency ? " " : "", currency);
}

struct words duration_words(double seconds)
{
    unsigned long long s = (unsigned long long)seconds;
    struct words clock = words_of("%02llu:%02llu:%02llu", s / 3600 % 24, s / 60 % 60, s % 60);

    return s < DAY_SECONDS ? clock : words_of("%llu-%s", s / DAY_SECONDS, clock.text);
}
