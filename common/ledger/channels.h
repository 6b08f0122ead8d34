/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter's view of the sensors: their energy by socket, and replacing those that fail. */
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

/* Read the sensors, add up the energy since the last call by socket and part, and return the time
 * that it runs to. */
uint64_t sj_channels_read(struct sj_channels *channels,
                          struct sj_energy energy[SJ_MAX_SOCKETS][SJ_PARTS]);

/* Search again if CPUs came or went, or, less and less often, while something is unmeasured.
 * True if it did. */
bool sj_channels_maintain(struct sj_channels *channels, bool cpus_changed, uint64_t now_ns);

#endif
