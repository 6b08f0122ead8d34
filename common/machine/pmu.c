/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf_event_open on a PMU that sysfs describes. */
#include "machine/pmu.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"

bool sj_pmu_has(const struct sj_root *root, const char *pmu, const char *file)
{
    int fd = sj_root_open(root, SJ_PMU_FOLDER "/%s/%s", pmu, file);

    sj_close(fd);
    return fd >= 0;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
    if (strcmp(name, "config") == 0)
        return &attr->config;
    if (strcmp(name, "config1") == 0)
        return &attr->config1;
    return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

/* `ranges` is as "0-7,32-35", and takes the value's lowest bits first. */
static int spread(__u64 *word, const char *ranges, uint64_t value)
{
    __u64 result = *word;

    do {
        uint64_t first = 0;
        bool good = sj_scan_u64(&ranges, &first);
        uint64_t last = first;
        if (good && *ranges == '-') {
            ranges++;
            good = sj_scan_u64(&ranges, &last);
        }
        if (!good || first > last || last > 63) {
            errno = EINVAL;
            return -1;
        }
        for (uint64_t bit = first; bit <= last; bit++, value >>= 1)
            result = (result & ~(1ULL << bit)) | (value & 1) << bit;
    } while (*ranges++ == ',');
    if (value) {
        errno = ERANGE;
        return -1;
    }
    *word = result;
    return 0;
}

int sj_pmu_set(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr,
               const char *term, uint64_t value)
{
    char format[96], *ranges = format;

    if (sj_root_line(root, format, sizeof(format), SJ_PMU_FOLDER "/%s/format/%s", pmu, term) < 0)
        return -1;
    __u64 *word = config_word(attr, strsep(&ranges, ":"));
    if (!word || !ranges) {
        errno = EINVAL;
        return -1;
    }
    return spread(word, ranges, value);
}

int sj_pmu_set_event(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr,
                     const char *event)
{
    char terms[160];

    if (sj_root_line(root, terms, sizeof(terms), SJ_PMU_FOLDER "/%s/events/%s", pmu, event) < 0)
        return -1;
    for (char *rest = terms, *value; (value = strsep(&rest, ","));) {
        const char *term = strsep(&value, "=");
        if (sj_pmu_set(root, pmu, attr, term, value ? strtoull(value, NULL, 0) : 1) < 0)
            return -1;
    }
    return 0;
}

int sj_pmu_identify(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr)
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
    return 0;
}

int sj_event_open(struct perf_event_attr *attr, int pid, int cpu, int leader, unsigned long flags)
{
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);
}

int sj_pmu_open(const struct sj_root *root, const char *pmu, struct perf_event_attr *attr, int cpu)
{
    return sj_pmu_identify(root, pmu, attr) < 0 ? -1 : sj_event_open(attr, -1, cpu, -1, 0);
}

int sj_event_read(int fd, struct sj_event_count *count)
{
    *count = (struct sj_event_count){0};
    return read(fd, count, sizeof(*count)) < (ssize_t)offsetof(struct sj_event_count, lost) ? -1
                                                                                            : 0;
}
