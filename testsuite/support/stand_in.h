/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of a library that stands in for a vendor's. Tests reach it by dlsym. */
#ifndef SJOULE_SUPPORT_STAND_IN_H
#define SJOULE_SUPPORT_STAND_IN_H

#include <stdatomic.h>
#include <stdbool.h>

#define STAND_IN_DEVICES 2

struct stand_in {
    int starts, start_code;
    atomic_bool search_hangs;
    struct stand_in_device {
        unsigned long long millijoules; /* 0: it has no counter */
        unsigned milliwatts;
        unsigned pid;
        unsigned slices[3]; /* of each MIG instance; 0 is a free place */
        bool lost;
        atomic_bool hangs;
        int reads;
    } devices[STAND_IN_DEVICES];
};

extern struct stand_in stand_in;

#endif
