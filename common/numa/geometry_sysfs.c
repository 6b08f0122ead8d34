/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A geometry from sysfs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "machine/nodes.h"
#include "numa/geometry.h"

#define SYSTEM "/sys/devices/system"

static void read_meminfo(struct sj_geometry_node *node, FILE *file)
{
    char line[128];

    for (int i = 0; i < 2 && fgets(line, sizeof(line), file); i++) {
        const char *value = strchr(line, ':');
        uint64_t kib;
        if (!value++ || !sj_scan_u64(&value, &kib))
            continue;
        if (strstr(line, "MemTotal:"))
            node->total_bytes = kib * 1024;
        else if (strstr(line, "MemFree:"))
            node->free_bytes = kib * 1024;
    }
}

void sj_geometry_refresh(struct sj_geometry *geometry, const struct sj_root *root)
{
    for (size_t i = 0; i < geometry->count; i++) {
        char path[80];
        snprintf(path, sizeof(path), SYSTEM "/node/node%d/meminfo", geometry->nodes[i].id);
        FILE *file = sj_root_fopen(root, path);
        if (!file && geometry->count == 1)
            file = sj_root_fopen(root, "/proc/meminfo");
        if (!file)
            continue;
        read_meminfo(&geometry->nodes[i], file);
        fclose(file);
    }
}

/* Memory fills the outermost cache, whose lines may be longer than the first level's. */
static void read_line_size(struct sj_geometry *geometry, const struct sj_root *root, int cpu)
{
    for (int index = 4; index >= 0; index--) {
        uint64_t bytes;
        if (sj_root_u64(root, &bytes, SYSTEM "/cpu/cpu%d/cache/index%d/coherency_line_size", cpu,
                        index) == 0 &&
            bytes >= 16 && bytes <= 1024) {
            geometry->line_bytes = (uint32_t)bytes;
            return;
        }
    }
}

static int add_nodes(struct sj_geometry *geometry, const struct sj_numa_nodes *nodes,
                     const struct sj_cpuset *cpus, struct sj_error *err)
{
    size_t count = sj_numa_nodes_count(nodes);

    if (!count && sj_cpuset_next(cpus, -1) < 0) {
        errno = ENOENT;
        return sj_errprintf(err, "no CPUs or NUMA nodes in " SYSTEM);
    }
    if (!count) {
        geometry->distances[0][0] = 10;
        return sj_geometry_add_node(geometry, &(struct sj_geometry_node){.cpus = *cpus}, err);
    }
    for (size_t from = 0; from < count; from++) {
        const struct sj_numa_node *found = sj_numa_nodes_at(nodes, from);
        struct sj_geometry_node node = {
            .id = found->id, .socket = found->package, .cpus = found->cpus};
        if (sj_geometry_add_node(geometry, &node, err) < 0)
            return -1;
        for (size_t to = 0; to < count && to < SJ_MAX_NODES; to++) {
            int distance = sj_numa_nodes_distance(nodes, from, to);
            geometry->distances[from][to] = distance < 0 ? 0 : (uint8_t)distance;
        }
    }
    return 0;
}

struct sj_geometry *sj_geometry_read_nodes(const struct sj_root *root, struct sj_error *err)
{
    struct sj_topology *topology = sj_topology_read(root, err);
    if (!topology)
        return NULL;
    struct sj_numa_nodes *nodes = sj_numa_nodes_read(root, topology);
    struct sj_geometry *geometry = sj_geometry_create();
    const struct sj_cpuset *cpus = sj_topology_cpus(topology);

    if ((nodes && geometry ? add_nodes(geometry, nodes, cpus, err) : sj_errprintf(err, "%m")) < 0) {
        sj_geometry_destroy(geometry);
        geometry = NULL;
    } else if (geometry) {
        read_line_size(geometry, root, sj_cpuset_next(cpus, -1));
        sj_geometry_refresh(geometry, root);
    }
    sj_numa_nodes_destroy(nodes);
    sj_topology_destroy(topology);
    return geometry;
}

static int add_blocks(struct sj_geometry *geometry, const struct sj_root *root, int node,
                      uint64_t block_bytes)
{
    struct sj_names blocks =
        sj_root_list(root, "memory[0-9]*", SYSTEM "/node/node%d", geometry->nodes[node].id);
    int result = 0, block;

    for (size_t i = 0; i < blocks.count && result == 0; i++)
        if (sj_is_numbered(blocks.names[i], "memory", &block)) {
            uint64_t start = block_bytes * (uint64_t)block;
            result = sj_geometry_add_range(
                geometry, (struct sj_memory_range){start, start + block_bytes, node});
        }
    sj_names_free(&blocks);
    return result;
}

struct sj_geometry *sj_geometry_read(const struct sj_root *root, struct sj_error *err)
{
    struct sj_geometry *geometry = sj_geometry_read_nodes(root, err);
    char line[32];

    if (!geometry || sj_root_line(root, line, sizeof(line), SYSTEM "/memory/block_size_bytes") < 0)
        return geometry;
    for (size_t node = 0; node < geometry->count; node++)
        if (add_blocks(geometry, root, (int)node, strtoull(line, NULL, 16)) < 0) {
            sj_errprintf(err, "%m");
            sj_geometry_destroy(geometry);
            return NULL;
        }
    sj_geometry_sort_ranges(geometry);
    return geometry;
}
