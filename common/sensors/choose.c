/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which sensors count. */
#include "sensors/choose.h"

#include <limits.h>
#include <string.h>

#include "sensors/probe.h"

static void exclude_nested(struct sj_sensor *sensor)
{
    if (sj_is_accelerator(sensor))
        return;
    if (sensor->kind == SJ_KIND_PLATFORM)
        sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, "contains the packages and DRAM");
    else if (sensor->kind == SJ_KIND_GPU || (sensor->kind == SJ_KIND_CORE && sensor->cpu < 0))
        sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, "inside the package");
}

static bool rivals(const struct sj_sensor *a, const struct sj_sensor *b)
{
    return a->kind == b->kind && a->package == b->package && (a->cpu < 0) == (b->cpu < 0);
}

/* A source that lacks a die would count low, and one that lacks a core would weigh unfairly. */
static bool source_is_whole(const struct sj_sensor *table, size_t count,
                            const struct sj_sensor *member, const struct sj_topology *topology)
{
    struct sj_cpuset cores = sj_topology_package_cpus(topology, member->package);
    int working = 0;

    for (const struct sj_sensor *other = table; other < table + count; other++) {
        if (!rivals(other, member) || other->rank != member->rank)
            continue;
        if (other->use == SJ_USE_BROKEN)
            return false;
        working += other->use == SJ_USE_CANDIDATE;
    }
    sj_cpuset_intersect(&cores, sj_topology_cores(topology));
    return member->cpu < 0 || working == sj_cpuset_count(&cores);
}

static void choose_among_rivals(struct sj_sensor *table, size_t count,
                                const struct sj_sensor *first, const struct sj_topology *topology)
{
    const struct sj_sensor *best = NULL;
    int tried = INT_MIN;

    for (const struct sj_sensor *sensor = first; sensor < table + count; sensor++) {
        if (!rivals(sensor, first) || sensor->use != SJ_USE_CANDIDATE || sensor->rank == tried ||
            (best && best->rank <= sensor->rank))
            continue;
        tried = sensor->rank;
        if (source_is_whole(table, count, sensor, topology))
            best = sensor;
    }
    for (struct sj_sensor *sensor = table; sensor < table + count; sensor++) {
        if (!rivals(sensor, first) || sensor->use != SJ_USE_CANDIDATE)
            continue;
        if (best && sensor->rank == best->rank)
            sensor->use = sensor->cpu < 0 ? SJ_USE_COUNTED : SJ_USE_WEIGHS;
        else if (best && sensor->rank > best->rank)
            sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, "the same energy is read from %s",
                              sensor->source == best->source ? best->id
                                                             : sj_source_name(best->source));
        else
            sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, "its source lacks other %s of this socket",
                              sensor->cpu < 0 ? "dies" : "cores");
    }
}

static bool beats(const struct sj_sensor *a, const struct sj_sensor *b)
{
    if (a->failing != b->failing)
        return b->failing;
    return a->rank != b->rank ? a->rank < b->rank : a < b;
}

static void choose_for_device(struct sj_sensor *table, size_t count, struct sj_sensor *first)
{
    struct sj_sensor *best = first;

    for (struct sj_sensor *sensor = first; sensor < table + count; sensor++)
        if (sensor->use == SJ_USE_CANDIDATE && strcmp(sensor->device.key, first->device.key) == 0 &&
            beats(sensor, best))
            best = sensor;
    best->use = best->only_shown ? SJ_USE_SHOWN : SJ_USE_COUNTED;
    for (struct sj_sensor *sensor = first; sensor < table + count; sensor++) {
        if (sensor->use != SJ_USE_CANDIDATE || strcmp(sensor->device.key, first->device.key) != 0)
            continue;
        if (sensor->failing)
            sensor->use = SJ_USE_REDUNDANT;
        else
            sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, "this device is read from %s", best->id);
    }
}

void sj_choose(struct sj_sensor *table, size_t count, const struct sj_topology *topology)
{
    for (size_t i = 0; i < count; i++)
        exclude_nested(&table[i]);
    for (size_t i = 0; i < count; i++)
        if (table[i].use == SJ_USE_CANDIDATE && sj_is_accelerator(&table[i]))
            choose_for_device(table, count, &table[i]);
    for (size_t i = 0; i < count; i++)
        if (table[i].use == SJ_USE_CANDIDATE)
            choose_among_rivals(table, count, &table[i], topology);
}
