/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that fill a profile share. */
#ifndef SJOULE_NUMA_ROWS_H
#define SJOULE_NUMA_ROWS_H

#include "numa/profile.h"
#include "numa/table.h"

/* A cell of the matrix, worked out once. */
struct sj_route {
    double cost;
    enum sj_reach reach;
};

/* The row with this key, made if need be, with its rank raised by `bytes`. */
static inline void *sj_profile_charge(struct sj_profile *profile, enum sj_list list, uint64_t key,
                                      uint64_t bytes)
{
    void *row = sj_table_find(profile->lists[list], key);

    if (!row) {
        row = sj_table_insert(profile->lists[list], key);
        profile->overflowed[list] |= profile->lists[list]->dropped;
    }
    sj_row_head(row)->rank += bytes;
    return row;
}

void sj_tally_add(struct sj_tally *tally, const struct sj_tally *more);

/* Work out `total` from the matrix. */
void sj_profile_total(struct sj_profile *profile);

#endif
