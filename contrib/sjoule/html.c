/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Self-contained pages. */
#include "sjoule/html.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1c2330;--faint:#5d6879;--rule:#d9dee6;--paper:#fff;"
    "--tile:#f3f5f9}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e3e8f0;--faint:#9aa5b6;--rule:#364050;"
    "--paper:#14181f;--tile:#1e2530}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:62em;margin:2em auto;padding:0 1em}\n"
    "h1{font-size:1.6em;margin:0 0 .4em;overflow-wrap:anywhere}\n"
    "h2{font-size:1.15em;margin:1.8em 0 .5em}\n"
    "p{overflow-wrap:anywhere}.note{color:var(--faint);font-size:.9em}\n"
    ".warning{border-left:4px solid #e69f00;background:var(--tile);padding:.5em .8em}\n"
    ".tiles{display:flex;flex-wrap:wrap;gap:.7em;margin:1em 0}\n"
    ".tiles div{background:var(--tile);border-radius:6px;padding:.6em 1em;flex:1 1 7em}\n"
    ".tiles dt{color:var(--faint);font-size:.85em}\n"
    ".tiles dd{font-size:1.35em;margin:0;white-space:nowrap}\n"
    ".scroll{overflow-x:auto}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    ".scroll th,.scroll td{padding:.25em .7em;text-align:left;white-space:pre;"
    "border-bottom:1px solid var(--rule)}\n"
    "th{color:var(--faint);font-size:.85em;font-weight:600}.scroll .number{text-align:right}\n"
    "svg{max-width:100%;height:auto}svg text{fill:var(--faint);font-size:12px}\n"
    "svg .rule{stroke:var(--rule)}\n";

void html_text(FILE *out, const char *text)
{
    /* The page says that it is UTF-8, so it must be. */
    json_t *valid = json_text(text);

    for (const char *c = valid ? json_string_value(valid) : ""; *c; c++) {
        if (*c == '<' || *c == '>' || *c == '&' || *c == '"' || *c == '\'')
            fprintf(out, "&#%d;", *c);
        else
            fputc((unsigned char)*c < ' ' || *c == 0x7f ? '?' : *c, out);
    }
    json_decref(valid);
}

void html_element(FILE *out, const char *tag, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = formatted(format, args);
    va_end(args);
    fprintf(out, "<%s>", tag);
    html_text(out, text);
    fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
    free(text);
}

void html_begin(FILE *out, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
          "<meta http-equiv=Content-Security-Policy"
          " content=\"default-src 'none';style-src 'unsafe-inline'\">\n",
          out);
    html_element(out, "title", "%s", title);
    fprintf(out, "<style>\n%s</style>\n<body>\n", style);
    html_element(out, "h1", "%s", title);
}

void html_end(FILE *out)
{
    fputs("<p class=note>" PACKAGE_STRING "</p>\n</body>\n</html>\n", out);
}

void html_tiles(FILE *out, const struct html_tile *tiles, size_t count)
{
    fputs("<dl class=tiles>\n", out);
    for (size_t i = 0; i < count; i++) {
        fputs("<div>", out);
        html_element(out, "dt", "%s", tiles[i].label);
        html_element(out, "dd", "%s", tiles[i].value);
        fputs("</div>\n", out);
    }
    fputs("</dl>\n", out);
}

/* With `line` NULL, the titles. */
static void table_row(FILE *out, struct libscols_table *table, struct libscols_line *line)
{
    static const char *const tags[2][2] = {{"td", "td class=number"}, {"th", "th class=number"}};
    int depth = 0;

    for (struct libscols_line *up = line; up && (up = scols_line_get_parent(up));)
        depth++;
    fputs("<tr>", out);
    for (size_t i = 0; i < scols_table_get_ncols(table); i++) {
        struct libscols_column *column = scols_table_get_column(table, i);
        const char *text = scols_cell_get_data(line ? scols_line_get_cell(line, i)
                                                    : scols_column_get_header(column));
        if (!scols_column_is_hidden(column))
            html_element(out, tags[!line][scols_column_is_right(column)], "%*s%s",
                         scols_column_is_tree(column) ? 3 * depth : 0, "", text ? text : "");
    }
    fputs("</tr>\n", out);
}

void html_table(FILE *out, struct libscols_table *table)
{
    struct libscols_iter *cursor = scols_new_iter(SCOLS_ITER_FORWARD);
    struct libscols_line *line;

    if (scols_table_get_nlines(table)) {
        fputs("<div class=scroll><table>\n", out);
        table_row(out, table, NULL);
        while (scols_table_next_line(table, cursor, &line) == 0)
            table_row(out, table, line);
        fputs("</table></div>\n", out);
    }
    scols_free_iter(cursor);
    scols_unref_table(table);
}
