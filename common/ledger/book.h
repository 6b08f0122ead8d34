/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that the meter knows, so that another can take over at any moment. */
#ifndef SJOULE_LEDGER_BOOK_H
#define SJOULE_LEDGER_BOOK_H

#include "ledger/attribution.h"
#include "ledger/baseline.h"
#include "machine/cputime.h"
#include "sensors/sensor.h"

#define SJ_MAX_CHANNELS 128
/* A job can outlast slurmd by this many days before the daily totals lose one. */
#define SJ_KEPT_DAYS 32
#define SJ_DAY_SECONDS 86400

/* The energy of one die's package or DRAM, of an accelerator, or of a node meter. It outlives the
 * sensor that feeds it. Accelerators are numbered in the order of their channels. */
struct sj_channel {
    char id[sizeof(((struct sj_sensor *)0)->id)];
    struct sj_scale scale;
    struct sj_counter counter;
    uint64_t total_uj, errors, period_ns;
    uint64_t payers; /* of an accelerator: when the oldest job that pays for it began */
    int32_t package, die;
    uint8_t kind, source;
    uint8_t socket; /* for a package or DRAM */
    bool counted;
    struct sj_device device;
    struct sj_health health;
};

static inline bool sj_channel_is_socket(const struct sj_channel *channel)
{
    return channel->kind == SJ_KIND_CPU || channel->kind == SJ_KIND_DRAM;
}

static inline bool sj_channel_is_device(const struct sj_channel *channel)
{
    return sj_kind_is_accelerator(channel->kind);
}

static inline bool sj_channel_is_failing(const struct sj_channel *channel)
{
    return channel->counter.fault && channel->counter.fault != SJ_FAULT_ASLEEP;
}

struct sj_totals {
    uint64_t jobs_uj, system_uj, unallocated_uj, estimated_uj, metered_ns;
};

struct sj_day {
    int64_t number; /* since 1970, in UTC */
    struct sj_totals totals;
    uint64_t used_ns; /* when it was last added to */
};

/* The part of the book that slurmd keeps on disk. */
struct sj_lasting {
    uint32_t nsockets;
    int32_t package_of[SJ_MAX_SOCKETS]; /* a socket keeps its index when its CPUs go offline */
    struct sj_baseline baselines[SJ_MAX_SOCKETS][SJ_SOCKET_PARTS];
    struct sj_day days[SJ_KEPT_DAYS];
};

/* Holds no pointer, so it can lie in shared memory. Zeroed is new. */
struct sj_book {
    uint64_t settled_ns;
    uint64_t divided_ns; /* when everyone was last paid */
    uint32_t node_answered;
    struct sj_rate node_rate;
    struct sj_lasting lasting;
    struct sj_totals dated; /* how much is in the days already */

    struct sj_cputime_marks cputime;
    uint32_t nchannels;
    struct sj_channel channels[SJ_MAX_CHANNELS];

    struct sj_accounts accounts;
};

/* Copy what is in use. Counts that are out of range are copied as they are, and go no further. */
void sj_book_copy(struct sj_book *to, const struct sj_book *from);

/* False if an index is out of range: the file was damaged. */
bool sj_book_is_sound(const struct sj_book *book);

/* The socket's index, added if it is new; -1 when the table is full. */
int sj_lasting_socket(struct sj_lasting *lasting, int package);

/* Put what was charged since the last call under this day. */
void sj_book_date(struct sj_book *book, int64_t day_number);

#endif
