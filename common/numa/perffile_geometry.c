/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine that a perf.data file describes. */

#include "base/units.h"
#include "numa/perffile.h"

#define DAMAGED "the recording's description of the machine is damaged"

static int find_socket(const struct sj_perffile *file, int cpu, int otherwise)
{
    struct sj_bytes sockets = file->features[SJ_FEATURE_CPU_TOPOLOGY];
    uint64_t count = sj_min(sj_take(&sockets, 4), SJ_MAX_CPUS);
    struct sj_cpuset cpus;

    for (int socket = 0; socket < (int)count && !sockets.overrun; socket++)
        if (sj_cpuset_parse_list(&cpus, sj_take_string(&sockets)) == 0 && sj_cpuset_has(&cpus, cpu))
            return socket;
    return (int)count + otherwise;
}

static int add_nodes(struct sj_geometry *geometry, const struct sj_perffile *file,
                     struct sj_error *err)
{
    struct sj_bytes nodes = file->features[SJ_FEATURE_NUMA_TOPOLOGY];

    for (uint64_t left = sj_take(&nodes, 4); left; left--) {
        struct sj_geometry_node node = {.id = (int)(uint32_t)sj_take(&nodes, 4)};
        node.total_bytes = 1024 * sj_take(&nodes, 8);
        node.free_bytes = 1024 * sj_take(&nodes, 8);
        if (sj_cpuset_parse_list(&node.cpus, sj_take_string(&nodes)) < 0 || nodes.overrun)
            return sj_errprintf(err, DAMAGED ", or has more than %d CPUs", SJ_MAX_CPUS);
        node.socket = find_socket(file, sj_cpuset_next(&node.cpus, -1), (int)geometry->count);
        if (sj_geometry_add_node(geometry, &node, err) < 0)
            return -1;
    }
    return 0;
}

static int add_blocks(struct sj_geometry *geometry, int node, struct sj_bytes bitmap,
                      uint64_t block_bytes)
{
    for (uint64_t first = 0; bitmap.left; first += 64)
        for (uint64_t word = sj_take(&bitmap, 8); word; word &= word - 1) {
            uint64_t start = (first + (uint64_t)__builtin_ctzll(word)) * block_bytes;
            struct sj_memory_range range = {start, start + block_bytes, node};
            if (geometry->nranges >= 1U << 20 || sj_geometry_add_range(geometry, range) < 0)
                return -1;
        }
    return 0;
}

static int add_memory(struct sj_geometry *geometry, const struct sj_perffile *file,
                      struct sj_error *err)
{
    struct sj_bytes memory = file->features[SJ_FEATURE_MEM_TOPOLOGY];

    if (sj_take(&memory, 8) != 1)
        return 0;
    uint64_t block_bytes = sj_take(&memory, 8);
    for (uint64_t left = sj_take(&memory, 8); left; left--) {
        int node = sj_geometry_find(geometry, (int)(uint32_t)sj_take(&memory, 8));
        sj_take(&memory, 8);
        struct sj_bytes bitmap = sj_take_bytes(&memory, (sj_take(&memory, 8) + 63) / 64 * 8);
        if (memory.overrun || (node >= 0 && add_blocks(geometry, node, bitmap, block_bytes) < 0))
            return sj_errprintf(err, DAMAGED);
    }
    sj_geometry_sort_ranges(geometry);
    return 0;
}

static void take_line_size(struct sj_geometry *geometry, const struct sj_perffile *file)
{
    struct sj_bytes caches = file->features[SJ_FEATURE_CACHE];
    uint64_t outermost = 0;

    if (sj_take(&caches, 4) != 1)
        return;
    for (uint64_t left = sj_take(&caches, 4); left && !caches.overrun; left--) {
        uint64_t level = sj_take(&caches, 4), bytes = sj_take(&caches, 4);
        sj_take(&caches, 8);
        for (int i = 0; i < 3; i++)
            sj_take_string(&caches);
        if (level > outermost && bytes >= 16 && bytes <= 1024) {
            outermost = level;
            geometry->line_bytes = (uint32_t)bytes;
        }
    }
}

/* CPUs may have gone offline since, but none may have moved. */
static bool same_machine(const struct sj_geometry *a, const struct sj_geometry *b)
{
    for (int cpu = 0; cpu < SJ_MAX_CPUS; cpu++)
        if (a->cpu_nodes[cpu] >= 0 && b->cpu_nodes[cpu] >= 0 &&
            a->cpu_nodes[cpu] != b->cpu_nodes[cpu])
            return false;
    return sj_geometry_same_nodes(a, b);
}

static int complete(struct sj_geometry *geometry, const struct sj_perffile *file,
                    const struct sj_root *root, struct sj_error *err)
{
    struct sj_geometry *known = sj_geometry_read(root, err);

    if (!known)
        return -1;
    if (!geometry->count) {
        *geometry = *known;
        known->ranges = NULL;
    } else if (!same_machine(geometry, known)) {
        sj_geometry_destroy(known);
        return sj_errprintf(err, "the NUMA nodes under --root are not the recorded machine's");
    }
    memcpy(geometry->distances, known->distances, sizeof(known->distances));
    geometry->line_bytes = known->line_bytes;
    for (size_t i = 0; i < geometry->count && !file->features[SJ_FEATURE_CPU_TOPOLOGY].left; i++)
        if (geometry->nodes[i].socket >= 0 && known->nodes[i].socket >= 0)
            geometry->nodes[i].socket = known->nodes[i].socket;
    if (!geometry->nranges) {
        struct sj_memory_range *none = geometry->ranges;
        geometry->ranges = known->ranges;
        geometry->nranges = known->nranges;
        known->ranges = none;
    }
    sj_geometry_destroy(known);
    return 0;
}

static int fill(struct sj_geometry *geometry, const struct sj_perffile *file,
                const struct sj_root *root, struct sj_error *err)
{
    if (add_nodes(geometry, file, err) < 0 || add_memory(geometry, file, err) < 0 ||
        (root && complete(geometry, file, root, err) < 0))
        return -1;
    if (!geometry->count)
        return sj_errprintf(err,
                            "%s does not list its machine's NUMA nodes: name that machine's tree "
                            "with --root (/ if it is this one)",
                            file->damage ? "the recording is truncated, and" : "the recording");
    take_line_size(geometry, file);
    return 0;
}

struct sj_geometry *sj_perffile_geometry(const struct sj_perffile *file, const struct sj_root *root,
                                         struct sj_error *err)
{
    struct sj_geometry *geometry = sj_geometry_create();

    if (!geometry)
        sj_errprintf(err, "%m");
    else if (fill(geometry, file, root, err) == 0)
        return geometry;
    sj_geometry_destroy(geometry);
    return NULL;
}
