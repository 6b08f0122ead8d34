/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What sjoule numa shows: a profile for each host. */
#include "sjoule/numa/report.h"

#include <stdlib.h>
#include <string.h>

/* Roughly. */
static uint64_t bytes_of(const struct sj_profile *profile)
{
    uint64_t nodes = profile->geometry->count;
    uint64_t bytes = sizeof(*profile) + sizeof(*profile->geometry);

    for (enum sj_list list = 0; list < SJ_LISTS; list++)
        bytes += sj_profile_rows(profile, list) * (sizeof(struct sj_area) + 16 * nodes);
    return bytes + nodes * nodes * 2 * sizeof(struct sj_cell);
}

int numa_report_add(struct numa_report *report, struct sj_profile *profile, struct sj_error *err)
{
    struct sj_profile **profiles =
        reallocarray(report->profiles, report->count + 1, sizeof(struct sj_profile *));

    if (!profiles) {
        sj_profile_destroy(profile);
        return sj_errprintf(err, "out of memory");
    }
    report->profiles = profiles;
    profiles[report->count++] = profile;
    report->bytes += bytes_of(profile);
    if (report->bytes > NUMA_MAX_REPORT_BYTES)
        return sj_errprintf(err, "the profiles take more than 2 GiB, which is the limit");
    return 0;
}

static int by_host(const void *a, const void *b)
{
    return strverscmp((*(struct sj_profile *const *)a)->host,
                      (*(struct sj_profile *const *)b)->host);
}

void numa_report_sort(struct numa_report *report)
{
    if (report->count)
        qsort(report->profiles, report->count, sizeof(struct sj_profile *), by_host);
}

int numa_report_keep(struct numa_report *report, const char *host, struct sj_error *err)
{
    size_t kept = 0;

    for (size_t i = 0; i < report->count; i++) {
        if (!strcmp(report->profiles[i]->host, host))
            report->profiles[kept++] = report->profiles[i];
        else
            sj_profile_destroy(report->profiles[i]);
    }
    report->count = kept;
    return kept ? 0 : sj_errprintf(err, "it holds no profile of node %s", host);
}

void numa_report_free(struct numa_report *report)
{
    for (size_t i = 0; i < report->count; i++)
        sj_profile_destroy(report->profiles[i]);
    free(report->profiles);
}
