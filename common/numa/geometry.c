/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Look-ups in a geometry, and its costs. */
#include "numa/geometry.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct sj_geometry *sj_geometry_create(void)
{
    struct sj_geometry *geometry = calloc(1, sizeof(*geometry));

    if (!geometry)
        return NULL;
    memset(geometry->cpu_nodes, -1, sizeof(geometry->cpu_nodes));
    geometry->line_bytes = 64;
    return geometry;
}

void sj_geometry_destroy(struct sj_geometry *geometry)
{
    if (geometry)
        free(geometry->ranges);
    free(geometry);
}

int sj_geometry_add_node(struct sj_geometry *geometry, const struct sj_geometry_node *node,
                         struct sj_error *err)
{
    size_t index = geometry->count;

    errno = EINVAL;
    if (index == SJ_MAX_NODES)
        return sj_errprintf(err, "more than %d NUMA nodes", SJ_MAX_NODES);
    if (node->id < 0 || (index && node->id <= geometry->nodes[index - 1].id))
        return sj_errprintf(err, "NUMA node %d is out of order", node->id);
    geometry->nodes[index] = *node;
    if (sj_cpuset_next(&node->cpus, -1) < 0)
        geometry->nodes[index].socket = -1;
    else if (node->socket < 0)
        geometry->nodes[index].socket = 0;
    SJ_FOR_EACH_CPU (cpu, &node->cpus)
        geometry->cpu_nodes[cpu] = (int16_t)index;
    geometry->count++;
    return 0;
}

int sj_geometry_add_range(struct sj_geometry *geometry, struct sj_memory_range range)
{
    size_t count = geometry->nranges;
    struct sj_memory_range *ranges = geometry->ranges;

    if (count && ranges[count - 1].node == range.node && ranges[count - 1].end == range.start) {
        ranges[count - 1].end = range.end;
        return 0;
    }
    if (!(count & (count - 1)) && !(ranges = reallocarray(ranges, 2 * count + 1, sizeof(range))))
        return -1;
    ranges[geometry->nranges++] = range;
    geometry->ranges = ranges;
    return 0;
}

static int compare_ranges(const void *a, const void *b)
{
    const struct sj_memory_range *left = a, *right = b;

    return (left->start > right->start) - (left->start < right->start);
}

void sj_geometry_sort_ranges(struct sj_geometry *geometry)
{
    struct sj_memory_range *ranges = geometry->ranges;
    uint64_t claimed = 0;
    size_t kept = 0;

    if (!geometry->nranges)
        return;
    qsort(ranges, geometry->nranges, sizeof(*ranges), compare_ranges);
    /* What two nodes claim goes to neither. */
    for (size_t i = 0; i < geometry->nranges; i++) {
        struct sj_memory_range range = ranges[i];
        if (range.start < claimed)
            range.start = claimed;
        if (range.end > claimed)
            claimed = range.end;
        if (i + 1 < geometry->nranges && ranges[i + 1].start < range.end)
            range.end = ranges[i + 1].start;
        if (range.start < range.end)
            ranges[kept++] = range;
    }
    geometry->nranges = kept;
}

int sj_geometry_find(const struct sj_geometry *geometry, int id)
{
    for (size_t i = 0; i < geometry->count; i++)
        if (geometry->nodes[i].id == id)
            return (int)i;
    return -1;
}

bool sj_geometry_same_nodes(const struct sj_geometry *a, const struct sj_geometry *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (a->nodes[i].id != b->nodes[i].id)
            return false;
    return a->count == b->count;
}

enum sj_reach sj_geometry_reach(const struct sj_geometry *geometry, int from, int to)
{
    if (from == to)
        return SJ_REACH_LOCAL;
    if (geometry->nodes[to].socket < 0)
        return SJ_REACH_OTHER;
    return geometry->nodes[from].socket == geometry->nodes[to].socket ? SJ_REACH_DIE
                                                                      : SJ_REACH_SOCKET;
}

static bool is_scored(const struct sj_geometry *geometry, size_t from, size_t to)
{
    return geometry->nodes[from].socket >= 0 && geometry->nodes[to].socket >= 0;
}

bool sj_geometry_costs(const struct sj_geometry *geometry, double *costs)
{
    size_t count = geometry->count, pairs = 0;
    int least = UINT8_MAX, most = 0;

    for (size_t i = 0; i < count * count; i++) {
        int distance = geometry->distances[i / count][i % count];
        costs[i] = 0;
        if (!is_scored(geometry, i / count, i % count))
            continue;
        pairs++;
        least = distance < least ? distance : least;
        most = distance > most ? distance : most;
    }
    /* Of two nodes, each is the other's farthest, whatever the distance. */
    if (least ? least >= most : pairs != 4)
        return false;
    for (size_t i = 0; i < count * count; i++) {
        size_t from = i / count, to = i % count;
        if (is_scored(geometry, from, to))
            costs[i] = least ? (double)(geometry->distances[from][to] - least) / (most - least)
                             : from != to;
    }
    return true;
}
