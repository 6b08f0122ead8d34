/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which processor this is. */
#ifndef SJOULE_MACHINE_CPUINFO_H
#define SJOULE_MACHINE_CPUINFO_H

#include <stdbool.h>

#include "base/root.h"

enum sj_vendor {
    SJ_VENDOR_OTHER,
    SJ_VENDOR_INTEL,
    SJ_VENDOR_AMD, /* Hygon too */
};

struct sj_cpuinfo {
    enum sj_vendor vendor;
    int family, model;
    char name[96];
};

/* The first processor of /proc/cpuinfo. What the file does not say is 0 or empty. */
struct sj_cpuinfo sj_cpuinfo_read(const struct sj_root *root);

#endif
