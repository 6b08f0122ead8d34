/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's lists of words, and lists of names in a message. */
#ifndef SJOULE_SJOULE_CHECK_WORDS_H
#define SJOULE_SJOULE_CHECK_WORDS_H

#include <jansson.h>

/* Add those of `words` that are neither in *list, which is NULL or from malloc, nor in `without`.
 * All three are separated by commas, and letter case does not count. */
void words_add(char **list, const char *words, const char *without);

struct phrase {
    char text[400];
};

/* Of an array of strings: "a, b, c, d, e and 7 more". */
struct phrase words_first(const json_t *names);

#endif
