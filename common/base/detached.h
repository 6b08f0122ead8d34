/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work that may never end, on a thread that its caller can leave behind. */
#ifndef SJOULE_BASE_DETACHED_H
#define SJOULE_BASE_DETACHED_H

#include "base/thread.h"

/* Lies in the caller's own struct, `arg`, which the second of caller and thread to leave releases.
 * The caller sets the first three. */
struct sj_detached {
    void (*work)(void *arg), (*release)(void *arg);
    void *arg;
    sj_bell ended;
    atomic_bool left;
};

/* On failure `arg` is released. */
int sj_detached_start(struct sj_detached *detached, const char *name);

/* True once the work has ended, and its results are the caller's to take. May return early. */
bool sj_detached_wait(struct sj_detached *detached, uint64_t timeout_ns);

void sj_detached_leave(struct sj_detached *detached);

#endif
