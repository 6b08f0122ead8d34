/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collecting and printing findings. */
#include "sjoule/check/findings.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

#include "sjoule/command.h"

static const struct {
    const char *name;
    int status;
} levels[] = {
    [LEVEL_OK] = {"ok", EXIT_SUCCESS},       [LEVEL_NOTE] = {"note", EXIT_SUCCESS},
    [LEVEL_UNCHECKED] = {"unchecked", 4},    [LEVEL_WARNING] = {"warning", 3},
    [LEVEL_ERROR] = {"error", EXIT_FAILURE},
};

struct findings findings_create(void)
{
    return (struct findings){json_array(), json_object(), LEVEL_OK};
}

void findings_destroy(struct findings *findings)
{
    json_decref(findings->list);
    json_decref(findings->lines);
}

SJ_PRINTF(1, 0) static json_t *sentence(const char *format, va_list args)
{
    char *text = formatted(format, args);

    for (char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    json_t *string = json_text(text);
    free(text);
    return string;
}

void finding(struct findings *findings, enum level level, const char *topic, const char *format,
             ...)
{
    va_list args;

    va_start(args, format);
    json_array_append_new(findings->list,
                          json_pack("{ss ss so sn}", "level", levels[level].name, "topic", topic,
                                    "message", sentence(format, args), "fix"));
    va_end(args);
    if (level > findings->worst)
        findings->worst = level;
}

void finding_fix(struct findings *findings, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    json_object_set_new(json_array_get(findings->list, json_array_size(findings->list) - 1), "fix",
                        sentence(format, args));
    va_end(args);
}

void finding_line(struct findings *findings, const char *key, const char *value)
{
    json_object_set_new(findings->lines, key, json_text(value));
    finding_fix(findings, "set %s=%s", key, value);
}

static void print_text(const struct findings *findings)
{
    const char *key;
    json_t *item;
    size_t i;

    json_array_foreach (findings->list, i, item) {
        const char *level, *topic, *message, *fix = json_string_value(json_object_get(item, "fix"));
        json_unpack(item, "{ss ss ss}", "level", &level, "topic", &topic, "message", &message);
        printf("%-10s %-12s %s\n", level, topic, message);
        if (fix)
            printf("%23s fix: %s\n", "", fix);
    }
    if (json_object_size(findings->lines))
        puts("\n# Put these into slurm.conf in place of any lines with the same keys,\n"
             "# then restart slurmctld and every slurmd.");
    json_object_foreach(findings->lines, key, item) printf("%s=%s\n", key, json_string_value(item));
}

int findings_print(const struct findings *findings, json_t *document)
{
    if (document) {
        json_object_set_new(document, "result", json_string(levels[findings->worst].name));
        json_object_set(document, "findings", findings->list);
        print_json(document);
    } else {
        print_text(findings);
    }
    return levels[findings->worst].status;
}
