/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ACPI power meters, which do not say whether they measure one node or a chassis of several. */
#include "sensors/errand.h"
#include "sensors/power_meter.h"

#define MAX_PERIOD_MS 600000

static const char *const names[] = {SJ_POWER_METER, NULL};

static void add_meter(struct sj_probe *probe, const struct sj_hwmon *hwmon, void *counts)
{
    uint64_t ms;

    if (sj_is_grace_meter(probe, hwmon))
        return;
    struct sj_sensor *sensor =
        sj_probe_add(probe, SJ_RANK_ACPI, SJ_KIND_NODE, -1, "%s/power1_average", hwmon->folder);
    sensor->period_ns = SJ_SECOND;
    if (!*(bool *)counts)
        sj_sensor_only_show(sensor, "may cover a whole chassis; NodeMeter=yes makes it count");
    else if (sj_root_u64(probe->root, &ms, "%s/power1_average_interval", hwmon->folder) == 0 &&
             ms <= MAX_PERIOD_MS)
        sensor->period_ns = sj_max(sensor->period_ns, ms * SJ_MS);
    sj_sensor_attach_gauge(probe, sensor);
}

static void search(struct sj_probe *probe)
{
    sj_hwmon_each(probe, names, add_meter, &(bool){true});
}

void sj_acpi_probe(struct sj_probe *probe)
{
    /* The interval comes from the firmware, which may be waiting for the BMC. */
    if (probe->options->node_meter)
        sj_probe_errand(probe, search, SJ_KIND_NODE, SJ_POWER_METER);
    else
        sj_hwmon_each(probe, names, add_meter, &(bool){false});
}
