/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's generic hardware events, as a group. */
#include "machine/counters.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/pmu.h"

bool sj_counters_exist(const struct sj_root *root)
{
    uint64_t type;

    return sj_root_u64(root, &type, SJ_PMU_FOLDER "/cpu/type") == 0;
}

int sj_counters_open(int fds[SJ_COUNTS], int cpu)
{
    static const uint64_t events[SJ_COUNTS] = {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
                                               PERF_COUNT_HW_CACHE_MISSES};

    for (int i = 0; i < SJ_COUNTS; i++) {
        struct perf_event_attr attr = {
            .type = PERF_TYPE_HARDWARE,
            .size = sizeof(attr),
            .config = events[i],
            .read_format =
                PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        };
        fds[i] = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, i ? fds[0] : -1,
                              PERF_FLAG_FD_CLOEXEC);
        if (fds[i] < 0) {
            while (i--)
                sj_close(fds[i]);
            return -1;
        }
    }
    return 0;
}

void sj_counters_close(const int fds[SJ_COUNTS])
{
    for (int i = SJ_COUNTS; i--;)
        sj_close(fds[i]);
}

int sj_counters_read(const int fds[SJ_COUNTS], struct sj_counted *counted)
{
    ssize_t length = read(fds[0], counted, sizeof(*counted));

    if (length == sizeof(*counted))
        return 0;
    /* The kernel breaks a group up when its CPU goes offline. */
    errno = length < 0 ? errno : ENODEV;
    return -1;
}
