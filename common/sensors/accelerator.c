/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names, device nodes and owners of accelerators. */
#include "sensors/accelerator.h"

#include <stdarg.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/text.h"

#define MAX_MAJOR 0xFFF
#define MAX_MINOR 0xFFFFF

static bool name_is_taken(const struct sj_probe *probe, const struct sj_device *device)
{
    for (size_t i = 0; i < probe->count; i++)
        if (strcmp(probe->sensors[i].device.name, device->name) == 0 &&
            strcmp(probe->sensors[i].device.key, device->key) != 0)
            return true;
    return false;
}

void sj_device_make_unique(const struct sj_probe *probe, struct sj_device *device)
{
    const struct sj_device wanted = *device;

    for (int suffix = 2; name_is_taken(probe, device); suffix++)
        snprintf(device->name, sizeof(device->name), "%.17s-%d", wanted.name, suffix);
}

struct sj_sensor *sj_probe_add_device(struct sj_probe *probe, enum sj_rank rank, enum sj_kind kind,
                                      const struct sj_device *device, const char *id)
{
    struct sj_device named = *device;

    sj_device_make_unique(probe, &named);
    struct sj_sensor *sensor = sj_probe_add(probe, rank, kind, -1, "%s", id);
    sensor->device = named;
    sensor->slow = true;
    return sensor;
}

static uint32_t node_number(const struct sj_root *root, const char *path)
{
    struct stat status;
    char text[32];
    const char *at = text;
    uint64_t high, low;

    if (sj_root_stat(root, path, &status) < 0)
        return 0;
    if (S_ISCHR(status.st_mode))
        return sj_device_number(major(status.st_rdev), minor(status.st_rdev));
    if (!S_ISREG(status.st_mode) || sj_root_text(root, path, text, sizeof(text)) < 0 ||
        !sj_scan_u64(&at, &high) || *at != ':' || !sj_parse_u64(at + 1, &low) || high > MAX_MAJOR ||
        low > MAX_MINOR)
        return 0;
    return sj_device_number((unsigned)high, (unsigned)low);
}

void sj_device_add_node(const struct sj_probe *probe, struct sj_device *device, const char *path,
                        uint32_t slices)
{
    uint32_t number = node_number(probe->root, path);

    if (number && device->nnodes < SJ_MAX_DEVICE_NODES)
        device->nodes[device->nnodes++] = (struct sj_device_node){number, slices};
}

void sj_device_add_nodes(const struct sj_probe *probe, struct sj_device *device, const char *format,
                         ...)
{
    char pattern[2 * SJ_PATH_BYTES];
    va_list args;

    va_start(args, format);
    vsnprintf(pattern, sizeof(pattern), format, args);
    va_end(args);
    struct sj_names paths = sj_root_glob(probe->root, "%s", pattern);
    for (size_t i = 0; i < paths.count; i++)
        sj_device_add_node(probe, device, paths.names[i], 0);
    sj_names_free(&paths);
}

bool sj_device_asleep(const struct sj_root *root, const char *folder)
{
    char status[16];

    return sj_root_line(root, status, sizeof(status), "%s/" SJ_POWER_STATUS, folder) == 0 &&
           sj_status_is_asleep(status);
}

bool sj_status_is_asleep(const char *status)
{
    return strncmp(status, "suspend", strlen("suspend")) == 0;
}

void sj_health_add_owner(struct sj_health *health, uint64_t pid)
{
    if (!pid || pid > INT32_MAX || health->nowners == SJ_MAX_OWNERS)
        return;
    for (uint32_t i = 0; i < health->nowners; i++)
        if (health->owners[i] == (int32_t)pid)
            return;
    health->owners[health->nowners++] = (int32_t)pid;
}
