/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a profile needs to know of a machine: where CPUs and memory are, and how far apart. */
#ifndef SJOULE_NUMA_GEOMETRY_H
#define SJOULE_NUMA_GEOMETRY_H

#include "base/root.h"
#include "machine/cpuset.h"

#define SJ_MAX_NODES 128

struct sj_geometry_node {
    int id;                           /* the kernel's */
    int socket;                       /* -1 for a node without CPUs */
    struct sj_cpuset cpus;            /* online ones */
    uint64_t total_bytes, free_bytes; /* a total of 0: no memory, or not known */
};

/* Physical addresses. */
struct sj_memory_range {
    uint64_t start, end;
    int node;
};

/* Here and in profiles, "node" is an index into nodes[], which is in the order of ids. */
struct sj_geometry {
    size_t count; /* at least 1 */
    struct sj_geometry_node nodes[SJ_MAX_NODES];
    uint8_t distances[SJ_MAX_NODES][SJ_MAX_NODES]; /* 0 is unknown: perf.data has none */
    int16_t cpu_nodes[SJ_MAX_CPUS];                /* -1 for none */
    uint32_t line_bytes;
    size_t nranges; /* 0 where the kernel lists no memory blocks, and in a profile's copy */
    struct sj_memory_range *ranges;
};

/* A kernel without NUMA gives one node. Fails for a tree with no CPUs or too many nodes. */
struct sj_geometry *sj_geometry_read(const struct sj_root *root, struct sj_error *err);

/* The same without the memory blocks, which are thousands of folder entries on a large machine.
 * Enough for all but sj_geometry_address_node(). */
struct sj_geometry *sj_geometry_read_nodes(const struct sj_root *root, struct sj_error *err);
void sj_geometry_destroy(struct sj_geometry *geometry);

/* Read total_bytes and free_bytes afresh. */
void sj_geometry_refresh(struct sj_geometry *geometry, const struct sj_root *root);

/* These give a node, or -1. A memory block that spans two nodes has none. */
int sj_geometry_find(const struct sj_geometry *geometry, int id);

static inline int sj_geometry_address_node(const struct sj_geometry *geometry, uint64_t physical)
{
    const struct sj_memory_range *range = geometry->ranges;

    if (!geometry->nranges)
        return -1;
    for (size_t left = geometry->nranges; left > 1; left -= left / 2)
        range += range[left / 2].start <= physical ? left / 2 : 0;
    return physical - range->start < range->end - range->start ? range->node : -1;
}

static inline int sj_geometry_cpu_node(const struct sj_geometry *geometry, int cpu)
{
    return cpu >= 0 && cpu < SJ_MAX_CPUS ? geometry->cpu_nodes[cpu] : -1;
}

bool sj_geometry_same_nodes(const struct sj_geometry *a, const struct sj_geometry *b);

/* Where memory is, seen from a CPU. */
enum sj_reach {
    SJ_REACH_LOCAL,
    SJ_REACH_DIE,    /* another node of the same socket */
    SJ_REACH_SOCKET, /* another socket */
    SJ_REACH_OTHER,  /* a node without CPUs */
    SJ_REACHES
};

enum sj_reach sj_geometry_reach(const struct sj_geometry *geometry, int from, int to);

/* Fill count x count costs: (distance - min) / (max - min) among nodes with CPUs, 0 elsewhere.
 * False if there is no such scale: one node with CPUs, or more than two and no distances. */
bool sj_geometry_costs(const struct sj_geometry *geometry, double *costs);

/* To build one from another source: create, add nodes in the order of their ids and ranges in any
 * order, then sort. */
struct sj_geometry *sj_geometry_create(void);
int sj_geometry_add_node(struct sj_geometry *geometry, const struct sj_geometry_node *node,
                         struct sj_error *err);
int sj_geometry_add_range(struct sj_geometry *geometry, struct sj_memory_range range);
void sj_geometry_sort_ranges(struct sj_geometry *geometry);

#endif
