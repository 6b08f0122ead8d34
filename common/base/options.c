/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of options, and a reader and a writer for each type. */
#include "base/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/conffile.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_IDLE_WATTS 1000
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define SEPARATORS ",; \t"

static const char *const source_names[SJ_SOURCES] = {
    "powercap", "msr",  "perf", "amd_energy", "amd_hsmp", "described", "hwmon",
    "furiosa",  "nvml", "dcmi", "cray",       "acpi",     "grace",     "ampere"};

const char *sj_source_name(enum sj_source_id source)
{
    return source_names[source];
}

static int find_word(const char *word, size_t length, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(words[i]) == length && strncasecmp(word, words[i], length) == 0)
            return (int)i;
    return -1;
}

static int parse_flag(void *field, const char *text, struct sj_error *err)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    int found = find_word(text, strlen(text), words, SJ_COUNT(words));

    if (found < 0)
        return sj_errprintf(err, "expected yes or no");
    *(bool *)field = found % 2;
    return 0;
}

static void show_flag(const void *field, char *text, size_t size)
{
    snprintf(text, size, "%s", *(const bool *)field ? "yes" : "no");
}

static int parse_idle(void *field, const char *text, struct sj_error *err)
{
    char number[32], *comma, *end;
    size_t length = strspn(text, "0123456789.,");
    const char *unit = text + length + strspn(text + length, " \t");

    if (strcasecmp(text, "learn") == 0) {
        *(struct sj_idle_option *)field = (struct sj_idle_option){0};
        return 0;
    }
    snprintf(number, sizeof(number), "%.*s", (int)length, text);
    /* No socket idles at thousands of watts, so a comma can only be a decimal one. With three
     * digits after it, it looks like the other kind and stays an error. */
    if ((comma = strchr(number, ',')) && strlen(comma + 1) != 3)
        *comma = '.';
    double watts = strtod(number, &end);
    if (end == number || *end || watts > MAX_IDLE_WATTS || (*unit && strcasecmp(unit, "W") != 0))
        return sj_errprintf(err, "expected watts from 0 to %d, such as 62.5, or learn",
                            MAX_IDLE_WATTS);
    *(struct sj_idle_option *)field = (struct sj_idle_option){true, watts};
    return 0;
}

static void show_idle(const void *field, char *text, size_t size)
{
    const struct sj_idle_option *idle = field;

    if (idle->set)
        snprintf(text, size, "%g", idle->watts);
    else
        snprintf(text, size, "learn");
}

static void show_sources(const void *field, char *text, size_t size)
{
    size_t used = 0;

    for (unsigned i = 0; i < SJ_SOURCES && used < size; i++)
        if (*(const unsigned *)field & 1U << i)
            used += (size_t)snprintf(text + used, size - used, "%s%s", used ? "," : "",
                                     source_names[i]);
}

static int parse_sources(void *field, const char *text, struct sj_error *err)
{
    const unsigned all = (1U << SJ_SOURCES) - 1;
    unsigned sources = strcasecmp(text, "all") == 0 ? all : 0;
    char names[128];

    while (sources != all && *(text += strspn(text, SEPARATORS))) {
        size_t length = strcspn(text, SEPARATORS);
        int found = find_word(text, length, source_names, SJ_SOURCES);
        if (found < 0)
            break;
        sources |= 1U << found;
        text += length;
    }
    if (sources != all && (!sources || *text)) {
        show_sources(&all, names, sizeof(names));
        return sj_errprintf(err, "expected all, or some of %s", names);
    }
    *(unsigned *)field = sources;
    return 0;
}

static int parse_path(void *field, const char *text, struct sj_error *err)
{
    if (*text != '/')
        return sj_errprintf(err, "expected a path that starts with /");
    snprintf(field, SJ_PATH_OPTION_SIZE, "%s", text);
    return 0;
}

static void show_path(const void *field, char *text, size_t size)
{
    snprintf(text, size, "%s", (const char *)field);
}

/* A text that may be left unset. */
static int parse_name(void *field, const char *text, struct sj_error *err)
{
    (void)err;
    snprintf(field, SJ_PATH_OPTION_SIZE, "%s", strcasecmp(text, "none") == 0 ? "" : text);
    return 0;
}

static void show_name(const void *field, char *text, size_t size)
{
    show_path(*(const char *)field ? field : "none", text, size);
}

static int parse_place(void *field, const char *text, struct sj_error *err)
{
    return (strcasecmp(text, "none") == 0 ? parse_name : parse_path)(field, text, err);
}

#define show_place show_name

static const char *const method_names[SJ_METHODS] = {"auto", "spe", "pebs", "ibs", "faults"};

const char *sj_method_name(enum sj_method method)
{
    return method_names[method];
}

int sj_method_parse(enum sj_method *method, const char *text, struct sj_error *err)
{
    int found = find_word(text, strlen(text), method_names, SJ_METHODS);

    if (found < 0)
        return sj_errprintf(err, "expected auto, spe, pebs, ibs or faults");
    *method = found;
    return 0;
}

static int parse_method(void *field, const char *text, struct sj_error *err)
{
    return sj_method_parse(field, text, err);
}

static void show_method(const void *field, char *text, size_t size)
{
    show_path(sj_method_name(*(const enum sj_method *)field), text, size);
}

static int parse_period(void *field, const char *text, struct sj_error *err)
{
    uint64_t period = 0;

    if (strcasecmp(text, "auto") != 0 &&
        (!sj_parse_u64(text, &period) || !period || period > UINT32_MAX))
        return sj_errprintf(err, "expected auto, or a number from 1 to %u", UINT32_MAX);
    *(uint32_t *)field = (uint32_t)period;
    return 0;
}

static void show_period(const void *field, char *text, size_t size)
{
    snprintf(text, size, *(const uint32_t *)field ? "%u" : "auto", *(const uint32_t *)field);
}

#define OPTION(key, field, type, fallback)                                                         \
    {                                                                                              \
        key, offsetof(struct sj_options, field), parse_##type, show_##type, fallback               \
    }

static const struct {
    const char *key;
    size_t offset;
    int (*parse)(void *field, const char *text, struct sj_error *err);
    void (*show)(const void *field, char *text, size_t size);
    const char *fallback;
} table[] = {
    OPTION("CarbonIntensity", factors[SJ_FACTOR_CARBON].value, name, "none"),
    OPTION("CarbonIntensityFormat", factors[SJ_FACTOR_CARBON].format, name, "none"),
    OPTION("ChargeIdle", charge_idle, flag, "yes"),
    OPTION("CoreWeights", core_weights, flag, "yes"),
    OPTION("CountEvents", count_events, flag, "no"),
    OPTION("Currency", currency, name, "none"),
    OPTION("EnergyPrice", factors[SJ_FACTOR_PRICE].value, name, "none"),
    OPTION("EnergyPriceFormat", factors[SJ_FACTOR_PRICE].format, name, "none"),
    OPTION("IdleWattsCPU", idle_cpu, idle, "learn"),
    OPTION("IdleWattsDRAM", idle_dram, idle, "learn"),
    OPTION("JobCompForward", jobcomp_forward, name, "none"),
    OPTION("JobCompLog", jobcomp_log, place, "none"),
    OPTION("NodeMeter", node_meter, flag, "no"),
    OPTION("NumaMethod", numa_method, method, "auto"),
    OPTION("NumaPeriod", numa_period, period, "auto"),
    OPTION("ProfileDirectory", profile_directory, place, "none"),
    OPTION("PUE", factors[SJ_FACTOR_PUE].value, name, "none"),
    OPTION("PUEFormat", factors[SJ_FACTOR_PUE].format, name, "none"),
    OPTION("Sources", sources, sources, "all"),
    OPTION("StateDirectory", state_directory, path, "/var/lib/sjoule"),
    OPTION("SystemComment", system_comment, flag, "no"),
};

struct loading {
    struct sj_options *options;
    struct sj_description draft;
};

/* What follows "device" in a heading; NULL for any other heading. */
static const char *device_name(const char *section)
{
    size_t length = strcspn(section, " \t");

    if (length != strlen("device") || strncasecmp(section, "device", length) != 0)
        return NULL;
    return section + length + strspn(section + length, " \t");
}

static int keep_description(struct sj_options *options, struct sj_description *draft,
                            const char *name, struct sj_error *err)
{
    size_t at = 0;

    if (!isalpha((unsigned char)*name) || strlen(name) >= sizeof(draft->name) ||
        name[strspn(name, NAME_CHARACTERS)])
        return sj_errprintf(err,
                            "needs a name of up to %zu letters, digits, - and _, a letter first",
                            sizeof(draft->name) - 1);
    if (sj_description_check(draft, err) < 0)
        return -1;
    while (at < options->ndescriptions && strcmp(options->descriptions[at].name, name) != 0)
        at++;
    if (at < options->ndescriptions)
        return sj_errprintf(err, "repeats an earlier name");
    if (at == SJ_MAX_DESCRIPTIONS)
        return sj_errprintf(err, "is one more than the %d allowed", SJ_MAX_DESCRIPTIONS);
    snprintf(draft->name, sizeof(draft->name), "%s", name);
    options->descriptions[options->ndescriptions++] = *draft;
    return 0;
}

/* Without its bad line, a section would read something other than was meant. */
static int end_section(void *arg, const char *section, bool clean, struct sj_error *err)
{
    struct loading *loading = arg, ended = *loading;
    struct sj_error reason = {"has a bad line"};
    const char *name = device_name(section);

    *loading = (struct loading){.options = ended.options};
    if (name && (!clean || keep_description(ended.options, &ended.draft, name, &reason) < 0))
        return sj_errprintf(err, "[%s] %.160s; section skipped", section, reason.text);
    return 0;
}

static int take_setting(void *arg, const char *section, const char *key, const char *value,
                        struct sj_error *err)
{
    struct loading *loading = arg;
    struct sj_options *options = loading->options;
    struct sj_error reason;

    if (device_name(section))
        return sj_description_set(&loading->draft, key, value, err);
    if (*section && strcasecmp(section, "sjoule") != 0)
        return sj_errprintf(err, "%s is below the unknown heading [%s]", key, section);
    /* scontrol shows the keys with this prefix, and people copy them from there. */
    const char *plain = strncasecmp(key, "Sjoule", 6) == 0 ? key + 6 : key;
    for (size_t i = 0; i < SJ_COUNT(table); i++) {
        if (strcasecmp(plain, table[i].key) != 0)
            continue;
        if (table[i].parse((char *)options + table[i].offset, value, &reason) < 0)
            return sj_errprintf(err, "%s=%.60s: %.160s", table[i].key, value, reason.text);
        return 0;
    }
    return sj_errprintf(err, "unknown option %s, see sjoule.conf(5)", key);
}

int sj_options_load(struct sj_options *options, const char *path, sj_log_fn log)
{
    struct loading loading = {.options = options};

    *options = (struct sj_options){0};
    for (size_t i = 0; i < SJ_COUNT(table); i++)
        table[i].parse((char *)options + table[i].offset, table[i].fallback, NULL);
    return path ? sj_conffile_read_sections(path, take_setting, end_section, &loading, log) : 0;
}

void sj_options_locate(const char *slurm_conf, char *path, size_t size)
{
    const char *slash = slurm_conf ? strrchr(slurm_conf, '/') : NULL;

    if (slurm_conf) {
        snprintf(path, size, "%.*ssjoule.conf", slash ? (int)(slash + 1 - slurm_conf) : 0,
                 slurm_conf);
        if (access(path, F_OK) == 0)
            return;
    }
    snprintf(path, size, "%s/sjoule.conf", SLURM_CONF_DIR);
}

const char *sj_options_show(const struct sj_options *options, size_t index, char *value,
                            size_t size)
{
    if (index < SJ_COUNT(table)) {
        table[index].show((const char *)options + table[index].offset, value, size);
        return table[index].key;
    }
    index -= SJ_COUNT(table);
    for (size_t i = 0; i < options->ndescriptions; i++)
        if (sj_description_show(&options->descriptions[i], &index, value, size))
            return "Device";
    return NULL;
}
