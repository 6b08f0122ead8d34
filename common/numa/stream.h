/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's perf records and AUX chunks, from rings or a file, turned into a profile. */
#ifndef SJOULE_NUMA_STREAM_H
#define SJOULE_NUMA_STREAM_H

#include <linux/perf_event.h>

#include "numa/profile.h"

/* Counter ticks to ns, from the mapped page or a TIME_CONV record. A mult of 0 keeps the ticks. */
struct sj_clock {
    uint64_t zero, cycles, mask; /* mask is 0 unless cap_user_time_short */
    uint32_t mult;
    uint16_t shift;
};

/* What wrote a record. It is read on each call, so its owner may change it between calls. */
struct sj_event {
    struct perf_event_attr attr;
    enum sj_method method; /* SJ_METHOD_AUTO: its samples are ignored */
    uint64_t period;       /* in effect; PERF_SAMPLE_PERIOD overrides it */
    double unit_bytes;     /* a sample weighs period x this: a line or a page, x any scaling */
    uint64_t midr;         /* SPE: of the CPU; 0 to go by event bits */
    struct sj_clock clock; /* SPE */
    int64_t offset_ns;     /* added to the times of samples, to bring them to sj_now_ns() */
};

struct sj_stream;

/* Zeroed is none. */
struct sj_stream_hooks {
    /* A sample names a thread that no record has named, or that was forgotten. May call
     * sj_stream_name() and sj_stream_map(). pid is -1 if the sample has none. */
    void (*identify)(void *arg, struct sj_stream *stream, int pid, int tid);

    /* A batch of memory samples is about to enter the profile, with `node` set where the physical
     * address tells it. May change and reorder them, and call the same two functions. Returns how
     * many to keep, from the front. */
    size_t (*resolve)(void *arg, struct sj_sample *samples, size_t count);

    /* A sample has entered the profile's total. */
    void (*tallied)(void *arg, const struct sj_sample *sample);
    void *arg;

    size_t max_switches; /* kept for each CPU until its AUX data comes; 0 for 8192 */
};

/* The geometry must outlive the stream. hooks may be NULL. Memory is bounded: the threads and
 * mappings that were used longest ago are forgotten. */
struct sj_stream *sj_stream_create(const struct sj_geometry *geometry,
                                   const struct sj_stream_hooks *hooks);
void sj_stream_destroy(struct sj_stream *stream);

/* Take one whole record of any type, at any alignment. cpu is the ring's, or -1, and serves where
 * the record names none. Losses, throttling and AUX flags are counted here, and the profile's
 * method, period and sample_bytes are set. Samples wait in a batch, so sj_stream_flush() before
 * naming another profile. */
void sj_stream_record(struct sj_stream *stream, struct sj_profile *profile,
                      const struct sj_event *event, int cpu, const void *record, size_t size);

/* Take SPE data that starts at a record. Give that CPU's context switches first. tid serves where
 * neither they nor a context packet name a thread, and may be -1. An unfinished last record is
 * dropped and counted as a bad packet. */
void sj_stream_aux(struct sj_stream *stream, struct sj_profile *profile,
                   const struct sj_event *event, int cpu, int tid, const void *data, size_t size);

/* Move the waiting samples into the profile. */
void sj_stream_drain(struct sj_stream *stream, struct sj_profile *profile);

/* The same, and bring the commands and migrations of its rows up to date. */
void sj_stream_flush(struct sj_stream *stream, struct sj_profile *profile);

/* What COMM and MMAP records say, for what began before sampling did. A process has the command
 * of its thread tid == pid. command may be NULL, to keep it. */
void sj_stream_name(struct sj_stream *stream, int pid, int tid, const char *command);
void sj_stream_map(struct sj_stream *stream, int pid, uint64_t start, uint64_t end,
                   const char *name);

#endif
