/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prometheus's text format. A page has thousands of lines, and printf would be most of its cost. */
#include "sjoule/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "sjoule/command.h"

#define FIRST_CAPACITY 32768

static bool grow(struct page *page, size_t count)
{
    size_t capacity = FIRST_CAPACITY + 2 * page->capacity + count;
    char *text = realloc(page->text, capacity);

    if (!text) {
        page->failed = true;
        return false;
    }
    page->text = text;
    page->capacity = capacity;
    return true;
}

static inline void put_bytes(struct page *page, const char *bytes, size_t count)
{
    if (count >= page->capacity - page->size && !grow(page, count))
        return;
    memcpy(page->text + page->size, bytes, count);
    page->size += count;
}

static inline void put(struct page *page, const char *text)
{
    put_bytes(page, text, strlen(text));
}

static void put_number(struct page *page, uint64_t number)
{
    char digits[20], *end = digits + sizeof(digits), *first = end;

    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    put_bytes(page, first, (size_t)(end - first));
}

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

static void put_escaped(struct page *page, const char *text)
{
    json_t *valid = json_text(text);

    for (const char *c = valid ? json_string_value(valid) : "?"; *c; c++) {
        if (is_plain(*c) || *c & 0x80)
            put_bytes(page, c, 1);
        else if (*c == '"' || *c == '\\')
            put(page, *c == '"' ? "\\\"" : "\\\\");
        else
            put(page, *c == '\n' ? "\\n" : "?"); /* the format has no other escapes */
    }
    json_decref(valid);
}

static void drop_empty_family(struct page *page)
{
    if (page->size == page->samples)
        page->size = page->heading;
}

void page_family(struct page *page, const char *name, const char *help)
{
    const char *suffix = strrchr(name, '_');
    const char *type = suffix && !strcmp(suffix, "_total") ? " counter\n" : " gauge\n";
    const char *comments[] = {"# HELP ", name, " ", help, "\n# TYPE ", name, type};

    drop_empty_family(page);
    page->family = name;
    page->heading = page->size;
    for (size_t i = 0; i < SJ_COUNT(comments); i++)
        put(page, comments[i]);
    page->samples = page->whole = page->size;
}

static void open_label(struct page *page, const char *name)
{
    bool first = page->size == page->whole;

    if (first)
        put(page, page->family);
    put_bytes(page, first ? "{" : ",", 1);
    put(page, name);
    put(page, "=\"");
}

void page_label(struct page *page, const char *name, const char *text)
{
    size_t plain = 0;

    if (!*text)
        return;
    while (is_plain(text[plain]))
        plain++;
    open_label(page, name);
    put_bytes(page, text, plain);
    if (text[plain])
        put_escaped(page, text + plain);
    put(page, "\"");
}

void page_label_number(struct page *page, const char *name, uint64_t number)
{
    open_label(page, name);
    put_number(page, number);
    put(page, "\"");
}

void page_sample(struct page *page, struct sj_maybe figure)
{
    char fraction[32];

    if (!figure.known || !isfinite(figure.value)) {
        page->size = page->whole;
        return;
    }
    put(page, page->size == page->whole ? page->family : "}");
    put(page, " ");
    if (is_whole(figure.value)) {
        put_number(page, (uint64_t)figure.value);
    } else {
        snprintf(fraction, sizeof(fraction), "%.15g", figure.value);
        put(page, fraction);
    }
    put(page, "\n");
    page->whole = page->size;
}

char *page_finish(struct page *page, size_t *size)
{
    drop_empty_family(page);
    *size = page->size;
    if (!page->failed)
        return page->text;
    free(page->text);
    return NULL;
}
