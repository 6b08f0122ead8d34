/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking at files without opening them, and reading them from a thread that may outlive the
 * sj_root. `top` is a descriptor of the root's folder. Private to this folder. */
#ifndef SJOULE_SENSORS_PATHS_H
#define SJOULE_SENSORS_PATHS_H

#include <stdbool.h>
#include <sys/stat.h>

#include "sensors/probe.h"

#define SJ_PATH_BYTES 256

int sj_path_stat(int top, const char *path, struct stat *status);
bool sj_path_exists(int top, const char *format, ...) SJ_PRINTF(2, 3);

/* As much of the file as fits, opened afresh. */
int sj_path_read(int top, const char *path, char *text, size_t size);

/* True if the kernel has put the device with this folder to sleep. Asking does not wake it. */
bool sj_path_asleep(int top, const char *device);

/* The paths that match a shell pattern, with numbers in numeric order. */
struct sj_names sj_path_glob(const struct sj_probe *probe, const char *format, ...) SJ_PRINTF(2, 3);

/* The name of the folder that a link leads to, such as a PCI address. */
bool sj_path_target(const struct sj_probe *probe, const char *link, char *name, size_t size);

/* The last part of a path. */
const char *sj_path_base(const char *path);

/* Cut off the last part of a path. */
void sj_path_up(char *path);

#endif
