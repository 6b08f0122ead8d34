/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter's view of the sensors: their energy by channel, and replacing those that fail. */
#ifndef SJOULE_LEDGER_CHANNELS_H
#define SJOULE_LEDGER_CHANNELS_H

#include "ledger/book.h"
#include "sensors/sensors.h"

struct sj_channels;

/* Search for sensors and tie them to the book's channels. All arguments must outlive it. */
struct sj_channels *sj_channels_create(struct sj_book *book, const struct sj_root *root,
                                       const struct sj_options *options, sj_log_fn log,
                                       struct sj_error *err);
void sj_channels_destroy(struct sj_channels *channels);

/* A new search replaces the first two, and rewrites the layout in place. */
const struct sj_sensors *sj_channels_sensors(const struct sj_channels *channels);
const struct sj_topology *sj_channels_topology(const struct sj_channels *channels);
const struct sj_layout *sj_channels_layout(const struct sj_channels *channels);

/* Read the quick sensors and take the newest readings of the rest. Sets each channel's energy since
 * the last call, and returns the time that it runs to. */
uint64_t sj_channels_read(struct sj_channels *channels, struct sj_energy energy[SJ_MAX_CHANNELS]);

/* Search again if CPUs came or went, or, less and less often, while something is unmeasured.
 * True if it did. */
bool sj_channels_maintain(struct sj_channels *channels, bool cpus_changed, uint64_t now_ns);

#endif
