/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures as people read them. */
#ifndef SJOULE_SJOULE_JOB_PHRASE_H
#define SJOULE_SJOULE_JOB_PHRASE_H

#include "base/error.h"

struct phrase {
    char text[128];
};

struct phrase phrase_of(const char *format, ...) SJ_PRINTF(1, 2);

/* To at least three digits, and never with an exponent. */
struct phrase round_phrase(double value, const char *unit);
struct phrase joules_phrase(double joules);
struct phrase carbon_phrase(double kilograms);
struct phrase cost_phrase(double cost, const char *currency);
struct phrase duration_phrase(double seconds);
struct phrase bytes_phrase(double bytes);

#endif
