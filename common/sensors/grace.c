/* SPDX-License-Identifier: GPL-2.0-or-later */
/* NVIDIA Grace, whose nested meters differ only in a line of text. */
#include "base/text.h"
#include "sensors/power_meter.h"

static const struct part {
    const char *label;
    enum sj_kind kind;
    const char *nesting; /* why it does not count */
} parts[] = {
    {"Grace Power Socket", SJ_KIND_CPU, NULL},
    {"Module Power Socket", SJ_KIND_PLATFORM, "contains the Grace socket and the GPU"},
    {"CPU Power Socket", SJ_KIND_CORE, "inside the Grace socket"},
    {"SysIO Power Socket", SJ_KIND_CORE, "inside the Grace socket"},
};

static const struct part *part_of(const struct sj_probe *probe, const struct sj_hwmon *hwmon,
                                  int *socket)
{
    char label[128];

    if (sj_root_line(probe->root, label, sizeof(label), "%s/power1_oem_info", hwmon->folder) < 0)
        return NULL;
    for (size_t i = 0; i < SJ_COUNT(parts); i++)
        if (sj_is_numbered(label, parts[i].label, socket))
            return &parts[i];
    return NULL;
}

bool sj_is_grace_meter(const struct sj_probe *probe, const struct sj_hwmon *hwmon)
{
    int socket;

    return part_of(probe, hwmon, &socket) != NULL;
}

static void add_meter(struct sj_probe *probe, const struct sj_hwmon *hwmon, void *unused)
{
    int socket;
    const struct part *part = part_of(probe, hwmon, &socket);

    (void)unused;
    if (!part)
        return;
    struct sj_sensor *sensor =
        sj_probe_add(probe, SJ_RANK_GRACE, part->kind, sj_probe_package(probe, socket),
                     "%s/power1_average", hwmon->folder);
    if (part->nesting)
        sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, "%s", part->nesting);
    sj_probe_exclude_repeat(probe, sensor);
    sj_sensor_attach_gauge(probe, sensor);
}

void sj_grace_probe(struct sj_probe *probe)
{
    static const char *const names[] = {SJ_POWER_METER, NULL};

    sj_hwmon_each(probe, names, add_meter, NULL);
}
