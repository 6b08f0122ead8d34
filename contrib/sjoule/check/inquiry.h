/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A question to libslurm in a process of its own: the library exits or waits where it fails. */
#ifndef SJOULE_SJOULE_CHECK_INQUIRY_H
#define SJOULE_SJOULE_CHECK_INQUIRY_H

#include <jansson.h>
#include <sys/types.h>

struct inquiry {
    pid_t pid;
    int answer, log;
};

/* `ask` runs with libslurm open, and returns an object. */
struct inquiry inquiry_start(json_t *(*ask)(void));

/* That object, or else one whose "failure" says why there is none. */
json_t *inquiry_finish(struct inquiry inquiry);

json_t *inquiry_failure(const char *reason);

#endif
