/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one line that tells an admin what is measured, or why nothing is. */
#include <string.h>

#include "sensors/choose.h"

struct table {
    const struct sj_sensor *first, *end;
};

/* package -1 matches any, and so does a sensor of all sockets. */
static const struct sj_sensor *find(struct table table, enum sj_kind kind, enum sj_use use,
                                    int package)
{
    for (const struct sj_sensor *sensor = table.first; sensor < table.end; sensor++)
        if (sensor->kind == kind && sensor->use == use &&
            (package < 0 || sensor->package < 0 || sensor->package == package))
            return sensor;
    return NULL;
}

/* An accelerator or node meter that should count and cannot. */
static bool is_lost(const struct sj_sensor *sensor)
{
    if (sensor->use == SJ_USE_COUNTED)
        return sensor->failing && strcmp(sensor->note, sj_fault_text(SJ_FAULT_ASLEEP)) != 0;
    return sensor->use == SJ_USE_BROKEN && !sensor->only_shown && sensor->package < 0 &&
           (sj_kind_is_accelerator(sensor->kind) || sensor->kind == SJ_KIND_NODE);
}

static bool has_something(struct table table)
{
    for (const struct sj_sensor *sensor = table.first; sensor < table.end; sensor++)
        if (sensor->use == SJ_USE_COUNTED || sensor->use == SJ_USE_SHOWN || is_lost(sensor))
            return true;
    return false;
}

static void say_nothing_counts(FILE *out, struct table table, const struct sj_options *options)
{
    const struct sj_sensor *broken = find(table, SJ_KIND_CPU, SJ_USE_BROKEN, -1);

    fputs("no energy sensor, so no joules are reported: ", out);
    if (broken)
        fprintf(out, "%s: %s", broken->id, broken->note);
    else if (options->sources != (1U << SJ_SOURCES) - 1)
        fputs("none of the Sources in sjoule.conf has one", out);
    else
        fputs("found no powercap zone, MSR device, power PMU or AMD hwmon device "
              "(on a physical x86 machine, try modprobe intel_rapl_msr)",
              out);
}

/* Name the first socket that lacks a kind which some other socket has. */
static bool say_missing(FILE *out, struct table table, const struct sj_topology *topology,
                        enum sj_kind kind)
{
    if (kind != SJ_KIND_CPU && !find(table, kind, SJ_USE_COUNTED, -1))
        return false;
    SJ_FOR_EACH_CPU (cpu, sj_topology_packages(topology)) {
        int package = sj_topology_cpu(topology, cpu)->package;
        if (find(table, kind, SJ_USE_COUNTED, package))
            continue;
        const struct sj_sensor *broken = find(table, kind, SJ_USE_BROKEN, package);
        fprintf(out, "; %s of socket %d is NOT measured: ", sj_kind_name(kind), package);
        if (broken)
            fprintf(out, "%s: %s", broken->id, broken->note);
        else
            fputs("no source has a counter for it", out);
        return true;
    }
    return false;
}

static bool say_lost(FILE *out, struct table table)
{
    int count = 0;

    for (const struct sj_sensor *sensor = table.first; sensor < table.end; sensor++)
        if (is_lost(sensor) && !count++)
            fprintf(out, "; %s is NOT measured: %s: %s",
                    sj_is_accelerator(sensor) ? sensor->device.name : sj_kind_name(sensor->kind),
                    sensor->id, sensor->note);
    if (count > 1)
        fprintf(out, " (and %d more)", count - 1);
    return count > 0;
}

/* `lead` goes before the first entry. False if there is none. */
static bool say_used(FILE *out, struct table table, enum sj_use use, const char *lead)
{
    bool said = false;

    for (enum sj_kind kind = 0; kind < SJ_KINDS; kind++) {
        for (enum sj_source_id source = 0; source < SJ_SOURCES; source++) {
            int count = 0;
            for (const struct sj_sensor *sensor = table.first; sensor < table.end; sensor++)
                count += sensor->kind == kind && sensor->use == use && sensor->source == source &&
                         !is_lost(sensor);
            if (count)
                fprintf(out, "%s %d %s (%s)", said ? "," : lead, count, sj_kind_name(kind),
                        sj_source_name(source));
            said |= count > 0;
        }
    }
    return said;
}

static enum sj_coverage say_coverage(FILE *out, struct table table,
                                     const struct sj_topology *topology)
{
    bool counts = say_used(out, table, SJ_USE_COUNTED, "measuring");

    if (counts)
        say_used(out, table, SJ_USE_WEIGHS, ",");
    else
        fputs("measuring nothing", out);
    say_used(out, table, SJ_USE_SHOWN, "; showing");
    bool missing = say_missing(out, table, topology, SJ_KIND_CPU) ||
                   say_missing(out, table, topology, SJ_KIND_DRAM);
    return say_lost(out, table) || missing || !counts ? SJ_COVERS_PART : SJ_COVERS_ALL;
}

enum sj_coverage sj_summarize(const struct sj_sensor *sensors, size_t count,
                              const struct sj_topology *topology, const struct sj_options *options,
                              char *line, size_t size)
{
    struct table table = {sensors, count ? sensors + count : sensors};
    FILE *out = fmemopen(line, size - 1, "w");
    enum sj_coverage coverage = SJ_COVERS_NOTHING;

    if (!out)
        return SJ_COVERS_PART;
    if (has_something(table))
        coverage = say_coverage(out, table, topology);
    else
        say_nothing_counts(out, table, options);
    fclose(out);
    line[size - 1] = '\0';
    return coverage;
}
