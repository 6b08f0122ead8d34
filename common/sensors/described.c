/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accelerators that sjoule.conf describes, and the status files that need no section. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "sensors/accelerator.h"
#include "sensors/recipe.h"

#define CLASSES "/sys/class"

static const struct sj_description status_monitor = {
    .type = SJ_TYPE_GAUGE,
    .scale = 0.025,
    .product_id = {.set = true, .index = 1},
    .temperature = {{.set = true, .index = 3}, {.set = true, .index = 4}},
    .pid = {.set = true, .index = 5},
};

static bool already_described(const struct sj_probe *probe, const char *path)
{
    struct stat file, other;

    if (sj_root_stat(probe->root, path, &file) < 0)
        return false;
    for (size_t i = 0; i < probe->count; i++)
        if (probe->sensors[i].source == probe->source &&
            sj_root_stat(probe->root, probe->sensors[i].id, &other) == 0 &&
            file.st_dev == other.st_dev && file.st_ino == other.st_ino)
            return true;
    return false;
}

/* The number that ends the first part of the path in which the pattern has a wildcard and the path
 * a digit: 3 for /sys/class/acme/acme3/power1. Without wildcards, that of the file's folder. */
static int number_in(const char *pattern, const char *path, int fallback)
{
    bool literal = !strpbrk(pattern, "*?[");
    int number = fallback;

    while (*(path += strspn(path, "/"))) {
        pattern += strspn(pattern, "/");
        size_t length = strcspn(path, "/"), pattern_length = strcspn(pattern, "/"), end = length;
        bool wild = strcspn(pattern, "*?[") < pattern_length;
        while (end && !isdigit((unsigned char)path[end - 1]))
            end--;
        while (end && isdigit((unsigned char)path[end - 1]))
            end--;
        if ((wild || (literal && path[length])) && !memchr(path, ':', length) &&
            isdigit((unsigned char)path[end]) && sj_after_number(path + end, "", &number) && wild)
            break;
        path += length;
        pattern += pattern_length;
    }
    return number;
}

/* Paths that are too long may differ only in the part that is cut off, so a hash stands for it. */
static void key_from_path(struct sj_device *device, const char *path)
{
    size_t length = strlen(path), room = sizeof(device->key) - sizeof("12345678:");
    uint32_t hash = 0;

    if (length < sizeof(device->key)) {
        snprintf(device->key, sizeof(device->key), "%s", path);
        return;
    }
    for (size_t i = 0; i < length; i++)
        hash = 131 * hash + (unsigned char)path[i];
    snprintf(device->key, sizeof(device->key), "%08x:%s", hash, path + length - room);
}

/* The parent's address, unless there is none or it has several of these devices. */
static void set_key(const struct sj_probe *probe, struct sj_device *device, const char *parent,
                    const char *path)
{
    bool unique = sj_root_target(probe->root, parent, device->key, sizeof(device->key));

    for (size_t i = 0; i < probe->count && unique; i++)
        unique = strcmp(probe->sensors[i].device.key, device->key) != 0;
    if (!unique)
        key_from_path(device, path);
}

static void add_nodes(const struct sj_probe *probe, struct sj_device *device, const char *pattern,
                      const char *folder, const char *parent, int number)
{
    const char *mark = strstr(pattern, "%n");

    if (mark) {
        sj_device_add_nodes(probe, device, "%.*s%d%s", (int)(mark - pattern), pattern, number,
                            mark + 2);
    } else if (*pattern) {
        sj_device_add_nodes(probe, device, "%s", pattern);
    } else {
        sj_device_add_nodes(probe, device, "%s/dev", folder);
        if (!device->nnodes)
            sj_device_add_nodes(probe, device, "%s/*/*/dev", parent);
    }
}

static enum sj_kind kind_of(const struct sj_description *description)
{
    return description->kind == SJ_DEVICE_GPU ? SJ_KIND_GPU : SJ_KIND_NPU;
}

static double or_one(double scale)
{
    return scale > 0 ? scale : 1;
}

static struct sj_recipe recipe_of(const struct sj_description *description)
{
    double celsius = or_one(description->temperature_scale);

    return (struct sj_recipe){
        .index = (unsigned)description->field,
        .gauge_watts = description->type == SJ_TYPE_GAUGE ? description->scale : 0,
        .figures = {[SJ_FIGURE_CAP] = {description->cap, or_one(description->cap_scale)},
                    [SJ_FIGURE_CELSIUS] = {description->temperature[0], celsius},
                    [SJ_FIGURE_CELSIUS_2] = {description->temperature[1], celsius},
                    [SJ_FIGURE_FAN] = {description->fan, 1},
                    [SJ_FIGURE_PRODUCT] = {description->product_id, 1},
                    [SJ_FIGURE_PID] = {description->pid, 1}},
        .cap_watts = description->cap_watts,
    };
}

static void add(struct sj_probe *probe, const struct sj_description *description, const char *path,
                int number)
{
    struct sj_recipe recipe = recipe_of(description);
    struct sj_device device = {0};
    char folder[SJ_PATH_BYTES];

    snprintf(folder, sizeof(folder), "%.*s", sj_folder_length(path), path);
    /* In a PCI device's own folder, `device` is its id and no link. */
    snprintf(recipe.device, sizeof(recipe.device), "%s%s", folder,
             sj_root_exists(probe->root, "%s/subsystem_vendor", folder) ? "" : "/device");
    snprintf(device.name, sizeof(device.name), "%s%d", description->name, number);
    snprintf(device.product, sizeof(device.product), "%s", description->product);
    snprintf(device.board, sizeof(device.board), "%s", description->board);
    set_key(probe, &device, recipe.device, path);
    add_nodes(probe, &device, description->device_file, folder, recipe.device, number);
    if (!sj_root_exists(probe->root, "%s/power/runtime_status", recipe.device))
        *recipe.device = '\0';

    struct sj_sensor *sensor =
        sj_probe_add_device(probe, SJ_RANK_DESCRIBED, kind_of(description), &device, path);
    if (description->type == SJ_TYPE_COUNTER) {
        sensor->scale.micro = description->scale * 1e6;
        sensor->scale.wrap = description->wrap;
    }
    sj_sensor_attach_recipe(probe, sensor, &recipe);
}

static size_t add_all(struct sj_probe *probe, const struct sj_description *description)
{
    struct sj_names paths = sj_root_glob(probe->root, "%s", description->path);
    size_t count = paths.count;

    for (size_t i = 0; i < count; i++)
        if (!already_described(probe, paths.names[i]))
            add(probe, description, paths.names[i],
                number_in(description->path, paths.names[i], (int)i));
    sj_names_free(&paths);
    return count;
}

void sj_described_probe(struct sj_probe *probe)
{
    struct sj_names classes = sj_root_list(probe->root, "*", CLASSES);

    for (size_t i = 0; i < probe->options->ndescriptions; i++) {
        const struct sj_description *description = &probe->options->descriptions[i];
        if (add_all(probe, description))
            continue;
        /* No fault, since nodes of all kinds share one file; but it may be a typing error. */
        sj_sensor_exclude(sj_probe_add(probe, SJ_RANK_DESCRIBED, kind_of(description), -1, "%s",
                                       description->path),
                          SJ_USE_REDUNDANT, "no file matches [device %s]", description->name);
    }
    for (size_t i = 0; i < classes.count; i++) {
        struct sj_description description = status_monitor;
        const char *name = classes.names[i];
        snprintf(description.name, sizeof(description.name), "%s", name);
        snprintf(description.path, sizeof(description.path),
                 CLASSES "/%s/%s[0-9]*/%s_status_monitor", name, name, name);
        add_all(probe, &description);
    }
    sj_names_free(&classes);
}
