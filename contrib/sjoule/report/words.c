/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking for words. */
#include "sjoule/report/words.h"

#include <string.h>
#include <strings.h>

#define LATIN_LETTER_LEAD '\xC3'

size_t word_length(const char *text)
{
    for (size_t length = 0;; length++) {
        if (text[length] == LATIN_LETTER_LEAD && text[length + 1])
            length++;
        else if ((text[length] | 0x20) < 'a' || (text[length] | 0x20) > 'z')
            return length;
    }
}

bool word_is(const char *word, size_t length, const char *list)
{
    for (size_t size; *(list += strspn(list, " ,")); list += size) {
        size = strcspn(list, " ,");
        if (size == length && strncasecmp(word, list, length) == 0)
            return true;
    }
    return false;
}

bool has_word(const char *text, const char *list)
{
    for (size_t length; *text; text += length ? length : 1)
        if ((length = word_length(text)) && word_is(text, length, list))
            return true;
    return false;
}
