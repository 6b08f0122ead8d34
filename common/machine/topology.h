/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The online CPUs, and the cores, dies and sockets that they belong to. */
#ifndef SJOULE_MACHINE_TOPOLOGY_H
#define SJOULE_MACHINE_TOPOLOGY_H

#include "base/root.h"
#include "machine/cpuset.h"

struct sj_cpu {
    int package; /* the kernel's id: any number, in any order */
    int die;     /* within the package; 0 where the kernel names none */
    int core;    /* the lowest online CPU of its core, since core_id repeats */
};

struct sj_topology;

/* A tree without CPU files gives a topology without CPUs. */
struct sj_topology *sj_topology_read(const struct sj_root *root, struct sj_error *err);
void sj_topology_destroy(struct sj_topology *topology);

const struct sj_cpuset *sj_topology_cpus(const struct sj_topology *topology);

/* NULL unless the CPU is online. */
const struct sj_cpu *sj_topology_cpu(const struct sj_topology *topology, int cpu);

/* The lowest online CPU of each core, of each die and of each package. */
const struct sj_cpuset *sj_topology_cores(const struct sj_topology *topology);
const struct sj_cpuset *sj_topology_dies(const struct sj_topology *topology);
const struct sj_cpuset *sj_topology_packages(const struct sj_topology *topology);

struct sj_cpuset sj_topology_package_cpus(const struct sj_topology *topology, int package);

/* Read a set from the file `list`, or else from the hexadecimal file `mask`, which may be NULL. */
int sj_read_cpuset(const struct sj_root *root, struct sj_cpuset *set, const char *folder,
                   const char *list, const char *mask);

#endif
