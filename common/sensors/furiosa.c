/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Furiosa Warboy and RNGD, whose class devices name their PCI device and do not link to it. */
#include <string.h>

#include "base/text.h"
#include "sensors/accelerator.h"
#include "sensors/board.h"

static const struct family {
    const char *class, *prefix; /* of the management device */
    const char *name, *product;
    const char *files; /* what the paths of the device files start with */
} families[] = {
    {"npu_mgmt", "npu", "npu", "Furiosa Warboy", "/dev/npu"},
    {"rngd_mgmt", "rngd!npu", "rngd", "Furiosa RNGD", "/dev/rngd/npu"},
};

static void add_board(struct sj_probe *probe, const struct family *family, const char *entry)
{
    char address[32], parent[64];
    struct sj_board board = {.kind = SJ_KIND_NPU, .parent = parent};
    int number;

    if (!sj_after_number(entry, family->prefix, &number) ||
        sj_root_line(probe->root, address, sizeof(address), "/sys/class/%s/%s/busname",
                     family->class, entry) < 0 ||
        address[strspn(address, "0123456789abcdef:.")])
        return;
    snprintf(parent, sizeof(parent), "/sys/bus/pci/devices/%s", address);
    snprintf(board.device.name, sizeof(board.device.name), "%s%d", family->name, number);
    snprintf(board.device.product, sizeof(board.device.product), "%s", family->product);
    sj_device_add_nodes(probe, &board.device, "%s%d", family->files, number);
    sj_device_add_nodes(probe, &board.device, "%s%dpe*", family->files, number);
    struct sj_names folders = sj_root_glob(probe->root, "%s/hwmon/hwmon[0-9]*", parent);
    for (size_t i = 0; i < folders.count; i++) {
        board.folder = folders.names[i];
        sj_probe_add_board(probe, &board);
    }
    sj_names_free(&folders);
}

void sj_furiosa_probe(struct sj_probe *probe)
{
    for (const struct family *family = families; family < families + SJ_COUNT(families); family++) {
        struct sj_names entries = sj_root_list(probe->root, "*", "/sys/class/%s", family->class);
        for (size_t i = 0; i < entries.count; i++)
            add_board(probe, family, entries.names[i]);
        sj_names_free(&entries);
    }
}
