/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's figures as programs outside Slurm may see them. */
#ifndef SJOULE_LEDGER_SNAPSHOT_H
#define SJOULE_LEDGER_SNAPSHOT_H

#include "ledger/book.h"

/* Fine-grained energy is a side channel, so these are whole joules, about a second old. The watts
 * of sockets, jobs and the node are whole too. */
struct sj_figure {
    struct sj_maybe joules; /* only ever grows, until the node reboots */
    struct sj_maybe watts;
};

/* A package, die or DRAM, an accelerator, or a node meter. */
struct sj_snapshot_sensor {
    enum sj_kind kind;
    enum sj_source_id source;
    int32_t package; /* -1 for the whole node, and for accelerators */
    int32_t die;
    bool counted; /* false: shown, but inside something else or not trusted */
    bool failing; /* its figures are estimates, or absent */
    bool asleep;
    uint64_t errors; /* readings that were no use */
    struct sj_figure figure;
    struct sj_device device;
    struct sj_health health; /* empty while it is failing or asleep */
};

struct sj_snapshot_job {
    uint32_t id, uid;
    bool suspended;
    uint64_t devices; /* bit N: it pays for the accelerator in sensors[N] */
    struct sj_figure figure;
    struct sj_maybe part_joules[SJ_PARTS];
};

/* Every string ends in a NUL and every count and enum is in range, but a string may hold any other
 * bytes. */
struct sj_snapshot {
    uint64_t as_of_ns;
    char node[128]; /* Slurm's name for it; empty if the figures are not from slurmd's ledger */
    struct sj_figure total;
    struct sj_maybe jobs_joules, system_joules, unallocated_joules; /* absent without a ledger */
    uint32_t nsensors, njobs;
    struct sj_snapshot_sensor sensors[SJ_MAX_CHANNELS]; /* accelerators first */
    struct sj_snapshot_job jobs[SJ_MAX_JOBS];           /* no two have the same id */
};

/* node NULL: the book is a private one, with no jobs. */
void sj_snapshot_take(struct sj_snapshot *snapshot, const struct sj_book *book, const char *node);

#endif
