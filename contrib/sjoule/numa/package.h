/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report as a tar, in the format of doc/numa.md. */
#ifndef SJOULE_SJOULE_NUMA_PACKAGE_H
#define SJOULE_SJOULE_NUMA_PACKAGE_H

#include "sjoule/numa/report.h"

/* Returns the bytes, which the caller frees. `json` and `html` are for readers without sjoule. */
void *package_encode(const struct numa_report *report, const char *json, const char *html,
                     size_t *size, struct sj_error *err);

/* Nothing is unpacked to disk, and the bytes need not be trusted. They may be compressed with
 * gzip or zstd. Fails with ENOEXEC if they are no tar at all. Free the report either way. */
int package_read(struct numa_report *report, FILE *in, struct sj_error *err);

#endif
