/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A throw-away folder that stands in for a machine's root. Any failure aborts. */
#ifndef SJOULE_SUPPORT_TREE_H
#define SJOULE_SUPPORT_TREE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct tree {
    char path[128];
};

struct tree tree_create(void);
void tree_remove(const struct tree *tree);

/* The real path of a file in the tree, with its folders made. Valid until the next call. */
const char *tree_file(const struct tree *tree, const char *format, ...) SJ_PRINTF(2, 3);

/* These keep the inode, so a reader that holds the file open sees the change. */
void put(const char *path, const char *format, ...) SJ_PRINTF(2, 3);
void put_number(const char *path, uint64_t value);
void put_at(const char *path, uint64_t offset, uint64_t value);

struct shape {
    const char *vendor;
    int family, model;
    int sockets, dies, cores, threads; /* each within the one before; 0 means 1 */
    int nodes;                         /* NUMA nodes in each socket */
    int adjacent_siblings;             /* number threads 0-1, 2-3 and not n, n + cores */
};

/* Write cpuinfo and the topology. Returns the number of CPUs. */
int tree_add_cpus(const struct tree *tree, struct shape shape);

/* A powercap zone such as "intel-rapl:0:1". range_uj 0 leaves that file out. */
void tree_add_zone(const struct tree *tree, const char *zone, const char *name, uint64_t uj,
                   uint64_t range_uj);

/* Everything that was given to log_keep(), a line each. */
extern char log_text[8192];
void log_keep(enum sj_log_level level, const char *message);
int log_lines(void);

#endif
