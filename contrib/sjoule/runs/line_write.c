/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a run to its completion record. */
#include <math.h>
#include <stdlib.h>

#include "sjoule/command.h"
#include "sjoule/runs/fields.h"
#include "sjoule/runs/line.h"

static json_t *json_score(struct sj_maybe score)
{
    score.value = round(score.value * 1e4) / 1e4;
    return json_figure(score);
}

static json_t *value_of(const struct field *field, const struct run *run)
{
    const void *member = (const char *)run + field->offset;

    switch (field->type) {
    case FIELD_VERSION:
        return json_integer(RUN_LINE_VERSION);
    case FIELD_TEXT:
        return json_text_or_null(*(const char *const *)member);
    case FIELD_COUNT:
        return json_integer(*(const uint32_t *)member);
    case FIELD_TIME:
        return *(const time_t *)member ? json_integer(*(const time_t *)member) : json_null();
    case FIELD_DOUBLE:
        return json_figure(sj_known(*(const double *)member));
    case FIELD_FIGURE:
        return json_figure(*(const struct sj_maybe *)member);
    case FIELD_COVERAGE:
        return json_string(run_coverage_name(run->coverage));
    case FIELD_REASON:
        return json_text_or_null(run_reason_name(run->reason));
    case FIELD_NUMA_SCORE:
        return json_score(run_numa_score(member));
    case FIELD_PLACEMENT:
        return json_score(run_placement(member));
    }
    return NULL;
}

json_t *run_to_json(const struct run *run)
{
    json_t *object = json_object();

    for (const struct field *field = run_fields; field < run_fields + run_nfields; field++) {
        if (json_object_set_new_nocheck(object, field->name, value_of(field, run)) < 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

void run_usage_to_json(json_t *object, const struct run_usage *usage)
{
    struct run run = {.usage = *usage};

    for (const struct field *field = run_fields; field < run_fields + run_nfields; field++)
        if (field->offset - offsetof(struct run, usage) < sizeof(*usage))
            json_object_set_new_nocheck(object, field->name, value_of(field, &run));
}

char *run_to_line(const struct run *run)
{
    json_t *object = run_to_json(run);
    char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(15)), *line;

    if (!text || asprintf(&line, "%s\n", text) < 0)
        line = NULL;
    free(text);
    json_decref(object);
    return line;
}
