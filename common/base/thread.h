/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads that are safe inside another program, and bells between processes. */
#ifndef SJOULE_BASE_THREAD_H
#define SJOULE_BASE_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Start a thread with a small stack and signals blocked: the host program owns signals. */
int sj_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg);

/* Join a thread. If it is stuck past the timeout, detach it and return false; the caller must
 * then leave alone all that the thread uses. */
bool sj_thread_join(pthread_t thread, uint64_t timeout_ns);

/* A counter that can be waited on, also through shared memory. It has no owner, so a process
 * that dies while using it blocks nobody. */
typedef _Atomic uint32_t sj_bell;

void sj_bell_ring(sj_bell *bell);

/* Wait until the bell's value is not `seen`, or until the deadline on sj_now_ns(). May return
 * early. */
void sj_bell_wait(sj_bell *bell, uint32_t seen, uint64_t deadline_ns);

#endif
