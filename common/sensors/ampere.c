/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ampere's sockets, as two gauges that add up: the cores, and the I/O around them. */
#include "sensors/hwmon.h"

static void add_socket(struct sj_probe *probe, const struct sj_hwmon *hwmon, void *arg)
{
    int *registered = arg, package = sj_probe_package(probe, (*registered)++);

    for (int die = 0; die < 2; die++) {
        struct sj_sensor *sensor = sj_probe_add(probe, SJ_RANK_AMPERE, SJ_KIND_CPU, package,
                                                "%s/power%d_input", hwmon->folder, die + 1);
        sensor->die = die;
        sj_sensor_attach_gauge(probe, sensor);
    }
}

void sj_ampere_probe(struct sj_probe *probe)
{
    static const char *const names[] = {"apm_xgene", NULL};
    int registered = 0;

    sj_hwmon_each(probe, names, add_socket, &registered);
}
