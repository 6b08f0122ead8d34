/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From per-core readings to prices. */
#include "ledger/cores.h"

#include <stdlib.h>
#include <string.h>

#include "ledger/price.h"

/* By the core's first CPU. */
struct core {
    size_t sensor; /* 1 + its index; 0 without one */
    struct sj_reading last;
    uint64_t busy_ns, last_busy_ns;
    const struct sj_core_load *load; /* NULL unless both readings were good */
};

struct sj_cores {
    const struct sj_channels *channels;
    bool resting;
    double floor_watts[SJ_MAX_SOCKETS];
    struct core cores[SJ_MAX_CPUS];
    struct sj_core_load loads[SJ_MAX_CPUS];
    double prices[SJ_MAX_CPUS];
};

struct sj_cores *sj_cores_create(const struct sj_channels *channels)
{
    const struct sj_sensors *sensors = sj_channels_sensors(channels);
    struct sj_cores *cores = NULL;

    for (size_t i = 0; i < sj_sensors_count(sensors); i++) {
        const struct sj_sensor *sensor = sj_sensors_at(sensors, i);
        if (sensor->use != SJ_USE_WEIGHS)
            continue;
        if (!cores && !(cores = calloc(1, sizeof(*cores))))
            return NULL;
        cores->channels = channels;
        cores->resting = true;
        cores->cores[sensor->cpu].sensor = i + 1;
    }
    return cores;
}

void sj_cores_destroy(struct sj_cores *cores)
{
    free(cores);
}

static bool measure(struct sj_cores *cores, struct core *core, struct sj_core_load *load)
{
    const struct sj_sensors *sensors = sj_channels_sensors(cores->channels);
    const struct sj_scale *scale = &sj_sensors_at(sensors, core->sensor - 1)->scale;
    struct sj_reading before = core->last;
    uint64_t busy_ns = sj_excess(core->busy_ns, core->last_busy_ns), counts;

    core->last = sj_sampler_reading(sj_sensors_sampler(sensors), core->sensor - 1);
    core->last_busy_ns = core->busy_ns;
    uint64_t span_ns = sj_excess(core->last.at_ns, before.at_ns);
    if (cores->resting || before.error || core->last.error || !span_ns ||
        sj_counter_step(scale, before.raw, core->last.raw, span_ns, &counts) ||
        (busy_ns && !counts))
        return false;
    load->watts = sj_watts((uint64_t)((double)counts * scale->micro), span_ns);
    load->busy = (double)busy_ns / (double)span_ns;
    return true;
}

void sj_cores_update(struct sj_cores *cores, const uint64_t *busy_ns)
{
    const struct sj_topology *topology = sj_channels_topology(cores->channels);
    const struct sj_layout *layout = sj_channels_layout(cores->channels);
    size_t count = 0;

    SJ_FOR_EACH_CPU (cpu, &layout->cpus) {
        struct core *core = &cores->cores[sj_topology_cpu(topology, cpu)->core];
        core->busy_ns = busy_ns[cpu] + (core == &cores->cores[cpu] ? 0 : core->busy_ns);
    }
    SJ_FOR_EACH_CPU (cpu, &layout->cpus) {
        struct core *core = &cores->cores[cpu];
        struct sj_core_load *load = &cores->loads[count];
        load->socket = layout->socket_of[cpu];
        core->load = core->sensor && measure(cores, core, load) ? load : NULL;
        count += core->load != NULL;
    }
    sj_price_cores(cores->loads, count, cores->floor_watts);
    SJ_FOR_EACH_CPU (cpu, &layout->cpus) {
        const struct sj_core_load *load = cores->cores[sj_topology_cpu(topology, cpu)->core].load;
        cores->prices[cpu] = load ? load->price : 1;
    }
    cores->resting = false;
}

void sj_cores_rest(struct sj_cores *cores)
{
    cores->resting = true;
}

bool sj_cores_are_resting(const struct sj_cores *cores)
{
    return cores->resting;
}

const double *sj_cores_prices(const struct sj_cores *cores)
{
    return cores && !cores->resting ? cores->prices : NULL;
}
