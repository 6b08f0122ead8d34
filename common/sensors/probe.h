/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a source is given to find its sensors with. Private to this folder. */
#ifndef SJOULE_SENSORS_PROBE_H
#define SJOULE_SENSORS_PROBE_H

#include "base/root.h"
#include "machine/cpuinfo.h"
#include "machine/topology.h"
#include "sensors/sensor.h"

#define SJ_PATH_BYTES 256

/* Best first. powercap leads because the kernel knows each model's units, and it reads on any CPU
 * of the package where an MSR device interrupts a fixed one. */
enum sj_rank {
    SJ_RANK_POWERCAP,
    SJ_RANK_MSR,
    SJ_RANK_PERF,
    SJ_RANK_POWERCAP_MMIO,
    SJ_RANK_MSR_GUESSED,
    SJ_RANK_AMD_ENERGY,
    SJ_RANK_AMD_HSMP,
    SJ_RANK_GRACE,
    SJ_RANK_AMPERE,
    SJ_RANK_DESCRIBED,
    SJ_RANK_BOARD,   /* known to measure the whole of an accelerator */
    SJ_RANK_CHANNEL, /* any other of its channels */
    SJ_RANK_CRAY,
    SJ_RANK_ACPI,
    SJ_RANKS
};

struct sj_probe {
    const struct sj_root *root;
    const struct sj_options *options;
    const struct sj_topology *topology;
    struct sj_cpuinfo cpu;
    bool cores; /* per-core counters are wanted */

    enum sj_source_id source;
    struct sj_sensor *sensors;
    size_t count, capacity;
    struct sj_sensor overflow; /* stands in once the table cannot grow */
    bool full;
};

/* Add a candidate counter in microjoules, to be filled in. Never NULL; valid until the next add. */
struct sj_sensor *sj_probe_add(struct sj_probe *probe, enum sj_rank rank, enum sj_kind kind,
                               int package, const char *id_format, ...) SJ_PRINTF(5, 6);

/* List something that is there and cannot be read at all. */
void sj_probe_add_broken(struct sj_probe *probe, enum sj_kind kind, const char *id,
                         const char *reason);

/* The kernel's id of the package that firmware calls socket `number`. On Arm they differ. */
int sj_probe_package(const struct sj_probe *probe, int number);

/* Give the sensor this descriptor. If it is -1, the sensor is broken for the reason in errno. */
void sj_sensor_attach(struct sj_sensor *sensor, int fd,
                      int (*read)(const struct sj_sensor *, struct sj_reading *));

/* The same for a sensor whose id is the path of a file with one number. */
void sj_sensor_attach_file(const struct sj_probe *probe, struct sj_sensor *sensor);

/* The same where that number is microwatts, which firmware takes its time to give. */
void sj_sensor_attach_gauge(const struct sj_probe *probe, struct sj_sensor *sensor);

/* The same for a reader that finds a copy of `context` and the root in the sensor. */
void sj_sensor_attach_context(const struct sj_probe *probe, struct sj_sensor *sensor,
                              int (*read)(const struct sj_sensor *, struct sj_reading *),
                              const void *context, size_t size);

/* Let go of all that a sensor holds. It cannot be read afterwards. */
void sj_sensor_release(struct sj_sensor *sensor);

/* Rule a candidate out. The first reason given stays. */
void sj_sensor_exclude(struct sj_sensor *sensor, enum sj_use use, const char *format, ...)
    SJ_PRINTF(3, 4);

/* Have an accelerator or node meter followed, and not counted. */
void sj_sensor_only_show(struct sj_sensor *sensor, const char *reason);

/* Rule a sensor out if one before it, of the same rank and kind, has its package or core. */
void sj_probe_exclude_repeat(struct sj_probe *probe, struct sj_sensor *sensor);

/* Of the part of a path before its last slash. */
int sj_folder_length(const char *path);

void sj_powercap_probe(struct sj_probe *probe);
void sj_msr_probe(struct sj_probe *probe);
void sj_perf_probe(struct sj_probe *probe);
void sj_amd_energy_probe(struct sj_probe *probe);
void sj_amd_hsmp_probe(struct sj_probe *probe);
void sj_described_probe(struct sj_probe *probe);
void sj_drivers_probe(struct sj_probe *probe);
void sj_furiosa_probe(struct sj_probe *probe);
void sj_nvml_probe(struct sj_probe *probe);
void sj_dcmi_probe(struct sj_probe *probe);
void sj_cray_probe(struct sj_probe *probe);
void sj_acpi_probe(struct sj_probe *probe);
void sj_grace_probe(struct sj_probe *probe);
void sj_ampere_probe(struct sj_probe *probe);

#endif
