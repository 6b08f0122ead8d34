/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which sensors count. */
#include "sensors/choose.h"

#include <limits.h>
#include <string.h>

#include "sensors/probe.h"

#define SAME_ENERGY "the same energy is read from %s"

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

static const struct sj_sensor *best_rival(const struct sj_sensor *table, size_t count,
                                          const struct sj_sensor *first,
                                          const struct sj_topology *topology)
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
    return best;
}

static void choose_among_rivals(struct sj_sensor *table, size_t count,
                                const struct sj_sensor *first, const struct sj_topology *topology)
{
    const struct sj_sensor *best = best_rival(table, count, first, topology);

    for (struct sj_sensor *sensor = table; sensor < table + count; sensor++) {
        if (!rivals(sensor, first) || sensor->use != SJ_USE_CANDIDATE)
            continue;
        if (best && sensor->rank == best->rank)
            sensor->use = sensor->cpu < 0 ? SJ_USE_COUNTED : SJ_USE_WEIGHS;
        else if (best && sensor->rank > best->rank)
            sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, SAME_ENERGY,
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

/* Cray's accelerators cannot be matched with the drivers', so it is one set or the other. */
static void exclude_cray_gpus(struct sj_sensor *table, size_t count)
{
    const struct sj_sensor *driver = NULL;

    for (const struct sj_sensor *sensor = table; sensor < table + count; sensor++)
        if (sensor->kind == SJ_KIND_GPU && sensor->use == SJ_USE_COUNTED &&
            sensor->source != SJ_SOURCE_CRAY)
            driver = sensor;
    for (struct sj_sensor *sensor = table; driver && sensor < table + count; sensor++) {
        if (sensor->kind != SJ_KIND_GPU || sensor->source != SJ_SOURCE_CRAY)
            continue;
        sensor->use = SJ_USE_CANDIDATE;
        sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, SAME_ENERGY, sj_source_name(driver->source));
    }
}

static void choose_node_meter(struct sj_sensor *table, size_t count)
{
    struct sj_sensor *best = NULL;

    for (struct sj_sensor *sensor = table; sensor < table + count; sensor++)
        if (sensor->kind == SJ_KIND_NODE && sensor->use == SJ_USE_CANDIDATE &&
            !sensor->only_shown && (!best || beats(sensor, best)))
            best = sensor;
    if (best)
        best->use = SJ_USE_COUNTED;
    for (struct sj_sensor *sensor = table; sensor < table + count; sensor++) {
        if (sensor->kind != SJ_KIND_NODE || sensor->use != SJ_USE_CANDIDATE)
            continue;
        if (best)
            sj_sensor_exclude(sensor, SJ_USE_SHOWN, "the node is read from %s", best->id);
        sensor->use = SJ_USE_SHOWN;
    }
}

/* A counter of all sockets together leads, as it comes from the same hardware as the node's meter.
 * Once it is suspect, it gives way to any of a single socket. */
static void settle_all_sockets(struct sj_sensor *table, size_t count, struct sj_sensor *whole)
{
    for (struct sj_sensor *part = table; part < table + count; part++) {
        if (part->kind != whole->kind || part->package < 0 || part->use != SJ_USE_CANDIDATE)
            continue;
        if (whole->rank >= SJ_RANKS)
            sj_sensor_exclude(whole, SJ_USE_REDUNDANT, SAME_ENERGY, sj_source_name(part->source));
        else
            sj_sensor_exclude(part, SJ_USE_REDUNDANT, "inside %s", whole->id);
    }
}

void sj_choose(struct sj_sensor *table, size_t count, const struct sj_topology *topology)
{
    for (size_t i = 0; i < count; i++)
        exclude_nested(&table[i]);
    for (size_t i = 0; i < count; i++)
        if (table[i].use == SJ_USE_CANDIDATE && sj_is_accelerator(&table[i]))
            choose_for_device(table, count, &table[i]);
    exclude_cray_gpus(table, count);
    choose_node_meter(table, count);
    for (size_t i = 0; i < count; i++)
        if (table[i].use == SJ_USE_CANDIDATE && table[i].package < 0)
            settle_all_sockets(table, count, &table[i]);
    for (size_t i = 0; i < count; i++)
        if (table[i].use == SJ_USE_CANDIDATE)
            choose_among_rivals(table, count, &table[i], topology);
}
