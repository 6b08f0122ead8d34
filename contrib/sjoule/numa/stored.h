/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports from files: a recording, a package, or the profiles that are kept of a job. */
#ifndef SJOULE_SJOULE_NUMA_STORED_H
#define SJOULE_SJOULE_NUMA_STORED_H

#include "sjoule/numa/request.h"

/* A stored profile from an open file. */
struct sj_profile *numa_profile_read(int fd, struct sj_error *err);

int read_input(struct numa_report *report, const struct numa_request *request,
               const struct sj_root *root, struct sj_error *err);

/* The job's latest run. The report stays empty if nothing is kept. */
int read_job(struct numa_report *report, const struct numa_request *request,
             const struct sj_root *root, const char *directory, struct sj_error *err);

#endif
