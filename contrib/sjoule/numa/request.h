/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of sjoule numa. */
#ifndef SJOULE_SJOULE_NUMA_REQUEST_H
#define SJOULE_SJOULE_NUMA_REQUEST_H

#include <stdint.h>

#include "base/options.h"
#include "sjoule/job/choice.h"
#include "sjoule/numa/report.h"

#define NUMA_MAX_PIDS 1024

enum numa_format {
    NUMA_TEXT,
    NUMA_JSON,
    NUMA_HTML,
};

/* Zero or NULL where an option without a default was not given. */
struct numa_request {
    const char *job_text;
    struct job_id job;
    uint32_t job_id; /* the raw one, once the caller has found it */
    size_t npids;
    int pids[NUMA_MAX_PIDS];
    char **command;
    const char *input, *node;

    const char *root, *conf;
    enum sj_method method;
    uint32_t period;
    uint64_t duration_ns, interval_ns;
    bool asks_to_sample; /* one of the four above was given */

    struct numa_top top;
    enum numa_format format;
    bool package;
    const char *outpath;
};

/* False if there is nothing more to do than to exit with *status. */
bool numa_request_parse(struct numa_request *request, int argc, char **argv, int *status);

#endif
