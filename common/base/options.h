/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of sjoule.conf. */
#ifndef SJOULE_BASE_OPTIONS_H
#define SJOULE_BASE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/description.h"
#include "base/error.h"

#define SJ_MAX_DESCRIPTIONS 8

/* The interfaces that sensors are read through. */
enum sj_source_id {
    SJ_SOURCE_POWERCAP,
    SJ_SOURCE_MSR,
    SJ_SOURCE_PERF,
    SJ_SOURCE_AMD_ENERGY,
    SJ_SOURCE_AMD_HSMP,
    SJ_SOURCE_DESCRIBED,
    SJ_SOURCE_HWMON,
    SJ_SOURCE_FURIOSA,
    SJ_SOURCE_NVML,
    SJ_SOURCE_DCMI,
    SJ_SOURCE_CRAY,
    SJ_SOURCE_ACPI,
    SJ_SOURCE_GRACE,
    SJ_SOURCE_AMPERE,
    SJ_SOURCES
};

const char *sj_source_name(enum sj_source_id source);

/* A baseline that the site sets, for each socket. */
struct sj_idle_option {
    bool set;
    double watts;
};

/* How memory accesses are sampled. */
enum sj_method {
    SJ_METHOD_AUTO, /* the best of the next three that works */
    SJ_METHOD_SPE,
    SJ_METHOD_PEBS,
    SJ_METHOD_IBS,
    SJ_METHOD_FAULTS, /* first touches, which are no traffic */
    SJ_METHODS
};

const char *sj_method_name(enum sj_method method);

/* From a name in any letter case. */
int sj_method_parse(enum sj_method *method, const char *text, struct sj_error *err);

#define SJ_PATH_OPTION_SIZE 200

enum sj_factor {
    SJ_FACTOR_PUE,
    SJ_FACTOR_CARBON, /* grams of CO2e per kWh */
    SJ_FACTOR_PRICE,  /* per kWh */
    SJ_FACTORS
};

/* Kept as typed: only the command reads these, and it refuses to print a statement from a bad one,
 * where a skipped line would change the figures. Empty if not set. */
struct sj_factor_option {
    char value[SJ_PATH_OPTION_SIZE]; /* a constant, or the path of a table */
    char format[SJ_PATH_OPTION_SIZE];
};

struct sj_options {
    bool charge_idle;
    bool core_weights;
    bool count_events; /* takes counters of the PMU from profilers */
    bool node_meter;   /* an ACPI power meter measures this node and no other */
    struct sj_idle_option idle_cpu, idle_dram;
    unsigned sources; /* a bit for each sj_source_id that may be used */
    char state_directory[SJ_PATH_OPTION_SIZE];
    enum sj_method numa_method;
    uint32_t numa_period;                        /* 0 for the method's own */
    char profile_directory[SJ_PATH_OPTION_SIZE]; /* empty if no profiles are kept */
    char jobcomp_forward[SJ_PATH_OPTION_SIZE];   /* a JobCompType, or empty */
    char jobcomp_log[SJ_PATH_OPTION_SIZE];       /* empty for JobCompLoc */
    bool system_comment;
    struct sj_factor_option factors[SJ_FACTORS];
    char currency[SJ_PATH_OPTION_SIZE];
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
