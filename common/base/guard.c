/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one signal that sjoule handles inside Slurm. */
#include "base/guard.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#include "base/units.h"

static struct {
    void *_Atomic map;
    _Atomic size_t size;
} guarded[8];
static struct sigaction before;

static void on_fault(int number, siginfo_t *fault, void *context)
{
    int saved = errno;

    (void)context;
    for (size_t i = 0; fault->si_code == BUS_ADRERR && i < SJ_COUNT(guarded); i++) {
        void *map = guarded[i].map;
        size_t size = guarded[i].size;
        if (map && (uintptr_t)fault->si_addr - (uintptr_t)map < size &&
            mmap(map, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                 0) == map) {
            errno = saved;
            return;
        }
    }
    sigaction(number, &before, NULL);
    raise(number);
}

static void install(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
              &before);
}

void sj_guard(void *map, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, install);
    for (size_t i = 0; i < SJ_COUNT(guarded); i++) {
        if (atomic_compare_exchange_strong(&guarded[i].map, &(void *){NULL}, map)) {
            guarded[i].size = size;
            return;
        }
    }
}

void sj_unguard(void *map)
{
    for (size_t i = 0; i < SJ_COUNT(guarded); i++) {
        if (guarded[i].map == map) {
            guarded[i].size = 0;
            guarded[i].map = NULL;
        }
    }
}
