/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a completion record to a run. Building a jansson object for each line takes nine times
 * as long, so plain texts, whole numbers and nulls are read in place, and jansson gets the rest. */
#include <string.h>

#include "sjoule/runs/fields.h"
#include "sjoule/runs/line.h"

#define EXACT_DIGITS 15

/* Null, and whatever is neither a text nor a number, leaves both absent. */
struct value {
    const char *text;
    struct sj_maybe number;
};

static char *skip_blanks(char *at)
{
    while (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')
        at++;
    return at;
}

/* These return what follows the value, or NULL. A text is never longer than its JSON, and takes
 * its place. */
static char *decode_value(char *at, struct value *value)
{
    json_error_t error;
    json_t *json = json_loads(at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);

    if (!json)
        return NULL;
    if (json_is_string(json))
        value->text = memcpy(at, json_string_value(json), json_string_length(json) + 1);
    if (json_is_number(json))
        value->number = sj_known(json_number_value(json));
    json_decref(json);
    return at + error.position;
}

static char *scan_value(char *at, struct value *value)
{
    char *end = at;
    uint64_t number = 0;

    *value = (struct value){0};
    if (*at == '"') {
        end = at + 1 + strcspn(at + 1, "\"\\");
        if (*end != '"')
            return decode_value(at, value);
        *end = '\0';
        value->text = at + 1;
        return end + 1;
    }
    if (*at == 'n' && at[1] == 'u' && at[2] == 'l' && at[3] == 'l')
        return at + 4;
    while (*end >= '0' && *end <= '9' && end - at < EXACT_DIGITS)
        number = 10 * number + (uint64_t)(*end++ - '0');
    if (end == at || (*end != ',' && *end != '}'))
        return decode_value(at, value);
    value->number = sj_known((double)number);
    return end;
}

/* The field is NULL for a name that a later version added. */
static char *scan_name(char *at, const char *limit, const struct field **field)
{
    const struct field *next = *field ? *field + 1 : run_fields, *end = run_fields + run_nfields;
    struct value name;

    if (*at != '"')
        return NULL;
    if (next < end && at + next->length + 1 < limit && at[next->length + 1] == '"' &&
        !memcmp(at + 1, next->name, next->length)) {
        *field = next;
        return at + next->length + 2;
    }
    if (!(at = scan_value(at, &name)) || !name.text)
        return NULL;
    for (next = run_fields; next < end && strcmp(next->name, name.text) != 0;)
        next++;
    *field = next < end ? next : NULL;
    return at;
}

static bool store_text(const struct field *field, const char *text, struct run *run)
{
    if (field->type == FIELD_TEXT)
        *(const char **)((char *)run + field->offset) = text;
    for (int i = 0; field->type == FIELD_COVERAGE && i < RUN_COVERAGES; i++)
        if (!strcmp(text, run_coverage_name(i)))
            run->coverage = i;
    for (int i = 0; field->type == FIELD_REASON && i < RUN_REASONS; i++)
        if (!strcmp(text, run_reason_name(i)))
            run->reason = i;
    return field->type == FIELD_TEXT || field->type == FIELD_COVERAGE ||
           field->type == FIELD_REASON;
}

static bool store_number(const struct field *field, double number, struct run *run, double *version)
{
    void *member = (char *)run + field->offset;

    if (number < 0 ||
        (number > UINT32_MAX && field->type != FIELD_FIGURE && field->type != FIELD_DOUBLE))
        return false;
    if (field->type == FIELD_FIGURE)
        *(struct sj_maybe *)member = sj_known(number);
    else if (field->type == FIELD_COUNT)
        *(uint32_t *)member = (uint32_t)number;
    else if (field->type == FIELD_TIME)
        *(time_t *)member = (time_t)number;
    else if (field->type == FIELD_DOUBLE)
        *(double *)member = number;
    else if (field->type == FIELD_VERSION)
        *version = number;
    else
        return field->type == FIELD_NUMA_SCORE || field->type == FIELD_PLACEMENT;
    return true;
}

static bool scan_object(char *at, struct run *run, double *version)
{
    const char *limit = at + strlen(at);
    const struct field *field = NULL;
    struct value value;

    if (*(at = skip_blanks(at)) != '{')
        return false;
    do {
        if (!(at = scan_name(skip_blanks(at + 1), limit, &field)) || *(at = skip_blanks(at)) != ':')
            return false;
        if (!(at = scan_value(skip_blanks(at + 1), &value)))
            return false;
        if (field && value.text && !store_text(field, value.text, run))
            return false;
        if (field && value.number.known && !store_number(field, value.number.value, run, version))
            return false;
    } while (*(at = skip_blanks(at)) == ',');
    return *at == '}' && !*skip_blanks(at + 1);
}

enum run_line run_from_line(char *line, struct run *run)
{
    double version = 0;

    *run = run_blank();
    bool whole = scan_object(line, run, &version);
    if (version > RUN_LINE_VERSION)
        return RUN_LINE_NEWER;
    if (!whole || !version || !run->job_id)
        return RUN_LINE_TORN;
    if (!run->energy_start)
        run->energy_start = run->start;
    if (!run->usage.joules.known || run->coverage == RUN_UNMEASURED)
        run->coverage = run_whole_coverage(&run->usage);
    run->settled = true;
    return RUN_LINE_READ;
}
