/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the kernel's rings. */
#include "numa/live/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"

/* The header, then TID, TIME and CPU: a sample starts with them, and any other record ends so. */
#define MIN_RECORD_BYTES 32

/* Writable, or the kernel would overwrite what has not been read. */
static void *map(int fd, size_t size, size_t offset)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);

    return start == MAP_FAILED ? NULL : start;
}

int sj_ring_map(struct sj_ring *ring, int fd, size_t data_bytes, size_t aux_bytes)
{
    size_t page_bytes = (size_t)getpagesize();

    *ring = (struct sj_ring){.data_bytes = data_bytes, .aux_bytes = aux_bytes};
    if (!(ring->page = map(fd, page_bytes + data_bytes, 0)))
        return -1;
    ring->data = (unsigned char *)ring->page + page_bytes;
    if (!aux_bytes)
        return 0;
    ring->page->aux_offset = page_bytes + data_bytes;
    ring->page->aux_size = aux_bytes;
    if ((ring->aux = map(fd, aux_bytes, page_bytes + data_bytes)))
        return 0;
    sj_ring_unmap(ring);
    return -1;
}

void sj_ring_unmap(struct sj_ring *ring)
{
    int saved = errno;

    if (ring->aux)
        munmap(ring->aux, ring->aux_bytes);
    if (ring->page)
        munmap(ring->page, (size_t)getpagesize() + ring->data_bytes);
    *ring = (struct sj_ring){0};
    errno = saved;
}

void sj_ring_begin(struct sj_ring *ring)
{
    /* In this order, each chunk below aux_head has its record below head, unless that was lost. */
    ring->aux_head = __atomic_load_n(&ring->page->aux_head, __ATOMIC_ACQUIRE);
    ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

void sj_ring_end(struct sj_ring *ring)
{
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
    __atomic_store_n(&ring->page->aux_tail, ring->aux_tail, __ATOMIC_RELEASE);
}

/* Records are aligned to 8 bytes, so no such word wraps. */
static const void *word_at(const struct sj_ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->data_bytes - 1));
}

bool sj_ring_peek(struct sj_ring *ring, uint64_t *time_ns, uint64_t *bad)
{
    if (ring->tail == ring->head)
        return false;
    const struct perf_event_header *header = word_at(ring, ring->tail);
    if (header->size < MIN_RECORD_BYTES || header->size % 8 ||
        header->size > sj_min(ring->head - ring->tail, ring->data_bytes)) {
        ring->tail = ring->head;
        ++*bad;
        return false;
    }
    size_t offset = header->type == PERF_RECORD_SAMPLE ? 16 : header->size - 16U;
    memcpy(time_ns, word_at(ring, ring->tail + offset), sizeof(*time_ns));
    return true;
}

const struct perf_event_header *sj_ring_take(struct sj_ring *ring,
                                             uint64_t scratch[SJ_MAX_RECORD_BYTES / 8])
{
    const struct perf_event_header *header = word_at(ring, ring->tail);
    size_t room = ring->data_bytes - (ring->tail & (ring->data_bytes - 1));

    ring->tail += header->size;
    if (header->size <= room)
        return header;
    memcpy(scratch, header, room);
    memcpy((unsigned char *)scratch + room, ring->data, header->size - room);
    return (const void *)scratch;
}

const void *sj_ring_take_aux(struct sj_ring *ring, uint64_t until, size_t *size)
{
    if (!ring->aux || until <= ring->aux_tail || until - ring->aux_tail > ring->aux_bytes)
        return NULL;
    size_t offset = ring->aux_tail & (ring->aux_bytes - 1);
    *size = sj_min(until - ring->aux_tail, ring->aux_bytes - offset);
    ring->aux_tail += *size;
    return ring->aux + offset;
}
