/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files below a replaceable root: the live machine, or a captured tree. */
#ifndef SJOULE_BASE_ROOT_H
#define SJOULE_BASE_ROOT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct sj_root;

/* path is "/" for the live machine. Paths below it are written as on a live one: "/proc/stat". */
struct sj_root *sj_root_create(const char *path, struct sj_error *err);
void sj_root_destroy(struct sj_root *root);

/* Open for reading, close-on-exec. */
int sj_root_open(const struct sj_root *root, const char *format, ...) SJ_PRINTF(2, 3);
FILE *sj_root_fopen(const struct sj_root *root, const char *path);

/* The file's first line, which ends at a newline or NUL. EOVERFLOW if it does not fit. */
int sj_root_line(const struct sj_root *root, char *line, size_t size, const char *format, ...)
    SJ_PRINTF(4, 5);

/* The file's only number. EINVAL if it holds anything else. */
int sj_root_u64(const struct sj_root *root, uint64_t *value, const char *format, ...)
    SJ_PRINTF(3, 4);

/* The same from an open file, afresh on each call. */
int sj_pread_u64(int fd, uint64_t *value);

struct sj_names {
    size_t count;
    char **names;
};

/* The entries of a folder that match a shell pattern, with numbers in numeric order. A folder that
 * cannot be read has none. */
struct sj_names sj_root_list(const struct sj_root *root, const char *pattern, const char *format,
                             ...) SJ_PRINTF(3, 4);
void sj_names_free(struct sj_names *list);

/* close() that accepts -1 and keeps errno. */
void sj_close(int fd);

#endif
