/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An INI file as admins type it, with every bad line reported by number. */
#ifndef SJOULE_BASE_CONFFILE_H
#define SJOULE_BASE_CONFFILE_H

#include "base/error.h"

/* Takes one `key = value`; section is "" before the first heading. Returns -1 with the reason in
 * err to have the line reported. */
typedef int (*sj_conf_fn)(void *arg, const char *section, const char *key, const char *value,
                          struct sj_error *err);

/* Called after the last line below a heading. Returns -1 to have the heading's line reported. */
typedef int (*sj_conf_end_fn)(void *arg, const char *section, struct sj_error *err);

/* Feed each setting to `take` and log each problem as "path:line: reason". A missing file is an
 * empty one. Returns the number of problems. */
int sj_conffile_read(const char *path, sj_conf_fn take, void *arg, sj_log_fn log);

/* The same for a file whose sections can be wrong as a whole. */
int sj_conffile_read_sections(const char *path, sj_conf_fn take, sj_conf_end_fn end, void *arg,
                              sj_log_fn log);

#endif
