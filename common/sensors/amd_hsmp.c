/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Socket power from AMD's management firmware: a gauge, and slow. */
#include "base/text.h"
#include "sensors/hwmon.h"

static void add_socket(struct sj_probe *probe, const struct sj_hwmon *hwmon, void *arg)
{
    int *registered = arg, package = (*registered)++;
    char uid[16];

    /* The platform driver registers sockets in order. The ACPI one names them ID00, ID01. */
    if (sj_root_line(probe->root, uid, sizeof(uid), "%s/firmware_node/uid", hwmon->device) == 0)
        sj_is_numbered(uid, "ID", &package);
    struct sj_sensor *sensor = sj_probe_add(probe, SJ_RANK_AMD_HSMP, SJ_KIND_CPU, package,
                                            "%s/power1_input", hwmon->folder);
    sj_probe_exclude_repeat(probe, sensor);
    sj_sensor_attach_gauge(probe, sensor);
}

void sj_amd_hsmp_probe(struct sj_probe *probe)
{
    static const char *const names[] = {"amd_hsmp_hwmon", NULL};
    int registered = 0;

    sj_hwmon_each(probe, names, add_socket, &registered);
}
