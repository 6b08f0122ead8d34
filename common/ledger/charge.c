/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one way that energy enters the accounts. */
#include "ledger/charge.h"

void sj_charge(struct sj_accounts *accounts, struct sj_account *payer, enum sj_part part,
               struct sj_amount amount, bool idle)
{
    sj_account_add(payer, part, amount, idle);
    sj_account_add(&accounts->node, part, amount, idle);
    if (payer != &accounts->system && payer != &accounts->unallocated)
        sj_account_add(&accounts->all_jobs, part, amount, idle);
}

void sj_charge_step(struct sj_accounts *accounts, struct sj_step *step, enum sj_part part,
                    struct sj_amount amount, bool idle)
{
    sj_account_add(&step->account, part, amount, idle);
    sj_charge(accounts, &accounts->jobs[step->job].account, part, amount, idle);
}

struct sj_account *sj_owner_or(struct sj_accounts *accounts, struct sj_account *otherwise)
{
    uint32_t owner = accounts->window.owner;

    return owner ? &accounts->jobs[owner - 1].account : otherwise;
}
