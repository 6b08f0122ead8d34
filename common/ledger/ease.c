/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Letting standby threads sleep. */
#include "ledger/ease.h"

void sj_ease_review(struct sj_accounts *accounts, struct sj_slot *slots, bool tick)
{
    bool working[SJ_MAX_JOBS] = {0};
    unsigned sentries = 0;

    for (uint32_t i = 0; tick && i < accounts->nsteps; i++) {
        const struct sj_step *step = &accounts->steps[i];
        if (step->used && step->timed && step->unpaid_ns)
            working[step->job] = !accounts->jobs[step->job].suspended;
    }
    for (uint32_t i = 0; i < accounts->nsteps && (tick || sentries < SJ_SENTRIES); i++) {
        struct sj_step *step = &accounts->steps[i];
        if (!step->used || slots[i].state != SJ_SLOT_LIVE || !slots[i].info.standby)
            continue;
        bool at_ease = ++sentries > SJ_SENTRIES && working[step->job];
        if (step->at_ease && !at_ease)
            sj_bell_ring(&slots[i].bell);
        step->at_ease = at_ease;
    }
}
