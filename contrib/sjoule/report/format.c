/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a site says about a dated table. */
#include "sjoule/report/format.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "sjoule/report/words.h"

/* Europe's markets write CET for a clock that follows summer time. */
static bool find_zone(struct format *format, const char *text)
{
    const char *utc = strcasestr(text, "UTC") ? strcasestr(text, "UTC") : strcasestr(text, "GMT");
    int east = 0;

    if (has_word(text, "cet cest mez mesz"))
        snprintf(format->zone, sizeof(format->zone), "CET-1CEST,M3.5.0,M10.5.0/3");
    else if (has_word(text, "eet eest"))
        snprintf(format->zone, sizeof(format->zone), "EET-2EEST,M3.5.0/3,M10.5.0/4");
    else if (has_word(text, "wet bst"))
        snprintf(format->zone, sizeof(format->zone), "WET0WEST,M3.5.0/1,M10.5.0");
    else if (offset_parse(&east, utc ? utc : text) || utc)
        snprintf(format->zone, sizeof(format->zone), "UTC%c%02d:%02d", east > 0 ? '-' : '+',
                 abs(east) / 3600, abs(east) / 60 % 60);
    return *format->zone;
}

/* The C library takes a zone that it does not know for UTC. */
static bool set_zone(struct format *format, const char *name)
{
    const char *folder = getenv("TZDIR");
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof(path), "%s/%s", folder ? folder : "/usr/share/zoneinfo", name);
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return find_zone(format, name);
    snprintf(format->zone, sizeof(format->zone), "%s", name);
    return true;
}

static int take(struct format *format, const char *key, const char *value, struct sj_error *err)
{
    size_t length = strlen(value);

    if (strcasecmp(key, "column") == 0) {
        snprintf(format->column, sizeof(format->column), "%s", value);
    } else if (strcasecmp(key, "unit") == 0) {
        snprintf(format->unit, sizeof(format->unit), "%s", value);
    } else if (strcasecmp(key, "zone") == 0) {
        if (!set_zone(format, value))
            return sj_errprintf(err, "zone=%s is not known; try UTC, +01:00 or Europe/Paris",
                                value);
    } else if (strcasecmp(key, "dates") == 0 && word_is(value, length, "dmy mdy")) {
        format->order = word_is(value, length, "dmy") ? ORDER_DMY : ORDER_MDY;
    } else if (strcasecmp(key, "decimal") == 0 && word_is(value, length, "point comma")) {
        format->mark = word_is(value, length, "point") ? '.' : ',';
    } else if (strcasecmp(key, "rows") == 0 && word_is(value, length, "changes steps")) {
        format->changes = word_is(value, length, "changes");
        format->steps = !format->changes;
    } else {
        return sj_errprintf(err,
                            "cannot use '%.40s=%.40s'; expected column=, unit=, zone=, "
                            "dates=dmy|mdy, decimal=point|comma or rows=changes|steps",
                            key, value);
    }
    return 0;
}

static char *trim(char *text)
{
    size_t length = strlen(text += strspn(text, " \t\"'"));

    while (length && strchr(" \t\"'", text[length - 1]))
        text[--length] = '\0';
    return text;
}

int format_parse(struct format *format, const char *text, struct sj_error *err)
{
    char copy[SJ_PATH_OPTION_SIZE], *rest = copy;

    *format = (struct format){0};
    snprintf(copy, sizeof(copy), "%s", text);
    for (char *value; (value = strsep(&rest, ",;"));) {
        char *key = trim(strsep(&value, "="));
        if ((*key || value) && take(format, key, value ? trim(value) : "", err) < 0)
            return -1;
    }
    return 0;
}

void format_take_title(struct format *format, const char *title)
{
    if (!*format->zone)
        find_zone(format, title);
    format->changes |= !format->steps && has_word(title, "valid validfrom effective since gültig");
}
