/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hash table over a dense array of rows. */
#include "numa/table.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 64
#define POLLED_ROWS 63

static void index_rows(struct sj_table *table)
{
    memset(table->slots, 0, 4 * table->capacity * sizeof(*table->slots));
    for (size_t i = 0; i < table->count; i++)
        *sj_table_slot(table, sj_row_head(sj_table_row(table, i))->key) = (uint16_t)(i + 1);
}

static bool grow(struct sj_table *table, size_t capacity)
{
    char *rows = realloc(table->rows, capacity * table->stride);
    if (!rows)
        return false;
    table->rows = rows;
    uint16_t *slots = realloc(table->slots, 4 * capacity * sizeof(*slots));
    if (!slots)
        return false;
    table->slots = slots;
    table->capacity = capacity;
    table->mask = 4 * capacity - 1;
    table->shift = 64 - (size_t)__builtin_ctzll(4 * capacity);
    index_rows(table);
    return true;
}

struct sj_table *sj_table_create(size_t row_size, size_t limit, void (*release)(void *row))
{
    struct sj_table *table = calloc(1, sizeof(*table));

    if (!table)
        return NULL;
    table->stride = sizeof(struct sj_row_head) + (row_size + 7) / 8 * 8;
    table->limit = limit;
    table->release = release;
    if (!grow(table, FIRST_CAPACITY)) {
        sj_table_destroy(table);
        return NULL;
    }
    return table;
}

void sj_table_destroy(struct sj_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; table->release && i < table->count; i++)
        table->release(sj_table_row(table, i));
    free(table->rows);
    free(table->slots);
    free(table);
}

static int compare_ranks(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

static uint64_t median_rank(const struct sj_table *table)
{
    uint64_t ranks[POLLED_ROWS];

    for (size_t i = 0; i < POLLED_ROWS; i++)
        ranks[i] = sj_row_head(sj_table_row(table, i * table->count / POLLED_ROWS))->rank;
    qsort(ranks, POLLED_ROWS, sizeof(*ranks), compare_ranks);
    return ranks[POLLED_ROWS / 2];
}

void sj_table_halve(struct sj_table *table)
{
    if (!table->count)
        return;
    uint64_t median = median_rank(table);
    size_t kept = 0;

    for (size_t i = 0; i < table->count; i++) {
        void *row = sj_table_row(table, i);
        uint64_t rank = sj_row_head(row)->rank;
        if (rank > median || (rank == median && i - kept > table->count / 2))
            memmove(table->rows + kept++ * table->stride, sj_row_head(row), table->stride);
        else if (table->release)
            table->release(row);
    }
    table->count = kept;
    table->floor = median;
    table->dropped = true;
    index_rows(table);
}

void *sj_table_insert(struct sj_table *table, uint64_t key)
{
    if (table->count == table->capacity &&
        (table->capacity == table->limit || !grow(table, 2 * table->capacity)))
        sj_table_halve(table);
    void *row = sj_table_row(table, table->count++);

    memset(row, 0, table->stride - sizeof(struct sj_row_head));
    *sj_row_head(row) = (struct sj_row_head){key, table->floor};
    *sj_table_slot(table, key) = (uint16_t)table->count;
    return row;
}

uint64_t sj_hash(const void *data, size_t size)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001B3);
    return hash;
}
