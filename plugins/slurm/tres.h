/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of our TRES the site lists. */
#ifndef SJOULE_SLURM_TRES_H
#define SJOULE_SLURM_TRES_H

#include "record/record.h"
#include "slurm/private.h"

/* In slurmstepd: the position in Slurm's arrays, or -1. */
static inline int sj_tres_position(int tres)
{
    slurmdb_tres_rec_t wanted = {.type = "ic", .name = (char *)sj_tres_name(tres)};
    int position = assoc_mgr_find_tres_pos(&wanted, false);

    return position < (int)g_tres_count ? position : -1;
}

static inline bool sj_tres_lists_any(int first, int last)
{
    while (first <= last && sj_tres_position(first) < 0)
        first++;
    return first <= last;
}

#endif
