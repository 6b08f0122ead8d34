/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records that each CPU wrote in order, put into one order. */
#ifndef SJOULE_NUMA_ORDER_H
#define SJOULE_NUMA_ORDER_H

#include <stddef.h>
#include <stdint.h>

/* Zeroed is empty. */
struct sj_order {
    struct sj_timed {
        uint64_t time_ns;
        const void *record, *event;
    } * entries, *spare;
    size_t count, room;
};

void sj_order_free(struct sj_order *order);
int sj_order_add(struct sj_order *order, struct sj_timed entry);

/* By time; equal ones stay as they came. */
void sj_order_sort(struct sj_order *order);

/* Remove the first `count`. */
void sj_order_drop(struct sj_order *order, size_t count);

#endif
