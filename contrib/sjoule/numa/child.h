/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command that sjoule numa runs. */
#ifndef SJOULE_SJOULE_NUMA_CHILD_H
#define SJOULE_SJOULE_NUMA_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int gate;
    bool released;
};

/* Fork a process that waits for child_release(). Call this before any signal is caught. */
int child_fork(struct child *child, char **command, bool output_to_stderr);

/* Let it exec. Fails, with errno, if it could not. */
int child_release(struct child *child);

bool child_has_ended(const struct child *child);

/* Its exit status as a shell gives it. One that was never released ends without running. */
int child_wait(struct child *child);

#endif
