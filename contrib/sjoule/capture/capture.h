/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An archive of the files that sjoule reads on a machine. */
#ifndef SJOULE_SJOULE_CAPTURE_CAPTURE_H
#define SJOULE_SJOULE_CAPTURE_CAPTURE_H

#include "sensors/sensors.h"

/* Note every path that is looked at below this root from now on. So a capture holds what the
 * readers ask for, and has no list of its own to fall behind them. Once in a process. */
void capture_begin(struct sj_root *root);

/* Write what was noted as a gzipped tar archive; "-" is standard output. `folder` is the root's.
 * Sensors that did not answer are not asked again. Returns an exit status. */
int capture_write(const struct sj_root *root, const char *folder, const struct sj_sensors *sensors,
                  const char *file);

/* Blank out of a file's text whatever might name the machine, its site or its users. */
void scrub(const char *path, char *text);

#endif
