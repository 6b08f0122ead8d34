/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daily totals, a file a month. Every later version must read what this one writes. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "ledger/archive.h"

#define HEADER                                                                                     \
    "date,ledger,node_joules,jobs_joules,system_joules,unallocated_joules,estimated_joules,"       \
    "metered_seconds\n"

static void print_row(FILE *out, const char *key, const struct sj_totals *totals)
{
    const uint64_t micro[] = {totals->jobs_uj + totals->system_uj + totals->unallocated_uj,
                              totals->jobs_uj,
                              totals->system_uj,
                              totals->unallocated_uj,
                              totals->estimated_uj,
                              totals->metered_ns / 1000};

    fputs(key, out);
    for (size_t i = 0; i < SJ_COUNT(micro); i++)
        fprintf(out, "%" PRIu64 ".%06" PRIu64 "%c", micro[i] / SJ_MICRO, micro[i] % SJ_MICRO,
                i + 1 < SJ_COUNT(micro) ? ',' : '\n');
}

/* Copy the file with the row replaced or added. Lines that mean nothing here are kept. */
static int merge(FILE *out, const char *path, const char *key, const struct sj_totals *totals)
{
    FILE *in = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    bool replaced = false;
    ssize_t length;

    if (!in && errno != ENOENT)
        return -1;
    while (in && (length = getline(&line, &capacity, in)) > 0) {
        if (strncmp(line, key, strlen(key)) == 0) {
            print_row(out, key, totals);
            replaced = true;
            continue;
        }
        fwrite(line, 1, (size_t)length, out);
        if (line[length - 1] != '\n')
            fputc('\n', out);
    }
    if (ftell(out) == 0)
        fputs(HEADER, out);
    if (!replaced)
        print_row(out, key, totals);
    int rc = in && ferror(in) ? -1 : 0;
    free(line);
    if (in)
        fclose(in);
    return rc;
}

int sj_daily_save(const char *folder, uint64_t ledger_id, const struct sj_day *day,
                  struct sj_error *err)
{
    time_t start = (time_t)((uint64_t)day->number * SJ_DAY_SECONDS);
    char path[PATH_MAX], date[32], key[64], *text = NULL;
    size_t size = 0;
    struct tm utc;

    if (!gmtime_r(&start, &utc) || !strftime(date, sizeof(date), "%F", &utc))
        return sj_errprintf(err, "the clock is out of range");
    snprintf(path, sizeof(path), "%s/daily-%.7s.csv", folder, date);
    snprintf(key, sizeof(key), "%s,L%016" PRIx64 ",", date, ledger_id);
    FILE *out = open_memstream(&text, &size);
    int rc = out ? merge(out, path, key, &day->totals) : -1;
    if ((out && fclose(out) != 0) || rc < 0)
        rc = sj_errprintf(err, "%s: %m", path);
    /* Root only: microjoules a few minutes apart say too much about what ran. */
    if (rc == 0 && (rc = sj_make_folders(folder, err)) == 0)
        rc = sj_replace_file(path, text, size, 0600, err);
    free(text);
    return rc;
}
