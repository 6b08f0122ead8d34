/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation for a command, which can only end when there is no memory. */
#ifndef SJOULE_SJOULE_REPORT_MEMORY_H
#define SJOULE_SJOULE_REPORT_MEMORY_H

#include <stdlib.h>

#include "sjoule/command.h"

static inline void *or_exit(void *memory)
{
    if (!memory)
        exit(complain("out of memory"));
    return memory;
}

/* Zeroed. */
static inline void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

/* Room for one more in an array that only this has sized. It doubles at each power of two. */
static inline void *grow(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : or_exit(reallocarray(array, count ? 2 * count : 1, size));
}

#endif
