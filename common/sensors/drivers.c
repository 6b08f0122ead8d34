/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The drivers of GPUs and NPUs that are known by their hwmon name. */
#include <fnmatch.h>
#include <string.h>

#include "sensors/accelerator.h"
#include "sensors/board.h"
#include "sensors/hwmon.h"
#include "sensors/sensors.h"

#define MI300A_PCI_ID "0x74a0"

struct driver {
    const char *hwmon;   /* a shell pattern */
    const char *class;   /* of the device files that share its parent */
    const char *product; /* NULL where the hwmon name is the model's */
    enum sj_kind kind;
    void (*adjust)(const struct sj_probe *probe, struct sj_board *board);
};

/* The driver gives a north bridge voltage to APUs alone, and most of them have no cap. The
 * MI300A has neither sign, and its reading is that of the whole socket. */
static void adjust_amdgpu(const struct sj_probe *probe, struct sj_board *board)
{
    char id[16] = "";

    sj_root_line(probe->root, id, sizeof(id), "%s/device", board->parent);
    board->in_package = strcmp(id, MI300A_PCI_ID) == 0 ||
                        sj_root_exists(probe->root, "%s/in1_input", board->folder) ||
                        !sj_root_exists(probe->root, "%s/power1_cap", board->folder);
}

static void adjust_xdna(const struct sj_probe *probe, struct sj_board *board)
{
    (void)probe;
    board->in_package = true;
}

/* The class device tenstorrent!N is /dev/tenstorrent/N. */
static void adjust_tenstorrent(const struct sj_probe *probe, struct sj_board *board)
{
    char *mark = strchr(board->device.name, '!');

    (void)probe;
    if (!mark)
        return;
    memmove(mark, mark + 1, strlen(mark));
    snprintf(board->pids, sizeof(board->pids), "/proc/driver/tenstorrent/%s/pids", mark);
}

static const struct driver drivers[] = {
    {"amdgpu", "drm", "AMD GPU", SJ_KIND_GPU, adjust_amdgpu},
    {"i915", "drm", "Intel GPU", SJ_KIND_GPU, NULL},
    {"xe", "drm", "Intel GPU", SJ_KIND_GPU, NULL},
    {"wormhole", "tenstorrent", "Tenstorrent Wormhole", SJ_KIND_NPU, adjust_tenstorrent},
    {"blackhole", "tenstorrent", "Tenstorrent Blackhole", SJ_KIND_NPU, adjust_tenstorrent},
    {"qaic", "accel", "Qualcomm Cloud AI", SJ_KIND_NPU, NULL},
    {"HL[0-9]*", "accel", NULL, SJ_KIND_NPU, NULL},
    {"amdxdna", "accel", "AMD XDNA", SJ_KIND_NPU, adjust_xdna},
};

static const struct driver *driver_of(const struct sj_hwmon *hwmon)
{
    const struct driver *driver = drivers;

    while (fnmatch(driver->hwmon, hwmon->name, 0) != 0)
        driver++;
    return driver;
}

static void add_board(struct sj_probe *probe, const struct sj_hwmon *hwmon, void *arg)
{
    const struct driver *driver = driver_of(hwmon);
    struct sj_names classed = sj_root_list(probe->root, "*", "%s/%s", hwmon->device, driver->class);
    struct sj_board board = {
        .kind = driver->kind, .folder = hwmon->folder, .parent = hwmon->device};
    struct sj_device *device = &board.device;
    int number = ((int *)arg)[driver->kind]++;

    if (classed.count)
        snprintf(device->name, sizeof(device->name), "%s", classed.names[0]);
    else
        snprintf(device->name, sizeof(device->name), "%s%d", sj_kind_name(driver->kind), number);
    sj_names_free(&classed);
    snprintf(device->product, sizeof(device->product), "%s",
             driver->product ? driver->product : hwmon->name);
    sj_device_add_nodes(probe, device, "%s/%s/*/dev", hwmon->device, driver->class);
    if (driver->adjust)
        driver->adjust(probe, &board);
    sj_probe_add_board(probe, &board);
}

void sj_drivers_probe(struct sj_probe *probe)
{
    const char *names[SJ_COUNT(drivers) + 1] = {0};
    int found[SJ_KINDS] = {0};

    for (size_t i = 0; i < SJ_COUNT(drivers); i++)
        names[i] = drivers[i].hwmon;
    sj_hwmon_each(probe, names, add_board, found);
}
