/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ctrl+C, Ctrl+\ and the end of the command, while a target is watched. */
#ifndef SJOULE_SJOULE_NUMA_SIGNALS_H
#define SJOULE_SJOULE_NUMA_SIGNALS_H

#include <sys/types.h>

/* Block them, and return a descriptor that is readable while one is pending. */
int signals_open(void);

enum verdict {
    GO_ON,
    STOP,   /* and report */
    CANCEL, /* without a report */
};

/* Take those that are pending. `child`, unless 0, gets those that the terminal has not sent it. */
enum verdict signals_take(int fd, pid_t child);

#endif
