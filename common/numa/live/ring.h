/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reader's side of an event's data ring and AUX ring. */
#ifndef SJOULE_NUMA_LIVE_RING_H
#define SJOULE_NUMA_LIVE_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A record's size has 16 bits. */
#define SJ_MAX_RECORD_BYTES 65536

/* Zeroed is unmapped. Positions only grow. */
struct sj_ring {
    struct perf_event_mmap_page *page;
    unsigned char *data, *aux;
    size_t data_bytes, aux_bytes; /* powers of two, in whole pages */
    uint64_t head, tail, aux_head, aux_tail;
};

/* aux_bytes may be 0. The kernel keeps these mappings out of forked children. */
int sj_ring_map(struct sj_ring *ring, int fd, size_t data_bytes, size_t aux_bytes);
void sj_ring_unmap(struct sj_ring *ring);

/* Reading covers what the kernel had written at `begin`; `end` gives that space back. */
void sj_ring_begin(struct sj_ring *ring);
void sj_ring_end(struct sj_ring *ring);

/* The time of the next record, whose event must sample TID, TIME and CPU and nothing before them.
 * False if there is no more. A record that makes no sense ends the reading, and adds to *bad. */
bool sj_ring_peek(struct sj_ring *ring, uint64_t *time_ns, uint64_t *bad);

/* Take the record that sj_ring_peek() found. One that wraps is put together in `scratch`. */
const struct perf_event_header *sj_ring_take(struct sj_ring *ring,
                                             uint64_t scratch[SJ_MAX_RECORD_BYTES / 8]);

/* Take AUX data up to a position or the ring's end, whichever is nearer. NULL if there is none. */
const void *sj_ring_take_aux(struct sj_ring *ring, uint64_t until, size_t *size);

#endif
