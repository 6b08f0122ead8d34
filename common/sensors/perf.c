/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RAPL through the kernel's power and power_core PMUs. */
#include "machine/pmu.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sensors/probe.h"

/* The driver converts every model's unit to 2^-32 J. */
#define COUNT_UJ (1e6 / 4294967296.0)

static const struct event {
    const char *pmu, *name;
    enum sj_kind kind;
    bool per_core;
} events[] = {
    {"power", "energy-pkg", SJ_KIND_CPU, false},
    {"power", "energy-ram", SJ_KIND_DRAM, false},
    {"power", "energy-cores", SJ_KIND_CORE, false},
    {"power", "energy-gpu", SJ_KIND_GPU, false},
    {"power", "energy-psys", SJ_KIND_PLATFORM, false},
    {"power_core", "energy-core", SJ_KIND_CORE, true},
};

static int read_count(const struct sj_sensor *sensor, struct sj_reading *reading)
{
    ssize_t length = read(sensor->fd, &reading->raw, sizeof(reading->raw));

    if (length >= 0 && length != sizeof(reading->raw))
        errno = EIO;
    return length == sizeof(reading->raw) ? 0 : -1;
}

static void add(struct sj_probe *probe, const struct event *event, uint64_t config, int cpu)
{
    const struct sj_cpu *place = sj_topology_cpu(probe->topology, cpu);
    struct perf_event_attr attr = {.config = config};
    bool per_die = probe->cpu.vendor != SJ_VENDOR_AMD && event->kind != SJ_KIND_PLATFORM;
    struct sj_sensor *sensor = sj_probe_add(probe, SJ_RANK_PERF, event->kind,
                                            event->kind == SJ_KIND_PLATFORM ? -1 : place->package,
                                            "%s/%s/ on CPU %d", event->pmu, event->name, cpu);

    sensor->scale.micro = COUNT_UJ;
    sensor->scale.wrap = UINT64_MAX; /* after 2^32 J: four months at 400 W */
    sensor->from_zero = true;
    sensor->cpu = event->per_core ? place->core : -1;
    sensor->die = per_die ? place->die : 0;
    /* Some kernels list a CPU for each of AMD's dies, and every one reads the whole socket. */
    if (!per_die)
        sj_probe_exclude_repeat(probe, sensor);
    if (sensor->use != SJ_USE_CANDIDATE)
        return;
    int fd = sj_pmu_open(probe->root, event->pmu, &attr, cpu);
    if (fd < 0 && errno == EXDEV)
        sj_sensor_exclude(sensor, SJ_USE_BROKEN, "a PMU cannot be read from a captured tree");
    sj_sensor_attach(sensor, fd, read_count);
}

void sj_perf_probe(struct sj_probe *probe)
{
    size_t before = probe->count;

    for (const struct event *event = events; event < events + SJ_COUNT(events); event++) {
        struct sj_cpuset cpus;
        char folder[64], line[64];
        snprintf(folder, sizeof(folder), SJ_PMU_FOLDER "/%s", event->pmu);
        if ((event->per_core && !probe->cores) ||
            sj_root_line(probe->root, line, sizeof(line), "%s/events/%s", folder, event->name) <
                0 ||
            strncmp(line, "event=", 6) != 0 ||
            sj_read_cpuset(probe->root, &cpus, folder, "cpumask", NULL) < 0)
            continue;
        sj_cpuset_intersect(&cpus, sj_topology_cpus(probe->topology));
        SJ_FOR_EACH_CPU (cpu, &cpus)
            add(probe, event, strtoull(line + 6, NULL, 0), cpu);
    }
    /* Counts start at 0 and step once a millisecond: give live ones time to differ from dead. */
    if (probe->count > before)
        usleep(3000);
}
