/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Busy time from /proc/stat. */
#include "machine/cputime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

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
    int fd;
    uint64_t tick_ns;
    char text[(SJ_MAX_CPUS + 2) * BYTES_PER_CPU];
};

struct sj_cputime *sj_cputime_create(const struct sj_root *root, struct sj_error *err)
{
    int fd = sj_root_open(root, "/proc/stat");
    struct sj_cputime *cputime = fd < 0 ? NULL : malloc(sizeof(*cputime));

    if (!cputime) {
        sj_errprintf(err, "/proc/stat: %m");
        sj_close(fd);
        return NULL;
    }
    cputime->fd = fd;
    cputime->tick_ns = SJ_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    return cputime;
}

void sj_cputime_destroy(struct sj_cputime *cputime)
{
    if (cputime)
        sj_close(cputime->fd);
    free(cputime);
}

int sj_cputime_read(struct sj_cputime *cputime, struct sj_cpuset *online,
                    uint64_t busy_ns[SJ_MAX_CPUS])
{
    ssize_t length = pread(cputime->fd, cputime->text, sizeof(cputime->text) - 1, 0);

    if (length < 0)
        return -1;
    cputime->text[length] = '\0';
    *online = (struct sj_cpuset){0};
    /* The first line is the sum over all CPUs. */
    for (const char *line = strchr(cputime->text, '\n'); line; line = strchr(line, '\n')) {
        uint64_t ticks[COLUMNS] = {0};
        int cpu;
        if (!(line = sj_after_number(line + 1, "cpu", &cpu)) || cpu >= SJ_MAX_CPUS)
            break;
        for (int i = 0; i < COLUMNS; i++)
            sj_scan_u64(&line, &ticks[i]);
        /* Guest time is inside user time, and stolen time was spent by another machine. */
        busy_ns[cpu] = cputime->tick_ns *
                       (ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ]);
        sj_cpuset_add(online, cpu);
    }
    if (!online->used) {
        errno = EINVAL;
        return -1;
    }
    return 0;
}
