/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A snapshot as tables, as JSON and as metrics. Processes' names are read below `root`. */
#ifndef SJOULE_SJOULE_RENDER_H
#define SJOULE_SJOULE_RENDER_H

#include <jansson.h>

#include "base/root.h"
#include "ledger/snapshot.h"

void render_tables(FILE *out, const struct sj_snapshot *snapshot, const struct sj_root *root);

/* NULL if out of memory. */
json_t *render_json(const struct sj_snapshot *snapshot, const struct sj_root *root);

/* Prometheus's text format, for free() and with no NUL; NULL if out of memory. `snapshot` is NULL
 * if nothing could be read. Without `jobs`, neither jobs nor processes are named. */
char *render_metrics(const struct sj_snapshot *snapshot, const struct sj_root *root, bool jobs,
                     size_t *size);

#endif
