/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One thing that can be read, and whether it counts. */
#ifndef SJOULE_SENSORS_SENSOR_H
#define SJOULE_SENSORS_SENSOR_H

#include "base/options.h"
#include "base/root.h"
#include "sensors/counter.h"

enum sj_kind {
    SJ_KIND_CPU, /* a package, or one die of it */
    SJ_KIND_DRAM,
    SJ_KIND_CORE, /* one core, or all of a package's; always inside the package */
    SJ_KIND_GPU,
    SJ_KIND_NPU,
    SJ_KIND_NODE, /* a meter of the whole node: only what it reads above the parts is added */
    SJ_KIND_PLATFORM,
    SJ_KINDS
};

enum sj_use {
    SJ_USE_CANDIDATE, /* only until the choice is made */
    SJ_USE_COUNTED,   /* its energy is part of the node's */
    SJ_USE_WEIGHS,    /* one core: it divides its package's energy and adds none */
    SJ_USE_SHOWN,     /* an accelerator or node meter that is followed, and adds nothing */
    SJ_USE_REDUNDANT, /* inside, or the same as, something else */
    SJ_USE_BROKEN,
};

struct sj_sensor {
    char id[160];   /* the file, or the device and register; stable while the driver is loaded */
    char note[120]; /* why it does not count, or what is special about it */
    enum sj_source_id source;
    enum sj_kind kind;
    enum sj_use use;
    int rank;    /* of several for one socket and kind, the lowest counts */
    int package; /* the kernel's id; -1 for the whole node */
    int die;
    int cpu;         /* the lowest CPU of the core that it measures; else -1 */
    bool slow;       /* a read takes long by nature, so nobody waits for it */
    bool from_zero;  /* it counts from its opening, so its values mean nothing to a later reader */
    bool only_shown; /* it may lie inside another sensor, or reach beyond the node */
    bool failing; /* an accelerator whose first read failed, as the note says; it keeps its use */
    uint64_t period_ns; /* of a node meter: how often it has a new value */
    struct sj_scale scale;
    struct sj_device device;

    /* Sets raw, and what it knows of health, in a zeroed reading. May block. Called on one thread
     * at a time. */
    int (*read)(const struct sj_sensor *sensor, struct sj_reading *reading);
    int fd;
    uint64_t address;
    void *context;                /* from malloc, and freed when fd is closed */
    void (*close)(void *context); /* for what the context holds; may be NULL */
    struct sj_root *root;         /* for a reader that opens its files afresh */
};

static inline bool sj_kind_is_accelerator(enum sj_kind kind)
{
    return kind == SJ_KIND_GPU || kind == SJ_KIND_NPU;
}

static inline bool sj_is_accelerator(const struct sj_sensor *sensor)
{
    return *sensor->device.name;
}

#endif
