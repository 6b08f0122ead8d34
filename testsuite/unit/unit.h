/* SPDX-License-Identifier: GPL-2.0-or-later */
/* cmocka, and assertions that it lacks. */
#ifndef SJOULE_UNIT_UNIT_H
#define SJOULE_UNIT_UNIT_H

/* The newer names are not in the cmocka of Debian 12. */
#define CMOCKA_DISABLE_DEPRECATION_WARNINGS

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include <string.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_near(value, truth, tolerance)                                                       \
    check_near((double)(value), (double)(truth), (tolerance), #value, __LINE__)

#define assert_contains(text, part) check_contains((text), (part), __LINE__)

static inline void check_near(double value, double truth, double tolerance, const char *what,
                              int line)
{
    if (!(value >= truth - tolerance && value <= truth + tolerance))
        fail_msg("line %d: %s is %.6f, not %.6f +- %g", line, what, value, truth, tolerance);
}

static inline void check_contains(const char *text, const char *part, int line)
{
    if (!strstr(text, part))
        fail_msg("line %d: \"%s\" is not in \"%s\"", line, part, text);
}

#endif
