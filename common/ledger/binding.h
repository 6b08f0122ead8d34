/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which sensor feeds which of the book's channels, and how CPUs fall into sockets. */
#ifndef SJOULE_LEDGER_BINDING_H
#define SJOULE_LEDGER_BINDING_H

#include "ledger/book.h"
#include "sensors/sensors.h"

#define SJ_NO_SENSOR SIZE_MAX

struct sj_binding {
    struct sj_layout layout;
    size_t sensor_of[SJ_MAX_CHANNELS]; /* SJ_NO_SENSOR for a channel whose sensor has gone */
};

/* After a search. Channels carry on where they can, are added for what is new, and are dropped
 * where something else now has their energy. */
void sj_bind(struct sj_binding *binding, struct sj_book *book, const struct sj_sensors *sensors,
             const struct sj_topology *topology);

/* True if these sensors cover every accelerator that is being read well now. */
bool sj_keeps_devices(const struct sj_book *book, const struct sj_sensors *sensors);

#endif
