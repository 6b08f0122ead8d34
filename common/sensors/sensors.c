/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the sources, tries what they found, and has the choice made. */
#include "sensors/sensors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sensors/choose.h"
#include "sensors/msr.h"
#include "sensors/probe.h"

#define FIRST_READ_NS (2 * SJ_SECOND)

static void (*const sources[SJ_SOURCES])(struct sj_probe *) = {
    [SJ_SOURCE_POWERCAP] = sj_powercap_probe, [SJ_SOURCE_MSR] = sj_msr_probe,
    [SJ_SOURCE_PERF] = sj_perf_probe,         [SJ_SOURCE_AMD_ENERGY] = sj_amd_energy_probe,
    [SJ_SOURCE_AMD_HSMP] = sj_amd_hsmp_probe, [SJ_SOURCE_DESCRIBED] = sj_described_probe,
    [SJ_SOURCE_HWMON] = sj_drivers_probe,     [SJ_SOURCE_FURIOSA] = sj_furiosa_probe,
    [SJ_SOURCE_NVML] = sj_nvml_probe,         [SJ_SOURCE_DCMI] = sj_dcmi_probe,
    [SJ_SOURCE_CRAY] = sj_cray_probe,         [SJ_SOURCE_ACPI] = sj_acpi_probe,
    [SJ_SOURCE_GRACE] = sj_grace_probe,       [SJ_SOURCE_AMPERE] = sj_ampere_probe,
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

struct sj_maybe sj_sensor_rated_watts(const struct sj_root *root, const struct sj_sensor *sensor)
{
    static const char *const files[SJ_SOURCES] = {
        [SJ_SOURCE_POWERCAP] = "constraint_0_max_power_uw",
        [SJ_SOURCE_AMD_HSMP] = "power1_cap",
        [SJ_SOURCE_GRACE] = "power1_cap",
    };
    uint64_t uw = 0;

    if (sensor->kind != SJ_KIND_CPU)
        return (struct sj_maybe){0};
    if (sensor->source == SJ_SOURCE_MSR)
        uw = sj_msr_rated_uw(sensor);
    else if (files[sensor->source])
        sj_root_u64(root, &uw, "%.*s/%s", sj_folder_length(sensor->id), sensor->id,
                    files[sensor->source]);
    return (struct sj_maybe){uw > 0, (double)uw / 1e6};
}

/* What is wrong with a first reading; NULL if nothing. */
static const char *flaw(const struct sj_sensor *sensor, struct sj_reading reading)
{
    /* A core that has slept since its counter was opened is not dead. */
    bool may_be_zero = sensor->scale.zero_is_real || (sensor->from_zero && sensor->cpu >= 0);

    if (reading.error == EINVAL)
        return sj_is_accelerator(sensor) ? "is empty, short or garbled" : "does not hold a number";
    if (reading.error == ETIMEDOUT)
        return sj_fault_text(SJ_FAULT_SILENT);
    if (reading.error == SJ_EASLEEP)
        return sj_fault_text(SJ_FAULT_ASLEEP);
    if (reading.error)
        return strerror(reading.error);
    if (!reading.raw && !may_be_zero)
        return sj_fault_text(SJ_FAULT_ZERO);
    if (sensor->scale.gauge &&
        (double)reading.raw * sensor->scale.micro > sensor->scale.max_watts * 1e6)
        return sj_fault_text(SJ_FAULT_JUMP);
    return NULL;
}

/* An accelerator has no other source to give way to, so it is kept until it recovers. */
static void judge(struct sj_sensor *sensor, struct sj_reading reading)
{
    const char *reason = flaw(sensor, reading);

    if (!reason || sensor->use != SJ_USE_CANDIDATE)
        return;
    sensor->failing = sj_is_accelerator(sensor);
    sj_sensor_exclude(sensor, sensor->failing ? SJ_USE_CANDIDATE : SJ_USE_BROKEN, "%s", reason);
}

struct sj_sensors *sj_sensors_find_all(const struct sj_root *root,
                                       const struct sj_topology *topology,
                                       const struct sj_options *options, unsigned suspects,
                                       struct sj_error *err)
{
    struct sj_probe probe = {.root = root,
                             .options = options,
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
            sj_sensor_release(&probe.overflow);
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
    return sensors;
}

struct sj_sensors *sj_sensors_find(const struct sj_root *root, const struct sj_topology *topology,
                                   const struct sj_options *options, unsigned suspects,
                                   struct sj_error *err)
{
    struct sj_sensors *sensors = sj_sensors_find_all(root, topology, options, suspects, err);

    if (sensors)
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
