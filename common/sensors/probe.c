/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table that sources add their sensors to. */
#include "sensors/probe.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SENSORS ((size_t)4 * SJ_MAX_CPUS)

static const double max_watts[SJ_KINDS] = {
    [SJ_KIND_CPU] = 2500, [SJ_KIND_DRAM] = 2500,  [SJ_KIND_CORE] = 2500,      [SJ_KIND_GPU] = 5000,
    [SJ_KIND_NPU] = 5000, [SJ_KIND_NODE] = 50000, [SJ_KIND_PLATFORM] = 50000,
};

static struct sj_sensor *grow(struct sj_probe *probe)
{
    if (probe->count == probe->capacity) {
        size_t capacity = probe->capacity ? 2 * probe->capacity : 16;
        struct sj_sensor *sensors = capacity > MAX_SENSORS
                                        ? NULL
                                        : reallocarray(probe->sensors, capacity, sizeof(*sensors));
        if (!sensors) {
            if (probe->full)
                sj_sensor_release(&probe->overflow);
            probe->full = true;
            return &probe->overflow;
        }
        probe->sensors = sensors;
        probe->capacity = capacity;
    }
    return &probe->sensors[probe->count++];
}

struct sj_sensor *sj_probe_add(struct sj_probe *probe, enum sj_rank rank, enum sj_kind kind,
                               int package, const char *id_format, ...)
{
    struct sj_sensor *sensor = grow(probe);
    va_list args;

    *sensor = (struct sj_sensor){
        .source = probe->source,
        .kind = kind,
        .rank = (int)rank,
        .package = package,
        .cpu = -1,
        .fd = -1,
        .scale = {.micro = 1, .max_watts = max_watts[kind]},
    };
    va_start(args, id_format);
    vsnprintf(sensor->id, sizeof(sensor->id), id_format, args);
    va_end(args);
    return sensor;
}

void sj_sensor_exclude(struct sj_sensor *sensor, enum sj_use use, const char *format, ...)
{
    va_list args;

    if (sensor->use != SJ_USE_CANDIDATE)
        return;
    sensor->use = use;
    va_start(args, format);
    vsnprintf(sensor->note, sizeof(sensor->note), format, args);
    va_end(args);
}

void sj_sensor_only_show(struct sj_sensor *sensor, const char *reason)
{
    sensor->only_shown = true;
    snprintf(sensor->note, sizeof(sensor->note), "%s", reason);
}

void sj_probe_add_broken(struct sj_probe *probe, enum sj_kind kind, const char *id,
                         const char *reason)
{
    sj_sensor_exclude(sj_probe_add(probe, SJ_RANK_BOARD, kind, -1, "%s", id), SJ_USE_BROKEN, "%s",
                      reason);
}

int sj_probe_package(const struct sj_probe *probe, int number)
{
    int seen = 0;

    SJ_FOR_EACH_CPU (cpu, sj_topology_packages(probe->topology))
        if (seen++ == number)
            return sj_topology_cpu(probe->topology, cpu)->package;
    return number;
}

void sj_sensor_attach(struct sj_sensor *sensor, int fd,
                      int (*read)(const struct sj_sensor *, struct sj_reading *))
{
    sensor->fd = fd;
    if (fd < 0)
        sj_sensor_exclude(sensor, SJ_USE_BROKEN, "%m");
    else
        sensor->read = read;
}

static int read_file(const struct sj_sensor *sensor, struct sj_reading *reading)
{
    return sj_pread_u64(sensor->fd, &reading->raw);
}

void sj_sensor_attach_file(const struct sj_probe *probe, struct sj_sensor *sensor)
{
    sj_sensor_attach(sensor, sj_root_open(probe->root, "%s", sensor->id), read_file);
}

void sj_sensor_attach_gauge(const struct sj_probe *probe, struct sj_sensor *sensor)
{
    sensor->scale.gauge = true;
    sensor->slow = true;
    sj_sensor_attach_file(probe, sensor);
}

void sj_sensor_attach_context(const struct sj_probe *probe, struct sj_sensor *sensor,
                              int (*read)(const struct sj_sensor *, struct sj_reading *),
                              const void *context, size_t size)
{
    if (!(sensor->context = malloc(size))) {
        sj_sensor_exclude(sensor, SJ_USE_BROKEN, "%m");
        return;
    }
    memcpy(sensor->context, context, size);
    sensor->root = sj_root_share(probe->root);
    sensor->read = read;
}

void sj_sensor_release(struct sj_sensor *sensor)
{
    sj_close(sensor->fd);
    if (sensor->context && sensor->close)
        sensor->close(sensor->context);
    free(sensor->context);
    sj_root_destroy(sensor->root);
    sensor->root = NULL;
    sensor->fd = -1;
    sensor->context = NULL;
    sensor->read = NULL;
}

int sj_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? (int)(slash - path) : 0;
}

void sj_probe_exclude_repeat(struct sj_probe *probe, struct sj_sensor *sensor)
{
    for (size_t i = 0; i + 1 < probe->count; i++) {
        const struct sj_sensor *other = &probe->sensors[i];
        if (other->rank == sensor->rank && other->kind == sensor->kind &&
            other->package == sensor->package && other->cpu == sensor->cpu &&
            other->use != SJ_USE_REDUNDANT) {
            sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, "mirrors another counter of this %s",
                              sensor->cpu < 0 ? "socket" : "core");
            return;
        }
    }
}
