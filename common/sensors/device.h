/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an accelerator is, and how it is doing. No pointers: these lie in shared memory. */
#ifndef SJOULE_SENSORS_DEVICE_H
#define SJOULE_SENSORS_DEVICE_H

#include <stdbool.h>
#include <stdint.h>

#define SJ_MAX_DEVICE_NODES 24
#define SJ_MAX_OWNERS 8

/* A device number as the kernel packs it. 0 is none. */
static inline uint32_t sj_device_number(unsigned major, unsigned minor)
{
    return major << 20 | minor;
}

struct sj_device {
    char name[24]; /* such as npu0, and unique on the node; empty unless this is an accelerator */
    char key[64];  /* the same across driver reloads where that can be known: PCI address, UUID */
    char product[48], board[48];
    /* The device files through which a job can hold it as a GRES. */
    uint32_t nnodes;
    struct sj_device_node {
        uint32_t number;
        uint32_t slices; /* the size of the MIG instance that it opens; 0 for the whole board */
    } nodes[SJ_MAX_DEVICE_NODES];
};

/* A figure that may be absent. Zeroed is absent. */
struct sj_maybe {
    bool known;
    double value;
};

static inline struct sj_maybe sj_known(double value)
{
    return (struct sj_maybe){true, value};
}

/* What a read can tell besides energy. */
struct sj_health {
    struct sj_maybe watts; /* where a counter comes with a gauge */
    struct sj_maybe cap_watts;
    struct sj_maybe celsius[2];
    struct sj_maybe fan_rpm, fan_percent;
    struct sj_maybe product_id;
    uint32_t nowners;
    int32_t owners[SJ_MAX_OWNERS]; /* processes that the driver names as its users */
};

#endif
