/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the sources, tries what they found, and has the choice made. */
#include "sensors/sensors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sensors/choose.h"
#include "sensors/probe.h"

#define FIRST_READ_NS (2 * SJ_SECOND)

static void (*const sources[SJ_SOURCES])(struct sj_probe *) = {
    [SJ_SOURCE_POWERCAP] = sj_powercap_probe, [SJ_SOURCE_MSR] = sj_msr_probe,
    [SJ_SOURCE_PERF] = sj_perf_probe,         [SJ_SOURCE_AMD_ENERGY] = sj_amd_energy_probe,
    [SJ_SOURCE_AMD_HSMP] = sj_amd_hsmp_probe,
};

struct sj_sensors {
    struct sj_sampler *sampler;
    struct sj_sensor *table; /* the sampler owns it */
    size_t count;
    enum sj_coverage coverage;
    char summary[640];
};

const char *sj_kind_name(enum sj_kind kind)
{
    static const char *const names[SJ_KINDS] = {
        [SJ_KIND_CPU] = "cpu",           [SJ_KIND_DRAM] = "dram", [SJ_KIND_CORE] = "core",
        [SJ_KIND_GPU] = "gpu",           [SJ_KIND_NPU] = "npu",   [SJ_KIND_NODE] = "node",
        [SJ_KIND_PLATFORM] = "platform",
    };

    return names[kind];
}

static void judge(struct sj_sensor *sensor, struct sj_reading reading)
{
    enum sj_fault fault = SJ_FAULT_NONE;
    /* A core that has slept since its counter was opened is not dead. */
    bool may_be_zero = sensor->from_zero && sensor->cpu >= 0;

    if (reading.error == EINVAL)
        sj_sensor_exclude(sensor, SJ_USE_BROKEN, "does not hold a number");
    else if (reading.error && reading.error != ETIMEDOUT)
        sj_sensor_exclude(sensor, SJ_USE_BROKEN, "%s", strerror(reading.error));
    else if (reading.error)
        fault = SJ_FAULT_SILENT;
    else if (!reading.raw && !may_be_zero)
        fault = SJ_FAULT_ZERO;
    else if (sensor->scale.gauge &&
             (double)reading.raw * sensor->scale.micro > sensor->scale.max_watts * 1e6)
        fault = SJ_FAULT_JUMP;
    if (fault)
        sj_sensor_exclude(sensor, SJ_USE_BROKEN, "%s", sj_fault_text(fault));
}

struct sj_sensors *sj_sensors_find(const struct sj_root *root, const struct sj_topology *topology,
                                   const struct sj_options *options, unsigned suspects,
                                   struct sj_error *err)
{
    struct sj_probe probe = {.root = root,
                             .topology = topology,
                             .cpu = sj_cpuinfo_read(root),
                             .cores = options->core_weights};
    struct sj_sensors *sensors = calloc(1, sizeof(*sensors));

    for (probe.source = 0; sensors && probe.source < SJ_SOURCES; probe.source++)
        if (options->sources & 1U << probe.source)
            sources[probe.source](&probe);
    if (!sensors || !(sensors->sampler = sj_sampler_create(probe.sensors, probe.count)) ||
        probe.full) {
        if (probe.full)
            sj_close(probe.overflow.fd);
        sj_errprintf(err, "out of memory, or more than %zu sensors", probe.capacity);
        sj_sensors_destroy(sensors);
        return NULL;
    }
    sensors->table = probe.sensors;
    sensors->count = probe.count;
    sj_sampler_request(sensors->sampler, SJ_BATCH_ALL);
    sj_sampler_wait(sensors->sampler, SJ_BATCH_ALL, FIRST_READ_NS);
    for (size_t i = 0; i < sensors->count; i++) {
        judge(&sensors->table[i], sj_sampler_reading(sensors->sampler, i));
        if (suspects & 1U << sensors->table[i].source)
            sensors->table[i].rank += SJ_RANKS;
    }
    sj_choose(sensors->table, sensors->count, topology);
    sensors->coverage = sj_summarize(sensors->table, sensors->count, topology, options,
                                     sensors->summary, sizeof(sensors->summary));
    sj_sampler_close_unused(sensors->sampler);
    return sensors;
}

void sj_sensors_destroy(struct sj_sensors *sensors)
{
    if (sensors)
        sj_sampler_destroy(sensors->sampler);
    free(sensors);
}

size_t sj_sensors_count(const struct sj_sensors *sensors)
{
    return sensors->count;
}

const struct sj_sensor *sj_sensors_at(const struct sj_sensors *sensors, size_t index)
{
    return &sensors->table[index];
}

struct sj_sampler *sj_sensors_sampler(const struct sj_sensors *sensors)
{
    return sensors->sampler;
}

enum sj_coverage sj_sensors_summary(const struct sj_sensors *sensors, const char **line)
{
    *line = sensors->summary;
    return sensors->coverage;
}
