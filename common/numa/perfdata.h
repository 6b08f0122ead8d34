/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recordings of `perf record`: Arm SPE, samples with a data source, or page faults. */
#ifndef SJOULE_NUMA_PERFDATA_H
#define SJOULE_NUMA_PERFDATA_H

#include "numa/profile.h"

/* True if these first bytes of a file, 8 or more, are a perf.data's of either byte order. */
bool sj_perfdata_is(const void *data, size_t size);

/* The bytes need not be trusted. Damage gives an error, or a profile marked partial.
 *
 * root is NULL unless the user named the recorded machine's tree. It supplies what the file lacks:
 * distances always, and at times nodes or memory blocks. Without it the distances stay unknown,
 * so that more than two nodes give a matrix and no score. Only the processes in `pids` count, if
 * there are any. */
struct sj_perfdata_request {
    const struct sj_root *root;
    const int *pids;
    size_t npids;
};

struct sj_profile *sj_perfdata_parse(const void *data, size_t size,
                                     const struct sj_perfdata_request *request,
                                     struct sj_error *err);

/* The same for a regular file, which is mapped. Messages do not name the path. */
struct sj_profile *sj_perfdata_read(const char *path, const struct sj_perfdata_request *request,
                                    struct sj_error *err);

#endif
