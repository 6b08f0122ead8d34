/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking for words in titles, units and dates, in any letter case. */
#ifndef SJOULE_SJOULE_REPORT_WORDS_H
#define SJOULE_SJOULE_REPORT_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* The bytes of the word at the start of a UTF-8 text. Words are made of Latin letters. */
size_t word_length(const char *text);

/* A list has blanks or commas between its words. */
bool word_is(const char *word, size_t length, const char *list);

/* Whether the text has any of the list as a whole word. */
bool has_word(const char *text, const char *list);

#endif
