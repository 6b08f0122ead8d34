/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf_event_open on a PMU that sysfs describes. */
#include "machine/pmu.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

int sj_pmu_open(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr, int cpu)
{
    int fd = sj_root_open(root, SJ_PMU_FOLDER "/%s/type", pmu);
    struct statfs where;
    uint64_t type;
    int rc = fd < 0 || fstatfs(fd, &where) < 0 ? -1 : sj_pread_u64(fd, &type);

    sj_close(fd);
    if (rc < 0)
        return -1;
    if (where.f_type != SYSFS_MAGIC) {
        errno = EXDEV;
        return -1;
    }
    attr->type = (uint32_t)type;
    attr->size = sizeof(*attr);
    return (int)syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}
