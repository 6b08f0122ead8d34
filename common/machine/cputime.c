/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Busy time from /proc/stat, refined by the scheduler's own count where there is one. */
#include "machine/cputime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "machine/cgroup.h"

/* Ten columns that have counted for decades fit. Only the pages in use are ever touched. */
#define BYTES_PER_CPU 128

enum column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    COLUMNS
};

struct sj_cputime {
    int ticks_fd, scheduler_fd;
    uint64_t tick_ns;
    char text[(SJ_MAX_CPUS + 2) * BYTES_PER_CPU];
};

struct sj_cputime *sj_cputime_create(const struct sj_root *root, struct sj_error *err)
{
    int fd = sj_root_open(root, "/proc/stat");
    /* A captured tree may have none, and then every read fails. */
    struct sj_cputime *cputime = fd < 0 && errno != ENOENT ? NULL : malloc(sizeof(*cputime));

    if (!cputime) {
        sj_errprintf(err, "/proc/stat: %m");
        sj_close(fd);
        return NULL;
    }
    struct sj_cgroup_mounts *mounts = sj_cgroup_mounts_read(root);
    cputime->ticks_fd = fd;
    cputime->scheduler_fd = mounts ? sj_cgroup_open_usage_by_cpu(mounts) : -1;
    cputime->tick_ns = SJ_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    sj_cgroup_mounts_destroy(mounts);
    return cputime;
}

void sj_cputime_destroy(struct sj_cputime *cputime)
{
    if (!cputime)
        return;
    sj_close(cputime->ticks_fd);
    sj_close(cputime->scheduler_fd);
    free(cputime);
}

/* Empty if the read fails. */
static const char *read_text(struct sj_cputime *cputime, int fd)
{
    ssize_t length = fd < 0 ? 0 : pread(fd, cputime->text, sizeof(cputime->text) - 1, 0);

    cputime->text[length > 0 ? length : 0] = '\0';
    return cputime->text;
}

static void read_ticks(struct sj_cputime *cputime, struct sj_cputime_marks *marks,
                       uint64_t *busy_ns)
{
    struct sj_cpuset before = marks->online;

    marks->online = (struct sj_cpuset){0};
    /* The first line is the sum over all CPUs. */
    for (const char *line = read_text(cputime, cputime->ticks_fd); (line = strchr(line, '\n'));) {
        uint64_t ticks[COLUMNS] = {0};
        int cpu;
        if (!(line = sj_after_number(line + 1, "cpu", &cpu)) || cpu >= SJ_MAX_CPUS)
            break;
        for (int i = 0; i < COLUMNS; i++)
            sj_scan_u64(&line, &ticks[i]);
        /* Guest time is inside user time, and stolen time was spent by another machine. */
        uint64_t ns = cputime->tick_ns *
                      (ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ]);
        if (sj_cpuset_has(&before, cpu))
            busy_ns[cpu] = sj_excess(ns, marks->cpus[cpu].ticks_ns);
        marks->cpus[cpu].ticks_ns = ns;
        sj_cpuset_add(&marks->online, cpu);
    }
}

/* Ticks are coarse and miss short wake-ups, which is most of what a quiet node does. The root
 * cgroup's count is exact, but in a container it is not the whole machine. So take the count, and
 * add whatever the ticks show beyond it and beyond their own rounding. */
static void refine(struct sj_cputime *cputime, struct sj_cputime_marks *marks, uint64_t *busy_ns)
{
    const char *cursor = read_text(cputime, cputime->scheduler_fd);
    int cpu = 0;

    for (uint64_t ns; cpu < SJ_MAX_CPUS && sj_scan_u64(&cursor, &ns); cpu++) {
        uint64_t exact_ns = marks->has_scheduler ? sj_excess(ns, marks->cpus[cpu].scheduler_ns) : 0;
        uint64_t lead_ns = marks->cpus[cpu].lead_ns + exact_ns, ticks_ns = busy_ns[cpu];
        busy_ns[cpu] = exact_ns + sj_excess(ticks_ns, lead_ns);
        marks->cpus[cpu].lead_ns = sj_min(sj_excess(lead_ns, ticks_ns), 2 * cputime->tick_ns);
        marks->cpus[cpu].scheduler_ns = ns;
    }
    marks->has_scheduler = cpu > 0;
}

int sj_cputime_read(struct sj_cputime *cputime, struct sj_cputime_marks *marks,
                    uint64_t busy_ns[SJ_MAX_CPUS])
{
    memset(busy_ns, 0, SJ_MAX_CPUS * sizeof(*busy_ns));
    read_ticks(cputime, marks, busy_ns);
    refine(cputime, marks, busy_ns);
    if (!marks->online.used) {
        errno = EIO;
        return -1;
    }
    return 0;
}
