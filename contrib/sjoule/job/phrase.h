/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures as people read them. */
#ifndef SJOULE_SJOULE_JOB_PHRASE_H
#define SJOULE_SJOULE_JOB_PHRASE_H

#include "sjoule/numa/figures.h"

/* To at least three digits, and never with an exponent. */
struct words round_words(double value, const char *unit);
struct words joules_words(double joules);
struct words carbon_words(double kilograms);
struct words cost_words(double cost, const char *currency);
struct words duration_words(double seconds);

#endif
