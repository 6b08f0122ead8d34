/* SPDX-License-Identifier: GPL-2.0-or-later */
/* NUMA nodes from sysfs. */
#include "machine/nodes.h"

#include <stdlib.h>

#include "base/text.h"

#define NODE_FOLDER "/sys/devices/system/node"

struct sj_numa_nodes {
    size_t count;
    struct sj_numa_node *nodes;
    uint8_t *distances; /* count x count; 0 is unknown, since a node is 10 from itself */
};

static void read_distances(struct sj_numa_nodes *nodes, const struct sj_root *root, size_t from)
{
    uint8_t *row = &nodes->distances[from * nodes->count];
    char line[4096];
    const char *cursor = line;
    uint64_t distance;

    if (sj_root_line(root, line, sizeof(line), NODE_FOLDER "/node%d/distance",
                     nodes->nodes[from].id) < 0)
        return;
    size_t columns = 0;
    while (sj_scan_u64(&cursor, &distance))
        columns++;
    /* Columns follow the online nodes in order. With any other number they match nothing. */
    cursor = line;
    for (size_t to = 0; columns == nodes->count && sj_scan_u64(&cursor, &distance); to++)
        row[to] = (uint8_t)distance;
}

static void read_node(struct sj_numa_node *node, const struct sj_root *root,
                      const struct sj_topology *topology)
{
    char folder[64];

    snprintf(folder, sizeof(folder), NODE_FOLDER "/node%d", node->id);
    if (sj_read_cpuset(root, &node->cpus, folder, "cpulist", "cpumap") < 0)
        node->cpus = (struct sj_cpuset){0};
    sj_cpuset_intersect(&node->cpus, sj_topology_cpus(topology));
    const struct sj_cpu *first = sj_topology_cpu(topology, sj_cpuset_next(&node->cpus, -1));
    node->package = first ? first->package : -1;
}

struct sj_numa_nodes *sj_numa_nodes_read(const struct sj_root *root,
                                         const struct sj_topology *topology)
{
    struct sj_names folders = sj_root_list(root, "node[0-9]*", NODE_FOLDER);
    struct sj_numa_nodes *nodes = calloc(1, sizeof(*nodes));
    struct sj_cpuset with_memory;
    bool memory_listed = sj_read_cpuset(root, &with_memory, NODE_FOLDER, "has_memory", NULL) == 0;

    if (!nodes || !(nodes->nodes = calloc(folders.count + 1, sizeof(*nodes->nodes))) ||
        !(nodes->distances = calloc(folders.count + 1, folders.count + 1))) {
        sj_numa_nodes_destroy(nodes);
        sj_names_free(&folders);
        return NULL;
    }
    for (size_t i = 0; i < folders.count; i++) {
        struct sj_numa_node *node = &nodes->nodes[nodes->count];
        if (!sj_is_numbered(folders.names[i], "node", &node->id))
            continue;
        read_node(node, root, topology);
        node->has_memory = !memory_listed || sj_cpuset_has(&with_memory, node->id);
        nodes->count++;
    }
    for (size_t i = 0; i < nodes->count; i++)
        read_distances(nodes, root, i);
    sj_names_free(&folders);
    return nodes;
}

void sj_numa_nodes_destroy(struct sj_numa_nodes *nodes)
{
    if (!nodes)
        return;
    free(nodes->nodes);
    free(nodes->distances);
    free(nodes);
}

size_t sj_numa_nodes_count(const struct sj_numa_nodes *nodes)
{
    return nodes->count;
}

const struct sj_numa_node *sj_numa_nodes_at(const struct sj_numa_nodes *nodes, size_t index)
{
    return &nodes->nodes[index];
}

const struct sj_numa_node *sj_numa_nodes_find(const struct sj_numa_nodes *nodes, int id)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->nodes[i].id == id)
            return &nodes->nodes[i];
    return NULL;
}

int sj_numa_nodes_distance(const struct sj_numa_nodes *nodes, size_t from, size_t to)
{
    int distance = nodes->distances[from * nodes->count + to];

    return distance ? distance : -1;
}
