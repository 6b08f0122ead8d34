/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a check found, and how to mend it. */
#ifndef SJOULE_SJOULE_CHECK_FINDINGS_H
#define SJOULE_SJOULE_CHECK_FINDINGS_H

#include <jansson.h>

#include "base/error.h"

/* In rising order of gravity. */
enum level {
    LEVEL_OK,
    LEVEL_NOTE,
    LEVEL_UNCHECKED,
    LEVEL_WARNING,
    LEVEL_ERROR,
};

struct findings {
    json_t *list;  /* of {level, topic, message, fix} */
    json_t *lines; /* values for slurm.conf, by key */
    enum level worst;
};

struct findings findings_create(void);
void findings_destroy(struct findings *findings);

/* Scripts match on the topic, so it never changes. Control characters become '?'. */
void finding(struct findings *findings, enum level level, const char *topic, const char *format,
             ...) SJ_PRINTF(4, 5);

/* These belong to the last finding. A line is also its fix, until another is given. */
void finding_fix(struct findings *findings, const char *format, ...) SJ_PRINTF(2, 3);
void finding_line(struct findings *findings, const char *key, const char *value);

/* Print them as text; or, given a document, add them to it, and print and release that. Returns
 * the exit status. */
int findings_print(const struct findings *findings, json_t *document);

#endif
