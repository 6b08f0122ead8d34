/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Self-contained pages: no script, and nothing fetched from elsewhere. */
#ifndef SJOULE_SJOULE_HTML_H
#define SJOULE_SJOULE_HTML_H

#include <stdio.h>

#include "sjoule/command.h"

/* Every `text` and title here may hold any bytes, and stays text. */

/* The head, the style sheet and a heading. Inside, <h2>, <p>, <p class="note"> and
 * <p class="warning"> have styles. */
void html_begin(FILE *out, const char *title);
void html_end(FILE *out);

/* Safe between tags and inside a quoted attribute. */
void html_text(FILE *out, const char *text);

/* <TAG>text</TAG>. `tag` may go on with attributes, as in "p class=note". */
void html_element(FILE *out, const char *tag, const char *format, ...) SJ_PRINTF(3, 4);

struct html_tile {
    const char *label;
    char value[48];
};

/* A row of headline figures. */
void html_tiles(FILE *out, const struct html_tile *tiles, size_t count);

/* The table that table_print() would print, and release it. */
void html_table(FILE *out, struct libscols_table *table);

#endif
