/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Seeded jobs: how big, how long, and what their instructions are like. */
#ifndef SJOULE_ACCURACY_WORKLOAD_H
#define SJOULE_ACCURACY_WORKLOAD_H

#include <stdbool.h>

struct dice {
    unsigned short state[3];
};

double between(struct dice *dice, double low, double high);

/* A factor near 1 with this relative standard deviation. */
double scatter(struct dice *dice, double deviation);

struct phase {
    double seconds;
    double duty;   /* share of the time that its threads run */
    double ipc;    /* of one thread alone on a core, with memory bandwidth to spare */
    double vector; /* share of wide vector work, which no counter in use here sees */
    double bytes;  /* of memory traffic for each instruction */
    double heat;   /* what the data does to switching, which none sees either */
};

#define PHASES 3

struct workload {
    int cores;
    int threads; /* that it runs on each */
    double seconds;
    double limit_ghz; /* as --cpu-freq sets it */
    double memory_gb;
    struct phase phases[PHASES]; /* repeated */
};

struct workload workload_draw(struct dice *dice, int node_cores);

#endif
