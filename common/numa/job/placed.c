/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The arithmetic of placement, and that of the node and of a process. */
#include "numa/job/placed.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "numa/job/tasks.h"

uint64_t sj_placed_total(const struct sj_placed *placed)
{
    uint64_t total = 0;

    for (size_t node = 0; node < SJ_MAX_NODES; node++)
        total += placed->bytes[node];
    return total;
}

void sj_placed_add(struct sj_placed *sum, const struct sj_placed *part)
{
    sum->local_bytes += part->local_bytes;
    sum->remote_bytes += part->remote_bytes;
    for (size_t node = 0; node < SJ_MAX_NODES; node++)
        sum->bytes[node] += part->bytes[node];
}

void sj_placed_judge(struct sj_placed *task, const struct sj_geometry *geometry)
{
    uint64_t total = sj_placed_total(task);
    double time = 0;

    for (size_t node = 0; node < geometry->count; node++)
        time += task->cpu_time[node];
    if (geometry->count == 1 || !time)
        return;
    for (size_t node = 0; node < geometry->count; node++)
        task->local_bytes += sj_min(task->bytes[node],
                                    (uint64_t)((double)total * task->cpu_time[node] / time + 0.5));
    task->remote_bytes = total - task->local_bytes;
}

void sj_placed_store(const struct sj_placed *placed, struct sj_profile *profile)
{
    profile->has_placement = sj_placed_total(placed) > 0;
    profile->placed_local_bytes = placed->local_bytes;
    profile->placed_remote_bytes = placed->remote_bytes;
    memcpy(profile->node_placed_bytes, placed->bytes, sizeof(placed->bytes));
}

/* The number after `key`, or 0. */
static uint64_t field(const char *line, const char *key)
{
    const char *at = strstr(line, key);
    uint64_t value = 0;

    if (at) {
        at += strlen(key);
        sj_scan_u64(&at, &value);
    }
    return value;
}

/* A kernel without NUMA has only the machine's file. */
static int read_meminfo(const struct sj_root *root, int id, bool alone, uint64_t *bytes)
{
    char line[256];

    snprintf(line, sizeof(line), "/sys/devices/system/node/node%d/meminfo", id);
    FILE *file = sj_root_fopen(root, line);
    if (!file && !(alone && (file = sj_root_fopen(root, "/proc/meminfo"))))
        return -1;
    while (fgets(line, sizeof(line), file))
        *bytes += 1024 * (field(line, "AnonPages:") + field(line, "Shmem:"));
    fclose(file);
    return 0;
}

int sj_placed_of_node(struct sj_placed *placed, const struct sj_root *root,
                      const struct sj_geometry *geometry, struct sj_error *err)
{
    *placed = (struct sj_placed){0};
    for (size_t node = 0; node < geometry->count; node++) {
        int id = geometry->nodes[node].id;
        if (read_meminfo(root, id, geometry->count == 1, &placed->bytes[node]) < 0)
            return sj_errprintf(err, "cannot read the meminfo of NUMA node %d: %m", id);
    }
    return 0;
}

static bool is_shared_memory(const char *line)
{
    static const char *const files[] = {" file=/dev/shm/", " file=/SYSV",
                                        " file=/memfd:", " file=/dev/zero", " huge "};

    for (size_t i = 0; i < SJ_COUNT(files); i++)
        if (strstr(line, files[i]))
            return true;
    return false;
}

/* A private mapping of a file does not say on which nodes its anonymous pages are. */
static void add_mapping(struct sj_placed *placed, const struct sj_geometry *geometry,
                        const char *line)
{
    uint64_t anonymous = field(line, " anon="), page = 1024 * field(line, " kernelpagesize_kB=");
    bool whole = is_shared_memory(line);
    struct sj_placed pages = {0};

    sj_add_node_counts(pages.bytes, geometry, line, 1);
    uint64_t total = sj_placed_total(&pages);
    for (size_t node = 0; total && node < geometry->count; node++) {
        double share = whole ? 1 : (double)anonymous / (double)total;
        placed->bytes[node] += (uint64_t)(share * (double)(pages.bytes[node] * page));
    }
}

int sj_placed_of_process(struct sj_placed *placed, const struct sj_root *root,
                         const struct sj_geometry *geometry, int pid, struct sj_error *err)
{
    char path[64], *line = NULL;
    size_t size = 0;
    int tid;

    *placed = (struct sj_placed){0};
    snprintf(path, sizeof(path), "/proc/%d/numa_maps", pid);
    FILE *file = sj_root_fopen(root, path);
    if (!file)
        return sj_errprintf(err, "cannot read %s: %m", path);
    while (getline(&line, &size, file) > 0)
        add_mapping(placed, geometry, line);
    free(line);
    fclose(file);

    struct sj_names threads = sj_root_list(root, "[0-9]*", "/proc/%d/task", pid);
    for (size_t i = 0; i < threads.count; i++)
        if (sj_is_numbered(threads.names[i], "", &tid))
            sj_add_thread_time(placed->cpu_time, root, geometry, tid);
    sj_names_free(&threads);
    sj_placed_judge(placed, geometry);
    return 0;
}
