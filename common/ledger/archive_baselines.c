/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The baselines file. Every later version must read what this one writes. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/conffile.h"
#include "base/file.h"
#include "base/text.h"
#include "ledger/archive.h"

#define FORMAT "1"
#define ALL_SOCKETS "all sockets"
#define MAX_WATTS 10000

struct loader {
    const char *machine;
    struct sj_lasting *lasting;
    bool same_format, same_machine;
};

static int parse_periods(struct sj_periods *periods, const char *text, struct sj_error *err)
{
    const double limits[] = {MAX_WATTS, SJ_MAX_CPUS, 1e6};
    double values[SJ_COUNT(limits)];

    for (size_t i = 0; i < SJ_COUNT(limits); i++) {
        char *end;
        values[i] = strtod(text, &end);
        if (end == text || !(values[i] >= 0 && values[i] <= limits[i]))
            return sj_errprintf(err, "expected watts, busy CPUs and seconds");
        text = end;
    }
    *periods = (struct sj_periods){values[0] * values[2], values[1] * values[2], values[2]};
    return 0;
}

static struct sj_baseline *find_baseline(struct sj_lasting *lasting, const char *section)
{
    int package = -1, socket;
    const char *name = strncmp(section, ALL_SOCKETS, strlen(ALL_SOCKETS)) == 0
                           ? section + strlen(ALL_SOCKETS)
                           : sj_after_number(section, "socket ", &package);

    for (int part = 0; name && *name && part < SJ_SOCKET_PARTS; part++)
        if (strcmp(name + 1, sj_part_name(part)) == 0 &&
            (socket = sj_lasting_socket(lasting, package)) >= 0)
            return &lasting->baselines[socket][part];
    return NULL;
}

static int take(void *arg, const char *section, const char *key, const char *value,
                struct sj_error *err)
{
    struct loader *loader = arg;

    loader->same_format |= strcmp(key, "Format") == 0 && strcmp(value, FORMAT) == 0;
    loader->same_machine |= strcmp(key, "Machine") == 0 && strcmp(value, loader->machine) == 0;
    if (!*section || !loader->same_format || !loader->same_machine)
        return 0;
    struct sj_baseline *baseline = find_baseline(loader->lasting, section);
    if (!baseline || (strcmp(key, "Quiet") != 0 && strcmp(key, "Loaded") != 0))
        return sj_errprintf(err, "not part of a baseline");
    int rc = parse_periods(*key == 'Q' ? &baseline->quiet : &baseline->loaded, value, err);
    baseline->learned = baseline->quiet.joules > 0;
    return rc;
}

void sj_baselines_load(const char *folder, const char *machine, struct sj_lasting *lasting,
                       sj_log_fn log)
{
    struct loader loader = {.machine = machine, .lasting = lasting};
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/baselines", folder);
    sj_conffile_read(path, take, &loader, log);
}

static void print_periods(FILE *out, const char *key, const struct sj_periods *periods)
{
    if (periods->seconds > 0)
        fprintf(out, "%s=%.3f %.4f %.6f\n", key, periods->joules / periods->seconds,
                periods->busy_seconds / periods->seconds, periods->seconds);
}

int sj_baselines_save(const char *folder, const char *machine, const struct sj_lasting *lasting,
                      struct sj_error *err)
{
    char path[PATH_MAX], *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    bool any = false;

    if (!out)
        return sj_errprintf(err, "%m");
    fprintf(out,
            "# Idle power that sjoule learned: mean watts, mean busy CPUs, seconds.\n"
            "Format=" FORMAT "\nMachine=%s\n",
            machine);
    for (uint32_t socket = 0; socket < lasting->nsockets && socket < SJ_MAX_SOCKETS; socket++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++) {
            const struct sj_baseline *baseline = &lasting->baselines[socket][part];
            if (!baseline->learned)
                continue;
            any = true;
            if (lasting->package_of[socket] < 0)
                fprintf(out, "\n[" ALL_SOCKETS " %s]\n", sj_part_name(part));
            else
                fprintf(out, "\n[socket %d %s]\n", lasting->package_of[socket], sj_part_name(part));
            print_periods(out, "Quiet", &baseline->quiet);
            print_periods(out, "Loaded", &baseline->loaded);
        }
    }
    snprintf(path, sizeof(path), "%s/baselines", folder);
    int rc = fclose(out) == 0 ? 0 : sj_errprintf(err, "%s: %m", path);
    if (rc == 0 && any && (rc = sj_make_folders(folder, err)) == 0)
        rc = sj_replace_file(path, text, size, 0644, err);
    free(text);
    return rc;
}
