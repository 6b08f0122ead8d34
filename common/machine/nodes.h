/* SPDX-License-Identifier: GPL-2.0-or-later */
/* NUMA nodes: their CPUs, their memory and the distances between them. */
#ifndef SJOULE_MACHINE_NODES_H
#define SJOULE_MACHINE_NODES_H

#include "machine/topology.h"

struct sj_numa_node {
    int id;                /* the kernel's: sparse, and it need not start at 0 */
    int package;           /* of its CPUs; -1 without any */
    struct sj_cpuset cpus; /* online ones only */
    bool has_memory;
};

struct sj_numa_nodes;

/* A kernel without NUMA has no nodes. */
struct sj_numa_nodes *sj_numa_nodes_read(const struct sj_root *root,
                                         const struct sj_topology *topology);
void sj_numa_nodes_destroy(struct sj_numa_nodes *nodes);

/* Nodes are indexed from 0 in the order of their ids. */
size_t sj_numa_nodes_count(const struct sj_numa_nodes *nodes);
const struct sj_numa_node *sj_numa_nodes_at(const struct sj_numa_nodes *nodes, size_t index);

/* NULL if no node has this id. */
const struct sj_numa_node *sj_numa_nodes_find(const struct sj_numa_nodes *nodes, int id);

/* Between two indices; -1 where the kernel gives none. */
int sj_numa_nodes_distance(const struct sj_numa_nodes *nodes, size_t from, size_t to);

#endif
