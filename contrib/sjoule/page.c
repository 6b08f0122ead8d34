/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prometheus's text format. A page has thousands of lines, and printf would be most of its cost. */
#include "sjoule/page.h"

#include <math.h>
#include <string.h>

#include "sjoule/command.h"

/* The longest line, a device's information with every byte escaped, fills half of the buffer. */
static void put_bytes(struct page *page, const char *bytes, size_t count)
{
    if (count > sizeof(page->line) - page->length)
        return;
    memcpy(page->line + page->length, bytes, count);
    page->length += count;
}

static void put(struct page *page, const char *text)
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

void page_family(struct page *page, const char *name, const char *help)
{
    page->family = name;
    page->help = help;
    page->length = 0;
    put(page, name);
    page->start = page->length;
}

static void open_label(struct page *page, const char *name)
{
    put_bytes(page, page->length == page->start ? "{" : ",", 1);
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

static void introduce_family(struct page *page)
{
    const char *suffix = strrchr(page->family, '_');

    fprintf(page->out, "# HELP %s %s\n# TYPE %s %s\n", page->family, page->help, page->family,
            suffix && !strcmp(suffix, "_total") ? "counter" : "gauge");
    page->help = NULL;
}

void page_sample(struct page *page, struct sj_maybe figure)
{
    char fraction[32];

    if (figure.known && isfinite(figure.value)) {
        if (page->help)
            introduce_family(page);
        put(page, page->length > page->start ? "} " : " ");
        if (is_whole(figure.value)) {
            put_number(page, (uint64_t)figure.value);
        } else {
            snprintf(fraction, sizeof(fraction), "%.15g", figure.value);
            put(page, fraction);
        }
        put(page, "\n");
        fwrite_unlocked(page->line, 1, page->length, page->out);
    }
    page->length = page->start;
}
