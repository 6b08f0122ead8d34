/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of a report, for the terminal and for a page. */
#ifndef SJOULE_SJOULE_NUMA_TABLES_H
#define SJOULE_SJOULE_NUMA_TABLES_H

#include "sjoule/command.h"
#include "sjoule/numa/figures.h"

struct libscols_table *hosts_table(const struct numa_report *report);
struct libscols_table *matrix_table(const struct sj_profile *profile);
struct libscols_table *nodes_table(const struct sj_profile *profile);
struct libscols_table *processes_table(const struct sj_profile *profile, struct numa_top top);
struct libscols_table *areas_table(const struct sj_profile *profile, struct numa_top top);

/* Past this many nodes, a cell of the matrix takes three lines. */
#define WIDE_MATRIX_NODES 4

#endif
