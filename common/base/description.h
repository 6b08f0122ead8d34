/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A [device NAME] section of sjoule.conf: how to read an accelerator that has no source. */
#ifndef SJOULE_BASE_DESCRIPTION_H
#define SJOULE_BASE_DESCRIPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Where a number is. Zeroed is nowhere. */
struct sj_field {
    bool set;
    unsigned index; /* among the words of the first line, from 0 */
    char file[40];  /* beside the device's own file; empty for that one */
};

struct sj_description {
    char name[20];
    char path[160];        /* a shell pattern: each file that matches is a device */
    char device_file[160]; /* a shell pattern, with %n for the device's number */
    char product[48], board[48];
    enum {
        SJ_TYPE_UNSET,
        SJ_TYPE_GAUGE,
        SJ_TYPE_COUNTER
    } type;
    enum {
        SJ_DEVICE_UNSET,
        SJ_DEVICE_NPU,
        SJ_DEVICE_GPU
    } kind;
    uint64_t field, wrap;
    double scale; /* watts or joules in one count */
    struct sj_field pid, temperature[2], fan, cap, product_id;
    double temperature_scale, cap_scale, cap_watts; /* 0 unless given */
};

int sj_description_set(struct sj_description *description, const char *key, const char *value,
                       struct sj_error *err);

/* Fails if it lacks a key that has no default. */
int sj_description_check(const struct sj_description *description, struct sj_error *err);

/* Write "[NAME] Key=Value" for the key that comes after `*skip` others that are set. If there are
 * too few, take their number off `*skip` and return false. */
bool sj_description_show(const struct sj_description *description, size_t *skip, char *text,
                         size_t size);

#endif
