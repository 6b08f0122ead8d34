/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rows by key, of which only the highest ranks stay once there are too many. */
#ifndef SJOULE_NUMA_TABLE_H
#define SJOULE_NUMA_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Lies just before each row. */
struct sj_row_head {
    uint64_t key, rank;
};

/* Open only so that look-ups are inlined. */
struct sj_table {
    size_t count, capacity, limit, stride;
    size_t mask, shift; /* of a slot's number */
    char *rows;
    uint16_t *slots; /* 4 x capacity: a row's number + 1, or 0 */
    uint64_t floor;  /* the highest rank that was dropped */
    bool dropped;
    void (*release)(void *row);
};

/* limit is a power of two from 64 to 32768. release, which may be NULL, sees each row go. */
struct sj_table *sj_table_create(size_t row_size, size_t limit, void (*release)(void *row));
void sj_table_destroy(struct sj_table *table);

static inline void *sj_table_row(const struct sj_table *table, size_t index)
{
    return table->rows + index * table->stride + sizeof(struct sj_row_head);
}

static inline struct sj_row_head *sj_row_head(void *row)
{
    return (struct sj_row_head *)row - 1;
}

static inline size_t sj_table_home(const struct sj_table *table, uint64_t key)
{
    return key * UINT64_C(0x9E3779B97F4A7C15) >> table->shift;
}

/* The slot that has this key, or else the one that would. */
static inline uint16_t *sj_table_slot(const struct sj_table *table, uint64_t key)
{
    size_t at = sj_table_home(table, key);

    while (table->slots[at] && sj_row_head(sj_table_row(table, table->slots[at] - 1))->key != key)
        at = (at + 1) & table->mask;
    return &table->slots[at];
}

static inline void *sj_table_find(const struct sj_table *table, uint64_t key)
{
    for (size_t at = sj_table_home(table, key); table->slots[at]; at = (at + 1) & table->mask) {
        void *row = sj_table_row(table, table->slots[at] - 1U);
        if (sj_row_head(row)->key == key)
            return row;
    }
    return NULL;
}

/* A zeroed row for a key that has none. Other rows may move or go. Its rank starts at the floor,
 * so that a latecomer can outgrow the rows that came first. Never fails: without memory, the table
 * keeps its size. */
void *sj_table_insert(struct sj_table *table, uint64_t key);

/* Drop about the lower half, and at least one row if there is any. */
void sj_table_halve(struct sj_table *table);

/* FNV-1a. */
uint64_t sj_hash(const void *data, size_t size);

#endif
