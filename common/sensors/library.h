/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A vendor's library, loaded when it is needed. Private to this folder. */
#ifndef SJOULE_SENSORS_LIBRARY_H
#define SJOULE_SENSORS_LIBRARY_H

#include <sys/types.h>

#include "sensors/probe.h"

struct sj_symbol {
    const char *name;
    size_t offset; /* of its pointer in the caller's struct */
    bool optional;
};

struct sj_library {
    const char *files[3];            /* tried in turn, up to a NULL */
    const char *init;                /* int init(void), which returns 0 */
    const struct sj_symbol *symbols; /* up to one without a name */
    pid_t started_in;
};

/* Fill in `calls`, and start the library once in each process. It is never stopped or unloaded: a
 * read may be stuck inside it, and stopping may hang too. For errands only. */
int sj_library_start(const struct sj_probe *probe, struct sj_library *library, void *calls,
                     struct sj_error *err);

/* dlopen(), on the live machine only: a library tells nothing about a captured tree. In a file of
 * its own, so that tests can put a stand-in in its place. */
void *sj_library_open(const struct sj_root *root, const char *file, struct sj_error *err);

#endif
