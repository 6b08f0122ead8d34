/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From per-core readings to prices. */
#include "ledger/cores.h"

#include <stdlib.h>
#include <string.h>

#include "ledger/counts.h"

/* By the core's first CPU. */
struct core {
    size_t sensor; /* 1 + its index; 0 without one */
    uint64_t raw, at_ns;
    bool known;
};

struct sj_cores {
    const struct sj_channels *channels;
    struct sj_counts *counts;
    struct sj_tariff *tariff;
    bool resting, priced;
    struct core cores[SJ_MAX_CPUS];
    struct sj_second second;
    struct sj_prices prices;
};

struct sj_cores *sj_cores_create(const struct sj_channels *channels, const struct sj_root *root,
                                 const struct sj_options *options)
{
    struct sj_cores *cores = options->core_weights ? calloc(1, sizeof(*cores)) : NULL;

    if (!cores || !(cores->tariff = sj_tariff_create())) {
        free(cores);
        return NULL;
    }
    cores->channels = channels;
    cores->counts = options->count_events ? sj_counts_create(root) : NULL;
    sj_cores_rebind(cores);
    return cores;
}

void sj_cores_destroy(struct sj_cores *cores)
{
    if (!cores)
        return;
    sj_counts_destroy(cores->counts);
    free(cores->tariff);
    free(cores);
}

void sj_cores_rebind(struct sj_cores *cores)
{
    const struct sj_sensors *sensors = sj_channels_sensors(cores->channels);

    SJ_FOR_EACH_CPU (cpu, &sj_channels_layout(cores->channels)->cpus)
        cores->cores[cpu].sensor = 0;
    for (size_t i = 0; i < sj_sensors_count(sensors); i++)
        if (sj_sensors_at(sensors, i)->use == SJ_USE_WEIGHS)
            cores->cores[sj_sensors_at(sensors, i)->cpu].sensor = i + 1;
    cores->resting = true;
    cores->priced = false;
}

void sj_cores_observe(struct sj_cores *cores, const struct sj_interval *interval)
{
    if (cores && !cores->resting)
        sj_second_add(&cores->second, sj_channels_layout(cores->channels), interval);
}

void sj_cores_request(struct sj_cores *cores)
{
    sj_counts_request(cores->counts, &sj_channels_layout(cores->channels)->cpus);
}

bool sj_cores_wait(struct sj_cores *cores, uint64_t timeout_ns)
{
    return sj_counts_wait(cores->counts, timeout_ns);
}

static void measure(const struct sj_sensors *sensors, struct core *core, struct sj_cpu_load *load)
{
    const struct sj_scale *scale = &sj_sensors_at(sensors, core->sensor - 1)->scale;
    struct sj_reading now = sj_sampler_reading(sj_sensors_sampler(sensors), core->sensor - 1);
    uint64_t span_ns = sj_excess(now.at_ns, core->at_ns), counts;

    load->has_watts = core->known && !now.error && span_ns &&
                      !sj_counter_step(scale, core->raw, now.raw, span_ns, &counts);
    if (load->has_watts)
        load->watts = sj_watts((uint64_t)((double)counts * scale->micro), span_ns);
    *core = (struct core){core->sensor, now.raw, now.at_ns, !now.error};
}

void sj_cores_update(struct sj_cores *cores)
{
    const struct sj_layout *layout = sj_channels_layout(cores->channels);
    struct sj_second *second = &cores->second;

    SJ_FOR_EACH_CPU (cpu, &layout->cpus)
        if (cores->cores[cpu].sensor)
            measure(sj_channels_sensors(cores->channels), &cores->cores[cpu], &second->cpus[cpu]);
    sj_counts_fill(cores->counts, second);
    cores->priced = !cores->resting;
    if (cores->priced)
        sj_price(&cores->prices, cores->tariff, layout, second);
    memset(second, 0, sizeof(*second));
    cores->resting = false;
}

void sj_cores_rest(struct sj_cores *cores)
{
    sj_counts_request(cores->counts, &(struct sj_cpuset){0});
    cores->resting = true;
    cores->priced = false;
}

bool sj_cores_are_resting(const struct sj_cores *cores)
{
    return cores->resting;
}

const struct sj_prices *sj_cores_prices(const struct sj_cores *cores)
{
    return cores && cores->priced ? &cores->prices : NULL;
}
