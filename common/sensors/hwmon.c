/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding hwmon devices by name. */
#include "sensors/hwmon.h"

#include <fnmatch.h>
#include <string.h>

#define FOLDER "/sys/class/hwmon"

static bool identify(const struct sj_root *root, const char *entry, struct sj_hwmon *hwmon)
{
    snprintf(hwmon->folder, sizeof(hwmon->folder), FOLDER "/%s", entry);
    snprintf(hwmon->device, sizeof(hwmon->device), FOLDER "/%s/device", entry);
    if (sj_root_line(root, hwmon->name, sizeof(hwmon->name), "%s/name", hwmon->folder) == 0)
        return true;
    memcpy(hwmon->folder, hwmon->device, sizeof(hwmon->folder));
    return sj_root_line(root, hwmon->name, sizeof(hwmon->name), "%s/name", hwmon->folder) == 0;
}

void sj_hwmon_each(struct sj_probe *probe, const char *const *names, sj_hwmon_fn found, void *arg)
{
    struct sj_names entries = sj_root_list(probe->root, "hwmon[0-9]*", FOLDER);
    struct sj_hwmon hwmon;

    for (size_t i = 0; i < entries.count; i++) {
        if (!identify(probe->root, entries.names[i], &hwmon))
            continue;
        for (const char *const *name = names; *name; name++)
            if (fnmatch(*name, hwmon.name, 0) == 0)
                found(probe, &hwmon, arg);
    }
    sj_names_free(&entries);
}
