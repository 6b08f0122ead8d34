/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prometheus's text format: a family, then for each of its samples the labels and the value. */
#ifndef SJOULE_SJOULE_PAGE_H
#define SJOULE_SJOULE_PAGE_H

#include <stddef.h>

#include "sensors/device.h"

/* Zeroed is new. */
struct page {
    char *text;
    size_t size, capacity;
    bool failed;
    size_t whole; /* the size without the sample that is being written */
    const char *family;
    size_t heading, samples; /* where the family's comments start, and where its samples do */
};

/* A name that ends in _total is a counter's. A family without samples is left out. */
void page_family(struct page *page, const char *name, const char *help);

/* `text` may hold any bytes. If it is empty there is no label. */
void page_label(struct page *page, const char *name, const char *text);
void page_label_number(struct page *page, const char *name, uint64_t number);

/* Write a sample with the labels given since the last one, unless its figure is absent. */
void page_sample(struct page *page, struct sj_maybe figure);

/* The text, for free(); NULL if memory ran out. */
char *page_finish(struct page *page, size_t *size);

#endif
