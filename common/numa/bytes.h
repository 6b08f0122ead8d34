/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading numbers from bytes that may end anywhere. Both targets are little-endian. */
#ifndef SJOULE_NUMA_BYTES_H
#define SJOULE_NUMA_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Past the end every number is 0, and `overrun` is set. */
struct sj_bytes {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

/* size is at most 8. */
static inline uint64_t sj_load(const void *at, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, at, size);
    return value;
}

/* Split off the next `size` bytes. */
static inline struct sj_bytes sj_take_bytes(struct sj_bytes *bytes, uint64_t size)
{
    struct sj_bytes part = {bytes->at, size, false};

    if (size > bytes->left) {
        *bytes = (struct sj_bytes){bytes->at, 0, true};
        return *bytes;
    }
    bytes->at += size;
    bytes->left -= size;
    return part;
}

static inline uint64_t sj_take(struct sj_bytes *bytes, size_t size)
{
    struct sj_bytes part = sj_take_bytes(bytes, size);

    return part.overrun ? 0 : sj_load(part.at, size);
}

static inline void sj_skip(struct sj_bytes *bytes, uint64_t count, size_t size)
{
    sj_take_bytes(bytes, count > bytes->left ? UINT64_MAX : count * size);
}

/* The text that these bytes start with, or "" if it does not end within them. */
static inline const char *sj_bytes_text(struct sj_bytes bytes)
{
    return bytes.left && memchr(bytes.at, 0, bytes.left) ? (const char *)bytes.at : "";
}

#endif
