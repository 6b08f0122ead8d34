/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The findings of sjoule check, in a form that a test can compare. */
#ifndef SJOULE_UNIT_VERDICT_H
#define SJOULE_UNIT_VERDICT_H

#include <stdio.h>

#include "sjoule/check/findings.h"
#include "unit/unit.h"

struct verdict {
    char grave[256];  /* "level:topic" of all that is worse than a note */
    char text[16384]; /* every message and fix, then the lines for slurm.conf */
};

/* Releases the findings. */
static inline struct verdict verdict_of(struct findings *findings)
{
    struct verdict verdict = {"", ""};
    char *grave = verdict.grave, *text = verdict.text;
    const char *key;
    json_t *item;
    size_t i;

    json_array_foreach (findings->list, i, item) {
        const char *level, *topic, *message, *fix = json_string_value(json_object_get(item, "fix"));
        json_unpack(item, "{ss ss ss}", "level", &level, "topic", &topic, "message", &message);
        if (strcmp(level, "ok") != 0 && strcmp(level, "note") != 0) {
            assert_non_null(fix);
            grave += sprintf(grave, "%s%s:%s", *verdict.grave ? " " : "", level, topic);
        }
        text += sprintf(text, "%s; %s\n", message, fix ? fix : "");
    }
    json_object_foreach(findings->lines, key, item)
    {
        text += sprintf(text, "\n%s=%s\n", key, json_string_value(item));
    }
    findings_destroy(findings);
    return verdict;
}

#endif
