/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys of a device's section, and a reader and a writer for each type. */
#include "base/description.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"

#define MAX_INDEX 255
#define SEPARATORS ", \t"

/* A writer writes nothing for a key that is not set. */
struct key {
    const char *name;
    size_t offset, size;
    int (*parse)(const struct key *key, void *field, const char *text, struct sj_error *err);
    void (*show)(const struct key *key, const void *field, FILE *out);
    const char *words[2];
};

static int parse_text(const struct key *key, void *field, const char *text, struct sj_error *err)
{
    if (strlen(text) >= key->size)
        return sj_errprintf(err, "expected at most %zu characters", key->size - 1);
    snprintf(field, key->size, "%s", text);
    return 0;
}

static void show_text(const struct key *key, const void *field, FILE *out)
{
    fprintf(out, "%.*s", (int)key->size, (const char *)field);
}

static int parse_path(const struct key *key, void *field, const char *text, struct sj_error *err)
{
    if (*text != '/')
        return sj_errprintf(err, "expected a path that starts with /");
    return parse_text(key, field, text, err);
}

static int parse_word(const struct key *key, void *field, const char *text, struct sj_error *err)
{
    for (unsigned i = 0; i < SJ_COUNT(key->words); i++) {
        if (strcasecmp(text, key->words[i]) == 0) {
            *(unsigned *)field = i + 1;
            return 0;
        }
    }
    return sj_errprintf(err, "expected %s or %s", key->words[0], key->words[1]);
}

static void show_word(const struct key *key, const void *field, FILE *out)
{
    if (*(const unsigned *)field)
        fputs(key->words[*(const unsigned *)field - 1], out);
}

static int parse_count(const struct key *key, void *field, const char *text, struct sj_error *err)
{
    (void)key;
    return sj_parse_u64(text, field) ? 0 : sj_errprintf(err, "expected a whole number");
}

static int parse_index(const struct key *key, void *field, const char *text, struct sj_error *err)
{
    if (parse_count(key, field, text, err) < 0 || *(uint64_t *)field > MAX_INDEX)
        return sj_errprintf(err, "expected a field's number, from 0 to %d", MAX_INDEX);
    return 0;
}

static void show_count(const struct key *key, const void *field, FILE *out)
{
    (void)key;
    if (*(const uint64_t *)field)
        fprintf(out, "%" PRIu64, *(const uint64_t *)field);
}

static int parse_real(const struct key *key, void *field, const char *text, struct sj_error *err)
{
    char *end;
    double value = strtod(text, &end);

    (void)key;
    if (*end || !(value >= 1e-12 && value <= 1e7))
        return sj_errprintf(err, "expected a number from 1e-12 to 1e7, such as 0.025");
    *(double *)field = value;
    return 0;
}

static void show_real(const struct key *key, const void *field, FILE *out)
{
    (void)key;
    if (*(const double *)field > 0)
        fprintf(out, "%.15g", *(const double *)field);
}

/* "3", "file" or "file:3". */
static bool parse_field(struct sj_field *field, const char *text, size_t length)
{
    char word[sizeof(field->file)], *colon;
    uint64_t index = 0;

    if (length >= sizeof(word))
        return false;
    snprintf(word, sizeof(word), "%.*s", (int)length, text);
    if ((colon = strrchr(word, ':')))
        *colon = '\0';
    if (strchr("0123456789-", *word)) {
        if (colon || !sj_parse_u64(word, &index))
            return false;
        *word = '\0';
    } else if (*word == '/' || (colon && !sj_parse_u64(colon + 1, &index))) {
        return false;
    }
    *field = (struct sj_field){.set = true, .index = (unsigned)index};
    snprintf(field->file, sizeof(field->file), "%s", word);
    return index <= MAX_INDEX;
}

static int parse_fields(const struct key *key, void *field, const char *text, struct sj_error *err)
{
    size_t room = key->size / sizeof(struct sj_field), count = 0;

    memset(field, 0, key->size);
    while (*(text += strspn(text, SEPARATORS)) && count < room &&
           parse_field((struct sj_field *)field + count, text, strcspn(text, SEPARATORS))) {
        text += strcspn(text, SEPARATORS);
        count++;
    }
    if (*text || !count)
        return sj_errprintf(err, "expected %s NUMBER, FILE or FILE:NUMBER, with FILE beside Path",
                            room > 1 ? "one or two of" : "one");
    return 0;
}

static void show_fields(const struct key *key, const void *field, FILE *out)
{
    const struct sj_field *fields = field;

    for (size_t i = 0; i < key->size / sizeof(*fields) && fields[i].set; i++)
        fprintf(out, "%s%s%s%u", i ? "," : "", fields[i].file, *fields[i].file ? ":" : "",
                fields[i].index);
}

#define AT(member)                                                                                 \
    offsetof(struct sj_description, member), sizeof(((struct sj_description *)NULL)->member)

static const struct key keys[] = {
    {"Path", AT(path), parse_path, show_text, {0}},
    {"Field", AT(field), parse_index, show_count, {0}},
    {"Type", AT(type), parse_word, show_word, {"gauge", "counter"}},
    {"Scale", AT(scale), parse_real, show_real, {0}},
    {"Wrap", AT(wrap), parse_count, show_count, {0}},
    {"Kind", AT(kind), parse_word, show_word, {"npu", "gpu"}},
    {"DeviceFile", AT(device_file), parse_path, show_text, {0}},
    {"PidField", AT(pid), parse_fields, show_fields, {0}},
    {"TemperatureField", AT(temperature), parse_fields, show_fields, {0}},
    {"TemperatureScale", AT(temperature_scale), parse_real, show_real, {0}},
    {"FanField", AT(fan), parse_fields, show_fields, {0}},
    {"CapField", AT(cap), parse_fields, show_fields, {0}},
    {"CapScale", AT(cap_scale), parse_real, show_real, {0}},
    {"CapWatts", AT(cap_watts), parse_real, show_real, {0}},
    {"ProductField", AT(product_id), parse_fields, show_fields, {0}},
    {"Product", AT(product), parse_text, show_text, {0}},
    {"Board", AT(board), parse_text, show_text, {0}},
};

int sj_description_set(struct sj_description *description, const char *key, const char *value,
                       struct sj_error *err)
{
    struct sj_error reason;

    for (const struct key *known = keys; known < keys + SJ_COUNT(keys); known++) {
        if (strcasecmp(key, known->name) != 0)
            continue;
        if (known->parse(known, (char *)description + known->offset, value, &reason) < 0)
            return sj_errprintf(err, "%s=%.60s: %.160s", known->name, value, reason.text);
        return 0;
    }
    return sj_errprintf(err, "%s is no key of a device, see sjoule.conf(5)", key);
}

int sj_description_check(const struct sj_description *description, struct sj_error *err)
{
    if (!*description->path)
        return sj_errprintf(err, "lacks Path");
    if (!description->type)
        return sj_errprintf(err, "lacks Type=gauge or Type=counter");
    if (!(description->scale > 0))
        return sj_errprintf(err, "lacks Scale, the watts or joules in one count");
    if (description->wrap && description->type == SJ_TYPE_GAUGE)
        return sj_errprintf(err, "has Wrap, which is for counters");
    return 0;
}

bool sj_description_show(const struct sj_description *description, size_t *skip, char *text,
                         size_t size)
{
    for (const struct key *key = keys; key < keys + SJ_COUNT(keys); key++) {
        char value[sizeof(description->path) + 1] = "";
        FILE *out = fmemopen(value, sizeof(value), "w");
        if (!out)
            return false;
        key->show(key, (const char *)description + key->offset, out);
        fclose(out);
        if (*value && (*skip)-- == 0) {
            snprintf(text, size, "[%s] %s=%s", description->name, key->name, value);
            return true;
        }
    }
    return false;
}
