/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files below a replaceable root: the live machine, or a captured tree. */
#ifndef SJOULE_BASE_ROOT_H
#define SJOULE_BASE_ROOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"

struct sj_root;

/* path is "/" for the live machine. Paths below it are written as on a live one: "/proc/stat". */
struct sj_root *sj_root_create(const char *path, struct sj_error *err);
void sj_root_destroy(struct sj_root *root);

/* The same root, for a holder that may outlive the caller. Each holder destroys it once. */
struct sj_root *sj_root_share(const struct sj_root *root);

bool sj_root_is_live(const struct sj_root *root);

/* Have each path told that is opened, or only found to exist, on whichever thread does so. Set it
 * before the root is shared. */
typedef void (*sj_root_trace_fn)(const char *path, bool opened);
void sj_root_trace(struct sj_root *root, sj_root_trace_fn trace);

/* These open nothing, so they wake no device. */
int sj_root_stat(const struct sj_root *root, const char *path, struct stat *status);
bool sj_root_exists(const struct sj_root *root, const char *format, ...) SJ_PRINTF(2, 3);

/* The name of the folder that a link leads to, such as a PCI address. */
bool sj_root_target(const struct sj_root *root, const char *link, char *name, size_t size);

/* Open for reading, close-on-exec. */
int sj_root_open(const struct sj_root *root, const char *format, ...) SJ_PRINTF(2, 3);
FILE *sj_root_fopen(const struct sj_root *root, const char *path);

/* As much of the file as one read gives and fits; empty on failure. */
int sj_root_text(const struct sj_root *root, const char *path, char *text, size_t size);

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

/* The same for whole paths, with a pattern in any of their parts. */
struct sj_names sj_root_glob(const struct sj_root *root, const char *format, ...) SJ_PRINTF(2, 3);
bool sj_root_matches(const struct sj_root *root, const char *pattern);

void sj_names_free(struct sj_names *list);

/* close() that accepts -1 and keeps errno. */
void sj_close(int fd);

#endif
