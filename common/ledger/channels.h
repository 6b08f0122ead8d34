/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter's view of the sensors: their energy by channel, and replacing those that fail. */
#ifndef SJOULE_LEDGER_CHANNELS_H
#define SJOULE_LEDGER_CHANNELS_H

#include "ledger/book.h"
#include "sensors/sensors.h"

struct sj_channels;

/* Search for sensors and tie them to the book's channels. All arguments must outlive it. */
struct sj_channels *sj_channels_create(struct sj_book *book, const char *root,
                                       const struct sj_options *options, sj_log_fn log,
                                       struct sj_error *err);
void sj_channels_destroy(struct sj_channels *channels);

/* A new search replaces the sensors, and rewrites the layout in place. */
const struct sj_sensors *sj_channels_sensors(const struct sj_channels *channels);
const struct sj_layout *sj_channels_layout(const struct sj_channels *channels);

/* Read the quick sensors and take the newest readings of the rest. Sets each channel's energy since
 * the last call, and returns the time that it runs to. */
uint64_t sj_channels_read(struct sj_channels *channels, struct sj_energy energy[SJ_MAX_CHANNELS]);

/* What the meter has seen that calls for a search. */
struct sj_hints {
    bool cpus_changed;
    bool gres_arrived;  /* a step that holds a GRES has started or ended */
    bool gres_stranded; /* a step's GRES matches no accelerator */
};

/* Start a search in the background if one is due: soon while something is unmeasured, and otherwise
 * less and less often, for drivers that are loaded late. Clears the hints that it has acted on.
 * True if it started one. */
bool sj_channels_maintain(struct sj_channels *channels, struct sj_hints *hints, uint64_t now_ns);

/* False while a search is still going on after this long. */
bool sj_channels_await_search(struct sj_channels *channels, uint64_t timeout_ns);

/* Change to what a search that has ended found, if that is better. True if it did. */
bool sj_channels_adopt(struct sj_channels *channels);

#endif
