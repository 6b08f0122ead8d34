/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How Slurm is set up here, and what is wrong with that. */
#ifndef SJOULE_SJOULE_CHECK_SITE_H
#define SJOULE_SJOULE_CHECK_SITE_H

#include <stdbool.h>

#include "sjoule/check/findings.h"

/* Each part is an object, which holds only "failure" if it could not be had. */
struct site {
    /* This host's slurm.conf: values by key, and "" for none. Also "plugins", "leftovers" and
     * "billing", as in site_files.h. */
    json_t *file;
    /* The controller's values, and its "release". Also "billing", the partitions that weigh energy,
     * and "silent", the nodes that report none, which are null if they cannot be seen; and
     * "is_node". */
    json_t *running;
    /* "PurgeStepAfter", "PurgeJobAfter", and "limits": what has one on energy, or null if they
     * cannot be seen. */
    json_t *database;
};

/* With `offline`, no daemon is asked. Forks, so call it before any thread is started. */
struct site site_gather(bool offline);
void site_free(struct site *site);

/* No I/O. */
void site_judge(const struct site *site, struct findings *findings);

/* Why this part could not be had; else NULL. */
static inline const char *site_failure(const json_t *part)
{
    return json_string_value(json_object_get(part, "failure"));
}

#endif
