/* SPDX-License-Identifier: GPL-2.0-or-later */
/* slurmctld, slurmdbd and the clock as the recorder sees them. Link with --wrap=time. */
#ifndef SJOULE_UNIT_STAND_IN_SLURM_H
#define SJOULE_UNIT_STAND_IN_SLURM_H

#include "recorder/ask.h"

struct stand_in_row {
    uint32_t job_id;
    time_t submit, end;
    bool settled;
};

extern struct stand_in_slurm {
    struct stand_in_row *rows;
    size_t nrows;
    bool away;   /* slurmdbd */
    bool queued; /* slurmctld has more to send */
    enum phase phase;
    time_t ahead_seconds; /* of the real clock */
    time_t skip_before;
    size_t rows_read;
} slurm;

void slurm_reset(void);

/* Valid until the next call. */
struct stand_in_row *slurm_add(uint32_t job_id, time_t submit, time_t end);

#endif
