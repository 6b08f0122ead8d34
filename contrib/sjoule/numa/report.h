/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What sjoule numa shows: a profile for each host. */
#ifndef SJOULE_SJOULE_NUMA_REPORT_H
#define SJOULE_SJOULE_NUMA_REPORT_H

#include <jansson.h>

#include "numa/profile.h"

/* Of all profiles together, in memory. */
#define NUMA_MAX_REPORT_BYTES (UINT64_C(2) << 30)

#define MAX_HOSTS_IN_FULL 8

/* Zeroed is empty. */
struct numa_report {
    char subject[160]; /* such as "job 12"; any bytes */
    size_t count;
    struct sj_profile **profiles;
    uint64_t bytes;
};

/* The report owns the profile, even after a failure. */
int numa_report_add(struct numa_report *report, struct sj_profile *profile, struct sj_error *err);

/* By host. */
void numa_report_sort(struct numa_report *report);

/* Drop every other host. Fails if there is no such host. */
int numa_report_keep(struct numa_report *report, const char *host, struct sj_error *err);
void numa_report_free(struct numa_report *report);

/* How many rows to show. Unset is a few, but all in the JSON of up to MAX_HOSTS_IN_FULL hosts. */
struct numa_top {
    uint32_t processes; /* and areas */
    uint32_t threads;   /* of each process */
};

#define NUMA_TOP_UNSET ((struct numa_top){UINT32_MAX, UINT32_MAX})

static inline struct numa_top numa_top_or_few(struct numa_top top)
{
    return (struct numa_top){top.processes == NUMA_TOP_UNSET.processes ? 10 : top.processes,
                             top.threads == NUMA_TOP_UNSET.threads ? 5 : top.threads};
}

/* `interval` counts from 1; 0 is the summary, which alone explains its columns. */
void numa_print_text(const struct numa_report *report, struct numa_top top, unsigned interval);
void numa_print_html(FILE *out, const struct numa_report *report, struct numa_top top);
json_t *numa_json(const struct numa_report *report, struct numa_top top);

#endif
