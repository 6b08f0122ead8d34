/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Folders and files that sjoule itself owns. */
#ifndef SJOULE_BASE_FILE_H
#define SJOULE_BASE_FILE_H

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

/* Make a folder and its parents. Those that are new get mode 0755, whatever the umask. */
int sj_make_folders(const char *path, struct sj_error *err);

/* Put these bytes at path, so that a crash leaves the old file or the new one, whole. */
int sj_replace_file(const char *path, const void *data, size_t size, mode_t mode,
                    struct sj_error *err);

#endif
