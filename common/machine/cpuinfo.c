/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which processor this is. */
#include "machine/cpuinfo.h"

#include <string.h>

#include "base/text.h"

static void take(struct sj_cpuinfo *info, const char *key, const char *value)
{
    if (strcmp(key, "vendor_id") == 0) {
        if (strcmp(value, "GenuineIntel") == 0)
            info->vendor = SJ_VENDOR_INTEL;
        else if (strcmp(value, "AuthenticAMD") == 0 || strcmp(value, "HygonGenuine") == 0)
            info->vendor = SJ_VENDOR_AMD;
    } else if (strcmp(key, "cpu family") == 0) {
        sj_is_numbered(value, "", &info->family);
    } else if (strcmp(key, "model") == 0) {
        sj_is_numbered(value, "", &info->model);
    } else if (strcmp(key, "model name") == 0) {
        snprintf(info->name, sizeof(info->name), "%s", value);
    }
}

struct sj_cpuinfo sj_cpuinfo_read(const struct sj_root *root)
{
    struct sj_cpuinfo info = {0};
    FILE *file = sj_root_fopen(root, "/proc/cpuinfo");
    char line[256];

    if (!file)
        return info;
    /* Stop at the blank line: the kernel may interrupt each CPU that it has to describe. */
    while (fgets(line, sizeof(line), file) && *line != '\n') {
        char *value = strchr(line, ':');
        if (!value)
            continue;
        *value++ = '\0';
        value[strcspn(value, "\n")] = '\0';
        line[strcspn(line, "\t")] = '\0';
        take(&info, line, value + strspn(value, " "));
    }
    fclose(file);
    return info;
}
