/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of runs in eight bytes each. */
#include "sjoule/runs/seen.h"

#include <stdlib.h>

#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

/* Exact within a cluster, and a 64-bit hash between clusters. 0 marks a free slot. */
static uint64_t key_of(const struct run *run)
{
    uint64_t cluster = 0;

    for (const char *c = run->cluster; *c; c++)
        cluster = (cluster ^ (unsigned char)*c) * GOLDEN;
    uint64_t key = ((uint64_t)run->job_id << 32 | (uint32_t)run->submit) ^ cluster;
    return key ? key : 1;
}

static uint64_t *slot_of(const struct run_set *set, uint64_t key)
{
    size_t at = (size_t)((key ^ key >> 29) * GOLDEN >> 32);

    while (set->keys[at &= set->capacity - 1] && set->keys[at] != key)
        at++;
    return &set->keys[at];
}

static int enlarge(struct run_set *set)
{
    struct run_set larger = {.count = set->count,
                             .capacity = set->capacity ? 2 * set->capacity : 1024};

    if (!(larger.keys = calloc(larger.capacity, sizeof(*larger.keys))))
        return -1;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->keys[i])
            *slot_of(&larger, set->keys[i]) = set->keys[i];
    free(set->keys);
    *set = larger;
    return 0;
}

int run_set_add(struct run_set *set, const struct run *run)
{
    if (4 * set->count >= 3 * set->capacity && enlarge(set) < 0)
        return -1;
    uint64_t key = key_of(run), *slot = slot_of(set, key);
    if (*slot)
        return 0;
    *slot = key;
    set->count++;
    return 1;
}

void run_set_clear(struct run_set *set)
{
    free(set->keys);
    *set = (struct run_set){0};
}
