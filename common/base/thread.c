/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads and bells. */
#include "base/thread.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"

/* Slurm can lock a daemon's memory, stacks included, so the default of 8 MB would be real. */
#define STACK_BYTES ((size_t)512 * 1024)

int sj_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg)
{
    pthread_attr_t attributes;
    sigset_t all, before;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    sigdelset(&all, SIGBUS); /* for guard.h: a fault that is blocked kills */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int rc = pthread_create(thread, &attributes, run, arg);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (rc) {
        errno = rc;
        return -1;
    }
    if (name)
        pthread_setname_np(*thread, name);
    return 0;
}

bool sj_thread_join(pthread_t thread, uint64_t timeout_ns)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    struct timespec deadline = sj_timespec((uint64_t)now.tv_nsec + timeout_ns);
    deadline.tv_sec += now.tv_sec;
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    return false;
}

void sj_bell_ring(sj_bell *bell)
{
    atomic_fetch_add(bell, 1);
    syscall(SYS_futex, bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void sj_bell_wait(sj_bell *bell, uint32_t seen, uint64_t deadline_ns)
{
    struct timespec deadline = sj_timespec(deadline_ns);

    syscall(SYS_futex, bell, FUTEX_WAIT_BITSET, seen, &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
}
