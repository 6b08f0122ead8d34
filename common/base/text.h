/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Strict numbers from the kernel's text files. */
#ifndef SJOULE_BASE_TEXT_H
#define SJOULE_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* Read a decimal number after any blanks and move *cursor past it. False if there is none or it
 * does not fit. */
bool sj_scan_u64(const char **cursor, uint64_t *value);

/* The same for a text that must hold one number and nothing else on its first line. */
bool sj_parse_u64(const char *text, uint64_t *value);

/* If text is prefix followed by a number up to INT_MAX, store it and return the rest; else NULL. */
const char *sj_after_number(const char *text, const char *prefix, int *number);

/* True if text is prefix and a number, as in "cpu12". */
bool sj_is_numbered(const char *text, const char *prefix, int *number);

#endif
