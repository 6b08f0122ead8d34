/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which runs have been written: on disk, so that memory does not grow with them. */
#ifndef SJOULE_RECORDER_WRITTEN_H
#define SJOULE_RECORDER_WRITTEN_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct key {
    uint32_t job_id;
    uint32_t revoked; /* its line is not in the log after all */
    int64_t submit, stamp;
};

struct keys {
    struct key *keys;
    size_t count, room;
};

int keys_add(struct keys *keys, struct key key, struct sj_error *err);
void keys_free(struct keys *keys);

/* By job and submit time, for qsort() and bsearch(). */
int key_compare(const void *left, const void *right);

struct written;

/* Its files are in the working directory. */
struct written *written_create(void);
void written_destroy(struct written *written);

/* 1 or 0. Questions are fastest in the order of job ids. */
int written_has(struct written *written, uint32_t job_id, int64_t submit, struct sj_error *err);

/* How many runs of a job. */
int written_count(struct written *written, uint32_t job_id, struct sj_error *err);

/* They are synced on return. A run's last key holds. */
int written_put(struct written *written, const struct key *keys, size_t count,
                struct sj_error *err);

/* Add the runs that were written with this stamp or a later one to `keys`, in order. */
int written_since(struct written *written, int64_t stamp, struct keys *keys, struct sj_error *err);

/* Forget some of the runs that were written before this time, and none that was written later. */
void written_prune(struct written *written, int64_t time);

#endif
