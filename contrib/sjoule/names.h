/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the things in a snapshot are called, the same in every format. */
#ifndef SJOULE_SJOULE_NAMES_H
#define SJOULE_SJOULE_NAMES_H

#include "base/root.h"
#include "ledger/snapshot.h"

enum group {
    GROUP_DEVICE, /* an NPU or GPU */
    GROUP_SOCKET, /* a package, a die or DRAM */
    GROUP_METER,  /* a meter of more than that */
    GROUPS
};

/* Empty where there is none. May hold any bytes. */
struct name {
    char text[64];
};

enum group group_of(const struct sj_snapshot_sensor *sensor);

/* Such as npu0, cpu1, cpu1.2 for a further die, or node. Each is printable ASCII, and no two are
 * the same: a repeat ends in #2, #3 and so on. */
void name_sensors(const struct sj_snapshot *snapshot, struct name names[SJ_MAX_CHANNELS]);

struct name process_name(const struct sj_root *root, int32_t pid);

/* May wait for a directory service. */
struct name user_name(uint32_t uid);

static inline const char *job_state(const struct sj_snapshot_job *job)
{
    return job->suspended ? "suspended" : "running";
}

static inline bool job_pays_for(const struct sj_snapshot_job *job, uint32_t sensor)
{
    return sensor < 64 && job->devices >> sensor & 1;
}

#endif
