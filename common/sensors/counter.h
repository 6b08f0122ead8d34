/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From raw readings to energy: wraps, resets and failed reads told apart. No I/O. */
#ifndef SJOULE_SENSORS_COUNTER_H
#define SJOULE_SENSORS_COUNTER_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/units.h"
#include "sensors/device.h"

/* A sensor that has been silent this long is no longer bridged: its energy is absent. */
#define SJ_MAX_GAP_NS (3600 * SJ_SECOND)

/* What a sensor's raw numbers mean. */
struct sj_scale {
    bool gauge;         /* power, not cumulative energy */
    double micro;       /* microjoules in one count; microwatts for a gauge */
    uint64_t wrap;      /* counts after which it starts again from 0; 0 if unknown */
    uint64_t wide_wrap; /* the same for a driver that may also accumulate past `wrap` */
    double max_watts;   /* more is a fault of the sensor */
    bool zero_is_real;  /* for a gauge that is coarse enough to read 0 when idle */
};

struct sj_reading {
    uint64_t raw;
    uint64_t at_ns; /* 0 before the first read returns */
    int error;      /* errno of a failed read */
    struct sj_health health;
};

/* The error of a read that was not made, because it would have woken the device. */
#define SJ_EASLEEP EHOSTDOWN

enum sj_fault {
    SJ_FAULT_NONE,
    SJ_FAULT_FAILED, /* the read gave an error */
    SJ_FAULT_SILENT, /* the read has not returned */
    SJ_FAULT_ZERO,
    SJ_FAULT_FROZEN, /* a counter that has stopped */
    SJ_FAULT_RESET,  /* it fell, and no wrap explains that */
    SJ_FAULT_JUMP,   /* more power than the part can draw */
    SJ_FAULT_ASLEEP, /* no fault of its own, and not bridged: it draws next to nothing */
};

/* One sensor's history. Holds no pointer, so it can lie in shared memory. Zeroed is new. */
struct sj_counter {
    uint64_t raw, raw_ns;      /* the last good value and when it appeared; raw_ns 0 if none */
    uint64_t seen_ns;          /* time of the last reading looked at */
    uint64_t covered_ns;       /* energy is handed out up to here */
    uint64_t advance_uj;       /* handed out ahead of the sensor; its next step repays this */
    uint64_t span_uj, span_ns; /* measured since `watts` was last worked out */
    uint64_t good_ns;          /* when it last measured something */
    double fraction_uj;
    double watts; /* the last good power; valid once good_ns is set */
    double peak_watts;
    uint8_t fault;
    bool bridging; /* a gap has not been squared with the sensor yet */
};

struct sj_energy {
    bool known; /* false: not measured, which is not 0 */
    bool exact; /* all of it was measured within this very interval */
    uint64_t uj;
    uint64_t estimated_uj; /* how much of uj bridges a gap */
};

/* The energy from the previous call up to now_ns. `reading` is the newest there is, and may be one
 * already seen. A gap is bridged at the last good power, and when the counter comes back with its
 * count intact, what the bridge fell short by is added. */
struct sj_energy sj_counter_advance(struct sj_counter *counter, const struct sj_scale *scale,
                                    const struct sj_reading *reading, uint64_t now_ns);

/* Forget the raw value, because the next comes from another sensor. The power is kept. */
void sj_counter_rebase(struct sj_counter *counter);

/* Counts between two raw values read span_ns apart, allowing for one wrap. */
enum sj_fault sj_counter_step(const struct sj_scale *scale, uint64_t before, uint64_t after,
                              uint64_t span_ns, uint64_t *counts);

/* Completes "the sensor ...". */
const char *sj_fault_text(enum sj_fault fault);

#endif
