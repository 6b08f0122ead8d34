/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A search that calls a vendor's library or firmware, and may never return. Private to this
 * folder. */
#ifndef SJOULE_SENSORS_ERRAND_H
#define SJOULE_SENSORS_ERRAND_H

#include "sensors/probe.h"

/* Run `search` on another thread, with a probe of its own that has no options or topology, and take
 * over its sensors. If it takes too long, or this source's last errand is still out, add one broken
 * sensor of this kind and id instead. So a source has one errand at a time in a process. */
void sj_probe_errand(struct sj_probe *probe, void (*search)(struct sj_probe *), enum sj_kind kind,
                     const char *id);

#endif
