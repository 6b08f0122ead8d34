/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What of a file's text may leave the site: numbers, and words only where they are known. */
#include <fnmatch.h>
#include <string.h>

#include "sjoule/capture/capture.h"

#define BLANKS " \t\r\n,"

/* The lines that stay as they are, by path. Each list ends at a NULL. */
static const struct {
    const char *paths[12], *lines[8];
} rules[] = {
    {{"/proc/cpuinfo"},
     {"vendor_id\t*", "cpu family\t*", "model\t*", "model name\t*", "stepping\t*",
      "CPU implementer\t*", "CPU part\t*"}},
    {{"/proc/meminfo"}, {"Mem*"}},
    {{"/proc/stat"}, {"cpu*"}},
    {{"*/power1_oem_info"}, {"* Power Socket [0-9]*"}},
    {{"/sys/devices/system/*", "/sys/bus/event_source/*", "/sys/cray/pm_counters/*",
      "/sys/class/powercap/*", "/sys/class/hwmon/*/name", "/sys/*_label", "/sys/*/busname",
      "/sys/*/device/device", "*/power/runtime_status", "*/dev", "*/firmware_node/uid"},
     {"*"}},
};

static bool matches(const char *const *patterns, const char *text)
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns;
}

/* Up to an empty line after the first, which ends the first processor. */
static void keep_lines(const char *const *patterns, char *text)
{
    char *out = text;

    for (char *line = text, *next; *line && (*line != '\n' || line == text); line = next) {
        size_t length = strcspn(line, "\n");
        bool ended = line[length];
        next = line + length + ended;
        line[length] = '\0';
        if (!matches(patterns, line))
            continue;
        out = (char *)memmove(out, line, length) + length;
        if (ended)
            *out++ = '\n';
    }
    *out = '\0';
}

/* Any other word becomes "?", so that the fields keep their places. */
static void keep_numbers(char *text)
{
    char *out = text;

    while (*text) {
        size_t word = strcspn(text, BLANKS), length = word ? word : 1;
        size_t sign = *text == '-';
        if (!word || sign + strspn(text + sign, ".:0123456789") == word)
            out = (char *)memmove(out, text, length) + length;
        else
            *out++ = '?';
        text += length;
    }
    *out = '\0';
}

void scrub(const char *path, char *text)
{
    for (size_t i = 0; i < SJ_COUNT(rules); i++) {
        if (matches(rules[i].paths, path)) {
            keep_lines(rules[i].lines, text);
            return;
        }
    }
    keep_numbers(text);
}
