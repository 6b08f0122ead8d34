/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of words. */
#include "sjoule/check/words.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sjoule/command.h"

#define MAX_NAMED 5

static bool has(const char *list, const char *word, size_t length)
{
    for (const char *at = list; at && *(at += strspn(at, ",")); at += strcspn(at, ","))
        if (strcspn(at, ",") == length && strncasecmp(at, word, length) == 0)
            return true;
    return false;
}

void words_add(char **list, const char *words, const char *without)
{
    for (size_t length; *(words += strspn(words, ",")); words += length) {
        char *old = *list;
        length = strcspn(words, ",");
        if (has(old, words, length) || has(without, words, length))
            continue;
        if (asprintf(list, "%s%s%.*s", old ? old : "", old ? "," : "", (int)length, words) < 0)
            exit(complain("out of memory"));
        free(old);
    }
}

struct phrase words_first(const json_t *names)
{
    struct phrase phrase = {""};
    size_t count = json_array_size(names);
    char *end = phrase.text;

    for (size_t i = 0; i < count && i < MAX_NAMED; i++)
        end += sprintf(end, "%s%.64s", i ? ", " : "", json_string_value(json_array_get(names, i)));
    if (count > MAX_NAMED)
        sprintf(end, " and %zu more", count - MAX_NAMED);
    return phrase;
}
