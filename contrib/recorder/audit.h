/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking for lines in the log and in its recent rotated copies. */
#ifndef SJOULE_RECORDER_AUDIT_H
#define SJOULE_RECORDER_AUDIT_H

#include <glob.h>
#include <stdbool.h>
#include <time.h>

#include "recorder/written.h"

/* The log if it exists, and the copies that can hold lines written since then. They are the first
 * of `files`, which is for globfree(); their number is returned. */
int audit_files(const char *log, time_t since, glob_t *files);

/* Whether a rotated copy lies beside the log that is new enough for lines with this stamp. */
bool audit_has_copy(const char *log, int64_t stamp);

/* Of keys in order, with this stamp or a later one, keep those that have no line. */
int audit_drop_present(const char *log, int64_t stamp, struct keys *keys, struct sj_error *err);

#endif
