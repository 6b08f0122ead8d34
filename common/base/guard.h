/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Outliving a mapped file that is cut short. */
#ifndef SJOULE_BASE_GUARD_H
#define SJOULE_BASE_GUARD_H

#include <stddef.h>

/* Touching a mapping past its file's end raises SIGBUS, which would kill a daemon and its jobs. A
 * guarded mapping turns into private zeroed memory instead. Every other SIGBUS goes where it went
 * before. A process can guard eight mappings at a time; more stay unguarded. */
void sj_guard(void *map, size_t size);

/* Call before munmap(). */
void sj_unguard(void *map);

#endif
