/* SPDX-License-Identifier: GPL-2.0-or-later */
/* HPE Cray's pm_counters: whole joules of the node, and of its parts with all sockets together. */
#include "base/text.h"
#include "sensors/accelerator.h"
#include "sensors/recipe.h"

#define FOLDER "/sys/cray/pm_counters"
#define USUAL_HZ 10

/* The files of a part differ in their prefix: accel0_energy, accel0_power. */
static void attach(struct sj_probe *probe, struct sj_sensor *sensor, const char *prefix)
{
    struct sj_recipe recipe = {0};

    sj_recipe_file(&recipe, SJ_FIGURE_WATTS, 1, "%spower", prefix);
    sj_recipe_file(&recipe, SJ_FIGURE_CAP, 1, "%spower_cap", prefix);
    sensor->scale.micro = 1e6;
    sj_sensor_attach_recipe(probe, sensor, &recipe);
}

static void add_part(struct sj_probe *probe, enum sj_kind kind, const char *prefix)
{
    uint64_t hz;

    if (!sj_root_exists(probe->root, FOLDER "/%senergy", prefix))
        return;
    struct sj_sensor *sensor =
        sj_probe_add(probe, SJ_RANK_CRAY, kind, -1, FOLDER "/%senergy", prefix);
    if (kind == SJ_KIND_NODE) {
        bool known = sj_root_u64(probe->root, &hz, FOLDER "/raw_scan_hz") == 0 && hz && hz <= 1000;
        sensor->period_ns = SJ_SECOND / (known ? hz : USUAL_HZ);
    }
    attach(probe, sensor, prefix);
}

/* Nothing says which device file goes with which number, so these have no nodes. */
static void add_accelerator(struct sj_probe *probe, int number)
{
    struct sj_device device = {0};
    char prefix[24], id[SJ_PATH_BYTES];

    snprintf(device.name, sizeof(device.name), "accel%d", number);
    snprintf(device.key, sizeof(device.key), "pm_counters/accel%d", number);
    snprintf(prefix, sizeof(prefix), "accel%d_", number);
    snprintf(id, sizeof(id), FOLDER "/%senergy", prefix);
    attach(probe, sj_probe_add_device(probe, SJ_RANK_CRAY, SJ_KIND_GPU, &device, id), prefix);
}

void sj_cray_probe(struct sj_probe *probe)
{
    struct sj_names files = sj_root_list(probe->root, "accel[0-9]*_energy", FOLDER);
    int number;

    add_part(probe, SJ_KIND_NODE, "");
    add_part(probe, SJ_KIND_CPU, "cpu_");
    add_part(probe, SJ_KIND_DRAM, "memory_");
    for (size_t i = 0; i < files.count; i++)
        if (sj_after_number(files.names[i], "accel", &number))
            add_accelerator(probe, number);
    sj_names_free(&files);
}
