/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events of a perf.data file sample memory, and how. */
#include <stdlib.h>

#include "base/units.h"
#include "numa/perffile.h"

#define AUXTRACE_ARM_SPE 4
#define SPE_INFO_VERSION_1_SIZE 16
#define SPE_LEAST_PERIOD 256
#define SPE_PERIOD_BITS UINT64_C(0xFFFFFF00)

static const char *const traces[] = {
    [1] = "Intel PT", [2] = "Intel BTS", [3] = "Arm CoreSight", [5] = "s390", [6] = "HiSilicon PTT",
};

static const char *cpu_name(const struct sj_perffile *file)
{
    struct sj_bytes feature = file->features[SJ_FEATURE_CPUID];

    return sj_take_string(&feature);
}

static int take_spe(struct sj_perffile *file, struct sj_bytes info, struct sj_error *err)
{
    if (info.left > SPE_INFO_VERSION_1_SIZE) {
        struct sj_bytes words = info;
        sj_take(&words, 8);
        file->spe_cpus = info;
        sj_skip(&file->spe_cpus, sj_take(&words, 8), 8);
        info = words;
    }
    uint64_t type = sj_take(&info, 8);

    for (size_t i = file->nevents; i-- > 0;)
        if (file->events[i].attr.type == type)
            file->spe = &file->events[i];
    if (!file->spe)
        return sj_errprintf(err, "the recording is damaged: its Arm SPE data has no event");
    file->method = SJ_METHOD_SPE;
    file->spe->midr = strtoull(cpu_name(file), NULL, 16);
    return 0;
}

static void take_clock(struct sj_clock *clock, struct sj_bytes body)
{
    clock->shift = (uint16_t)sj_take(&body, 8);
    clock->mult = (uint32_t)sj_take(&body, 8);
    clock->zero = sj_take(&body, 8);
    clock->cycles = sj_take(&body, 8);
    uint64_t mask = sj_take(&body, 8);
    clock->mask = sj_take(&body, 2) >> 8 ? mask : 0;
}

/* Both records come before the first AUX data and the first sample. */
static int find_trace(struct sj_perffile *file, struct sj_error *err)
{
    struct sj_bytes data = file->data;
    struct sj_file_record record;
    struct sj_clock clock = {0};

    while (sj_perffile_next(&data, &record) && record.header.type != SJ_RECORD_AUXTRACE &&
           record.header.type != PERF_RECORD_SAMPLE) {
        if (record.header.type == SJ_RECORD_TIME_CONV)
            take_clock(&clock, record.body);
        if (record.header.type != SJ_RECORD_AUXTRACE_INFO)
            continue;
        uint32_t kind = (uint32_t)sj_take(&record.body, 8);
        if (kind != AUXTRACE_ARM_SPE)
            return sj_errprintf(err,
                                "the recording is a trace (%s) with no memory accesses: record "
                                "with `perf mem record -p`",
                                kind < SJ_COUNT(traces) && traces[kind] ? traces[kind] : "unknown");
        if (take_spe(file, record.body, err) < 0)
            return -1;
    }
    if (file->spe)
        file->spe->clock = clock;
    return 0;
}

struct sj_event sj_perffile_spe(const struct sj_perffile *file, int cpu)
{
    struct sj_event event = *file->spe;
    struct sj_bytes cpus = file->spe_cpus;
    uint64_t least = SPE_LEAST_PERIOD;

    for (int i = 0; i < SJ_MAX_CPUS && cpus.left; i++) {
        sj_take(&cpus, 8);
        uint64_t number = sj_take(&cpus, 8);
        struct sj_bytes values = sj_take_bytes(&cpus, 8 * sj_take(&cpus, 8));
        if (number != (uint64_t)cpu)
            continue;
        uint64_t midr = sj_take(&values, 8);
        event.midr = midr ? midr : event.midr;
        sj_take(&values, 8);
        least = sj_max(least, sj_take(&values, 8));
        break;
    }
    event.method = SJ_METHOD_SPE;
    event.period = sj_min(sj_max(event.attr.sample_period, least), UINT32_MAX) & SPE_PERIOD_BITS;
    return event;
}

/* Its type, or one that no event has. */
static uint64_t find_ibs(const struct sj_perffile *file)
{
    struct sj_bytes pmus = file->features[SJ_FEATURE_PMU_MAPPINGS];

    for (uint64_t left = sj_take(&pmus, 4); left && !pmus.overrun; left--) {
        uint64_t type = sj_take(&pmus, 4);
        if (strcmp(sj_take_string(&pmus), "ibs_op") == 0)
            return type;
    }
    return UINT64_MAX;
}

static enum sj_method hardware_method(const struct perf_event_attr *attr, uint64_t ibs, bool amd)
{
    if (attr->type == PERF_TYPE_SOFTWARE || !(attr->sample_type & PERF_SAMPLE_DATA_SRC))
        return SJ_METHOD_AUTO;
    if (attr->type == ibs || (amd && (attr->precise_ip || attr->type >= PERF_TYPE_MAX)))
        return SJ_METHOD_IBS;
    return attr->precise_ip || attr->type >= PERF_TYPE_RAW ? SJ_METHOD_PEBS : SJ_METHOD_AUTO;
}

static void choose_hardware(struct sj_perffile *file)
{
    uint64_t ibs = find_ibs(file);
    bool amd = strncmp(cpu_name(file), "AuthenticAMD", strlen("AuthenticAMD")) == 0;

    for (struct sj_event *event = file->events; event < file->events + file->nevents; event++)
        if ((event->method = hardware_method(&event->attr, ibs, amd)) != SJ_METHOD_AUTO)
            file->method = event->method;
}

static void choose_faults(struct sj_perffile *file, uint64_t config)
{
    for (struct sj_event *event = file->events; event < file->events + file->nevents; event++)
        if (event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config &&
            event->attr.sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR))
            file->method = event->method = SJ_METHOD_FAULTS;
}

int sj_perffile_choose(struct sj_perffile *file, struct sj_error *err)
{
    if (find_trace(file, err) < 0)
        return -1;
    if (file->method == SJ_METHOD_AUTO)
        choose_hardware(file);
    if (file->method == SJ_METHOD_AUTO)
        choose_faults(file, PERF_COUNT_SW_PAGE_FAULTS_MIN);
    if (file->method == SJ_METHOD_AUTO)
        choose_faults(file, PERF_COUNT_SW_PAGE_FAULTS);
    if (file->method != SJ_METHOD_AUTO)
        return 0;
    if (file->damage)
        return sj_errprintf(err, "%s, and has no memory samples", file->damage);
    return sj_errprintf(err, "the recording has no memory samples: record with `perf mem record "
                             "-p`, or `perf record -e minor-faults -c 1 -d --phys-data "
                             "--sample-cpu` for first touches");
}
