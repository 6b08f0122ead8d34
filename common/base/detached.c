/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread that shares its memory with a caller who may not wait. */
#include "base/detached.h"

#include "base/units.h"

static void *run(void *arg)
{
    struct sj_detached *detached = arg;

    detached->work(detached->arg);
    sj_bell_ring(&detached->ended);
    sj_detached_leave(detached);
    return NULL;
}

int sj_detached_start(struct sj_detached *detached, const char *name)
{
    pthread_t thread;

    if (sj_thread_start(&thread, name, run, detached) < 0) {
        detached->release(detached->arg);
        return -1;
    }
    pthread_detach(thread);
    return 0;
}

bool sj_detached_wait(struct sj_detached *detached, uint64_t timeout_ns)
{
    if (timeout_ns)
        sj_bell_wait(&detached->ended, 0, sj_now_ns() + timeout_ns);
    return detached->ended;
}

void sj_detached_leave(struct sj_detached *detached)
{
    if (atomic_exchange(&detached->left, true))
        detached->release(detached->arg);
}
