/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Synthetic Arm SPE recordings with a known answer, which perf reads too. */
#ifndef SJOULE_SUPPORT_RECORDING_H
#define SJOULE_SUPPORT_RECORDING_H

#include <stdbool.h>

#include "support/tree.h"

#define MIDR_NEOVERSE_N1 0x410FD0C0
#define MIDR_GRACE 0x410FD4F0
#define MIDR_AMPERE_ONE 0xC00FAC40
#define MIDR_HIP12 0x480FD060
#define MIDR_KUNPENG_920 0x481FD010
#define RECORDING_PERIOD 4096

enum padding {
    PADDING_TO_64,
    PADDING_NONE,
    PADDING_RANDOM, /* between any two packets */
};

/* Three processes (101, 102 and 103) on four nodes make 34 x repeat accesses to memory, and as
 * many to caches. They score 0.878 together, and 1, 0.974 and 0.614. Process p has the threads
 * p + 1000 x n, and one mapping, "/data". */
struct recording {
    unsigned repeat;
    uint64_t midr;
    enum padding padding;
    bool reordered;   /* other packet order, with a packet that no decoder knows */
    bool switches;    /* context-switch records in place of context packets */
    unsigned threads; /* of each process; 0 means 1 */
    bool scattered;   /* addresses over a terabyte, and no mapping */
    bool described;   /* the file lists the nodes and their memory */
};

/* The perf.data, which the caller frees. */
void *recording_make(struct recording recording, size_t *size);

/* The machine: nodes 0, 2, 4 and 6, each with a CPU and 1 GiB, two on each socket. */
void recording_add_machine(const struct tree *tree);

#endif
