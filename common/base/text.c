/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Strict numbers from the kernel's text files. */
#include "base/text.h"

#include <limits.h>
#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool sj_scan_u64(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t sum = 0;

    while (*at == ' ' || *at == '\t')
        at++;
    if (!is_digit(*at))
        return false;
    for (; is_digit(*at); at++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *at - '0', &sum))
            return false;
    *cursor = at;
    *value = sum;
    return true;
}

bool sj_parse_u64(const char *text, uint64_t *value)
{
    if (!sj_scan_u64(&text, value))
        return false;
    text += strspn(text, " \t\r");
    return *text == '\0' || *text == '\n';
}

const char *sj_after_number(const char *text, const char *prefix, int *number)
{
    size_t length = strlen(prefix);
    uint64_t value;

    if (strncmp(text, prefix, length) != 0)
        return NULL;
    text += length;
    if (!sj_scan_u64(&text, &value) || value > INT_MAX)
        return NULL;
    *number = (int)value;
    return text;
}

bool sj_is_numbered(const char *text, const char *prefix, int *number)
{
    const char *rest = sj_after_number(text, prefix, number);

    return rest && !*rest;
}
