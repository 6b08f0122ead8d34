/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPUs, cores, dies and sockets from sysfs. */
#include "machine/topology.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/text.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

struct sj_topology {
    struct sj_cpuset online, cores, dies, packages;
    struct sj_cpu cpus[SJ_MAX_CPUS];
};

int sj_read_cpuset(const struct sj_root *root, struct sj_cpuset *set, const char *folder,
                   const char *list, const char *mask)
{
    char line[SJ_CPULIST_BYTES];

    if (sj_root_line(root, line, sizeof(line), "%s/%s", folder, list) == 0)
        return sj_cpuset_parse_list(set, line);
    if (mask && sj_root_line(root, line, sizeof(line), "%s/%s", folder, mask) == 0)
        return sj_cpuset_parse_mask(set, line);
    return -1;
}

static int read_online(const struct sj_root *root, struct sj_cpuset *online)
{
    if (sj_read_cpuset(root, online, CPU_FOLDER, "online", NULL) == 0)
        return 0;
    if (errno != ENOENT)
        return -1;
    struct sj_names folders = sj_root_list(root, "cpu[0-9]*", CPU_FOLDER);
    for (size_t i = 0; i < folders.count; i++) {
        int cpu;
        if (sj_is_numbered(folders.names[i], "cpu", &cpu) && cpu < SJ_MAX_CPUS)
            sj_cpuset_add(online, cpu);
    }
    sj_names_free(&folders);
    return 0;
}

/* An id that is missing, or -1 as firmware leaves it, means that there is only one. */
static int read_id(const struct sj_root *root, const char *folder, const char *name)
{
    uint64_t id;

    return sj_root_u64(root, &id, "%s/%s", folder, name) == 0 && id <= INT_MAX ? (int)id : 0;
}

static void add_if_new(struct sj_topology *topology, struct sj_cpuset *leads, int cpu, bool by_die)
{
    const struct sj_cpu *place = &topology->cpus[cpu];

    SJ_FOR_EACH_CPU (lead, leads)
        if (topology->cpus[lead].package == place->package &&
            (!by_die || topology->cpus[lead].die == place->die))
            return;
    sj_cpuset_add(leads, cpu);
}

/* Place the core whose lowest CPU this is, and add its CPUs to `placed`. */
static void read_core(struct sj_topology *topology, const struct sj_root *root, int cpu,
                      struct sj_cpuset *placed)
{
    struct sj_cpuset siblings;
    char folder[64];

    snprintf(folder, sizeof(folder), CPU_FOLDER "/cpu%d/topology", cpu);
    struct sj_cpu place = {read_id(root, folder, "physical_package_id"),
                           read_id(root, folder, "die_id"), cpu};
    if (sj_read_cpuset(root, &siblings, folder, "thread_siblings_list", "thread_siblings") < 0 &&
        sj_read_cpuset(root, &siblings, folder, "core_cpus_list", "core_cpus") < 0)
        siblings = (struct sj_cpuset){0};
    sj_cpuset_add(&siblings, cpu);
    SJ_FOR_EACH_CPU (sibling, &siblings) {
        if (!sj_cpuset_has(placed, sibling))
            topology->cpus[sibling] = place;
        sj_cpuset_add(placed, sibling);
    }
    sj_cpuset_add(&topology->cores, cpu);
    add_if_new(topology, &topology->dies, cpu, true);
    add_if_new(topology, &topology->packages, cpu, false);
}

struct sj_topology *sj_topology_read(const struct sj_root *root, struct sj_error *err)
{
    struct sj_topology *topology = calloc(1, sizeof(*topology));
    struct sj_cpuset placed = {0};

    if (!topology || read_online(root, &topology->online) < 0) {
        if (errno == ERANGE)
            sj_errprintf(err, "this machine has more than %d CPUs, which is the limit",
                         SJ_MAX_CPUS);
        else
            sj_errprintf(err, CPU_FOLDER "/online: %m");
        free(topology);
        return NULL;
    }
    SJ_FOR_EACH_CPU (cpu, &topology->online)
        if (!sj_cpuset_has(&placed, cpu))
            read_core(topology, root, cpu, &placed);
    return topology;
}

void sj_topology_destroy(struct sj_topology *topology)
{
    free(topology);
}

const struct sj_cpuset *sj_topology_cpus(const struct sj_topology *topology)
{
    return &topology->online;
}

const struct sj_cpu *sj_topology_cpu(const struct sj_topology *topology, int cpu)
{
    return sj_cpuset_has(&topology->online, cpu) ? &topology->cpus[cpu] : NULL;
}

const struct sj_cpuset *sj_topology_cores(const struct sj_topology *topology)
{
    return &topology->cores;
}

const struct sj_cpuset *sj_topology_dies(const struct sj_topology *topology)
{
    return &topology->dies;
}

const struct sj_cpuset *sj_topology_packages(const struct sj_topology *topology)
{
    return &topology->packages;
}

struct sj_cpuset sj_topology_package_cpus(const struct sj_topology *topology, int package)
{
    struct sj_cpuset cpus = {0};

    SJ_FOR_EACH_CPU (cpu, &topology->online)
        if (topology->cpus[cpu].package == package)
            sj_cpuset_add(&cpus, cpu);
    return cpus;
}
