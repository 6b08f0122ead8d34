/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A merge sort of the runs that are already there, which qsort cannot profit from. */
#include "numa/order.h"

#include <stdlib.h>
#include <string.h>

void sj_order_free(struct sj_order *order)
{
    free(order->entries);
    free(order->spare);
}

int sj_order_add(struct sj_order *order, struct sj_timed entry)
{
    if (order->count == order->room) {
        size_t room = order->room ? 2 * order->room : 256;
        struct sj_timed *more = reallocarray(order->entries, room, sizeof(entry));
        if (!more)
            return -1;
        order->entries = more;
        if (!(more = reallocarray(order->spare, room, sizeof(entry))))
            return -1;
        order->spare = more;
        order->room = room;
    }
    order->entries[order->count++] = entry;
    return 0;
}

static size_t run_end(const struct sj_order *order, size_t at)
{
    if (at == order->count)
        return at;
    while (++at < order->count && order->entries[at - 1].time_ns <= order->entries[at].time_ns)
        continue;
    return at;
}

static void merge(struct sj_order *order, size_t start, size_t middle, size_t end)
{
    const struct sj_timed *from = order->entries;
    size_t left = start, right = middle;

    for (size_t at = start; at < end; at++)
        if (right == end || (left < middle && from[left].time_ns <= from[right].time_ns))
            order->spare[at] = from[left++];
        else
            order->spare[at] = from[right++];
}

void sj_order_sort(struct sj_order *order)
{
    while (run_end(order, 0) < order->count) {
        for (size_t start = 0, end; start < order->count; start = end) {
            size_t middle = run_end(order, start);
            end = run_end(order, middle);
            merge(order, start, middle, end);
        }
        struct sj_timed *merged = order->spare;
        order->spare = order->entries;
        order->entries = merged;
    }
}

void sj_order_drop(struct sj_order *order, size_t count)
{
    if (!count)
        return;
    order->count -= count;
    memmove(order->entries, order->entries + count, order->count * sizeof(*order->entries));
}
