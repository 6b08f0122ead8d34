/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The physics of one simulated socket. It shares no formula with attribution. */
#ifndef SJOULE_ACCURACY_CHIP_H
#define SJOULE_ACCURACY_CHIP_H

#include "bench/accuracy/workload.h"
#include "ledger/attribution.h"

struct chip {
    int cores;
    double idle_watts[SJ_SOCKET_PARTS];
    double wake_watts[SJ_SOCKET_PARTS]; /* the uncore and DRAM leave their sleep for any work */
    double all_core_ghz, one_core_ghz;
    double volts_per_ghz;
    double leak_watts, clock_watts, work_watts; /* of a core at 1 V and 1 GHz */
    double vector_cost, smt_gain;
    double bandwidth_gbs;
    double traffic_watts[SJ_SOCKET_PARTS]; /* at full bandwidth */
};

struct chip chip_draw(struct dice *dice, bool amd);

/* The cores of one job on one socket. */
struct load {
    const struct workload *job;
    const struct phase *phase;
    int cores;

    /* Results, each for one core: */
    double awake; /* share of the time with any thread running */
    double ghz, ipc;
    double core_watts;
    double watts[SJ_SOCKET_PARTS]; /* above idle, with its share of the uncore */
};

void chip_run(const struct chip *chip, struct load *loads, int count);

#endif
