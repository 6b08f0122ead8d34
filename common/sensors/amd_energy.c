/* SPDX-License-Identifier: GPL-2.0-or-later */
/* AMD Zen through the amd_energy and zenergy hwmon drivers, whose labels can lie. */

#include "base/text.h"
#include "machine/nodes.h"
#include "sensors/hwmon.h"

/* The hardware's 32 bits at 2^-16 J. Some versions pass that wrap on, and some miss one. */
#define WRAP_UJ (65536 * SJ_MICRO)
/* Those that accumulate overflow in their conversion to microjoules. */
#define WIDE_WRAP_UJ (UINT64_C(1) << 48)
#define MIRROR_SLACK_UJ (5 * SJ_MICRO)
#define MAX_SOCKET_CHANNELS 64

struct driver {
    struct sj_probe *probe;
    const struct sj_hwmon *hwmon;
    int files[MAX_SOCKET_CHANNELS]; /* N of the energyN_input that is labelled Esocket<index> */
    int count;
};

static void add(const struct driver *driver, int file, enum sj_kind kind, int package, int core)
{
    struct sj_sensor *sensor = sj_probe_add(driver->probe, SJ_RANK_AMD_ENERGY, kind, package,
                                            "%s/energy%d_input", driver->hwmon->folder, file);

    sensor->cpu = core;
    sensor->scale.wrap = WRAP_UJ;
    sensor->scale.wide_wrap = WIDE_WRAP_UJ;
    sj_probe_exclude_repeat(driver->probe, sensor);
    if (package < 0)
        sj_sensor_exclude(sensor, SJ_USE_REDUNDANT, "is read on a NUMA node without CPUs");
    sj_sensor_attach_file(driver->probe, sensor);
}

/* One counter behind two channels: the second lies between two readings of the first. */
static bool mirrored(const struct driver *driver, int first, int second)
{
    const int order[] = {first, second, first};
    uint64_t uj[3];

    for (size_t i = 0; i < SJ_COUNT(order); i++)
        if (sj_root_u64(driver->probe->root, &uj[i], "%s/energy%d_input", driver->hwmon->folder,
                        driver->files[order[i]]) < 0)
            return false;
    uint64_t from_uj = uj[0] % WRAP_UJ;
    return (uj[1] + WRAP_UJ + MIRROR_SLACK_UJ - from_uj) % WRAP_UJ <=
           (uj[2] + WRAP_UJ - from_uj) % WRAP_UJ + 2 * MIRROR_SLACK_UJ;
}

/* Where the mended driver reads channel `index`: the first CPU of an even share of the cores. */
static int package_by_cpu(const struct driver *driver, int index)
{
    const struct sj_topology *topology = driver->probe->topology;
    const struct sj_cpu *cpu = sj_topology_cpu(
        topology, index * sj_cpuset_count(sj_topology_cores(topology)) / driver->count);

    return cpu ? cpu->package : index;
}

/* Older drivers read channel N on NUMA node N, which with NPS2 or NPS4 is not socket N. They look
 * like the mended one in sysfs, so where the two would differ, the values decide. */
static void add_sockets(const struct driver *driver)
{
    const struct sj_topology *topology = driver->probe->topology;
    struct sj_numa_nodes *nodes = sj_numa_nodes_read(driver->probe->root, topology);
    int packages = sj_cpuset_count(sj_topology_packages(topology));
    int by_node[MAX_SOCKET_CHANNELS], by_cpu[MAX_SOCKET_CHANNELS];

    for (int i = 0; i < driver->count; i++) {
        const struct sj_numa_node *node = nodes ? sj_numa_nodes_find(nodes, i) : NULL;
        bool per_node = packages && driver->count > packages;
        by_cpu[i] = package_by_cpu(driver, i);
        by_node[i] = node ? node->package : per_node ? -1 : by_cpu[i];
        int package = per_node ? by_node[i] : i;
        for (int earlier = 0; !per_node && earlier < i && package == i; earlier++)
            if ((by_node[i] == by_node[earlier] || by_cpu[i] == by_cpu[earlier]) &&
                mirrored(driver, earlier, i))
                package = earlier;
        add(driver, driver->files[i], SJ_KIND_CPU, package, -1);
    }
    sj_numa_nodes_destroy(nodes);
}

static void add_driver(struct sj_probe *probe, const struct sj_hwmon *hwmon, void *unused)
{
    struct sj_names labels = sj_root_list(probe->root, "energy*_label", "%s", hwmon->folder);
    struct driver driver = {.probe = probe, .hwmon = hwmon};

    (void)unused;
    for (size_t i = 0; i < labels.count; i++) {
        const struct sj_cpu *cpu;
        char label[32];
        int file, number;
        if (!sj_after_number(labels.names[i], "energy", &file) ||
            sj_root_line(probe->root, label, sizeof(label), "%s/%s", hwmon->folder,
                         labels.names[i]) < 0)
            continue;
        /* EcoreN is read on logical CPU N. With adjacent siblings that repeats half the cores. */
        if (sj_is_numbered(label, "Ecore", &number) && probe->cores &&
            (cpu = sj_topology_cpu(probe->topology, number)))
            add(&driver, file, SJ_KIND_CORE, cpu->package, cpu->core);
        else if (sj_is_numbered(label, "Esocket", &number) && number == driver.count &&
                 number < MAX_SOCKET_CHANNELS)
            driver.files[driver.count++] = file;
    }
    add_sockets(&driver);
    sj_names_free(&labels);
}

void sj_amd_energy_probe(struct sj_probe *probe)
{
    static const char *const names[] = {"amd_energy", "zenergy", NULL};

    sj_hwmon_each(probe, names, add_driver, NULL);
}
