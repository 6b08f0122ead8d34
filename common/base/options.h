/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of sjoule.conf. */
#ifndef SJOULE_BASE_OPTIONS_H
#define SJOULE_BASE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/description.h"
#include "base/error.h"

#define SJ_MAX_DESCRIPTIONS 8

/* The interfaces that sensors are read through, best first. */
enum sj_source_id {
    SJ_SOURCE_POWERCAP,
    SJ_SOURCE_MSR,
    SJ_SOURCE_PERF,
    SJ_SOURCE_AMD_ENERGY,
    SJ_SOURCE_AMD_HSMP,
    SJ_SOURCE_DESCRIBED,
    SJ_SOURCES
};

const char *sj_source_name(enum sj_source_id source);

/* A baseline that the site sets, for each socket. */
struct sj_idle_option {
    bool set;
    double watts;
};

struct sj_options {
    bool charge_idle;
    bool core_weights;
    bool node_meter; /* an ACPI power meter measures this node and no other */
    struct sj_idle_option idle_cpu, idle_dram;
    unsigned sources; /* a bit for each sj_source_id that may be used */
    char state_directory[200];
    size_t ndescriptions;
    struct sj_description descriptions[SJ_MAX_DESCRIPTIONS];
};

/* Set the defaults, then whatever the file at path (which may be NULL) says. Bad lines are logged
 * and skipped. Returns their number. */
int sj_options_load(struct sj_options *options, const char *path, sj_log_fn log);

/* sjoule.conf beside the slurm.conf at this path, or else in Slurm's configuration folder, where a
 * configless node keeps it. slurm_conf may be NULL. */
void sj_options_locate(const char *slurm_conf, char *path, size_t size);

/* Write option number `index` as it would be typed, and return its key; NULL past the last.
 * Each setting of a device follows the options, with the key "Device". */
const char *sj_options_show(const struct sj_options *options, size_t index, char *value,
                            size_t size);

#endif
