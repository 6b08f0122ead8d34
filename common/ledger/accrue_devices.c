/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accelerators: each is paid for, idle included, by whoever holds it. */
#include "ledger/charge.h"

/* One job's part in one device. */
struct stake {
    uint16_t weight; /* the most that any of its steps holds */
    uint8_t rank;
    uint32_t rank_weight; /* of its steps of that rank, which pay */
};

static void accrue_device(struct sj_accounts *accounts, const struct sj_device_flow *flow,
                          const struct sj_hold *first, const struct sj_hold *end)
{
    struct sj_amount left = flow->energy;
    struct stake stakes[SJ_MAX_JOBS];
    unsigned total_weight = 0, jobs = 0;
    bool sliced = false;

    for (const struct sj_hold *hold = first; hold < end; hold++)
        stakes[accounts->steps[hold->step].job] = (struct stake){0};
    for (const struct sj_hold *hold = first; hold < end; hold++) {
        struct stake *stake = &stakes[accounts->steps[hold->step].job];
        jobs += !stake->weight;
        sliced |= hold->sliced;
        if (hold->weight > stake->weight) {
            total_weight += hold->weight - stake->weight;
            stake->weight = hold->weight;
        }
        if (hold->rank > stake->rank)
            *stake = (struct stake){stake->weight, hold->rank, 0};
        stake->rank_weight += hold->rank == stake->rank ? hold->weight : 0;
    }
    /* Only the board is measured, so any split of it is an estimate. */
    if (sliced || jobs > 1)
        left.estimated_uj = left.uj;
    for (const struct sj_hold *hold = first; hold < end; hold++) {
        struct sj_step *step = &accounts->steps[hold->step];
        const struct stake *stake = &stakes[step->job];
        if (hold->rank != stake->rank)
            continue;
        double share = (double)stake->weight / total_weight * hold->weight / stake->rank_weight;
        sj_charge_step(accounts, step, flow->part,
                       sj_amount_take(&left, (uint64_t)(share * (double)flow->energy.uj)), false);
    }
    sj_charge(accounts, sj_owner_or(accounts, &accounts->unallocated), flow->part, left, false);
}

void sj_accrue_devices(struct sj_accounts *accounts, const struct sj_site *site,
                       const struct sj_interval *interval)
{
    const struct sj_hold *hold = site->holds, *end = site->nholds ? hold + site->nholds : hold;

    for (unsigned job = 0; job < accounts->njobs; job++)
        accounts->jobs[job].devices = 0;
    for (unsigned device = 0; device < interval->ndevices; device++) {
        const struct sj_hold *first = hold;
        for (; hold != end && hold->device == device; hold++)
            accounts->jobs[accounts->steps[hold->step].job].devices |= UINT64_C(1) << device;
        if (interval->devices[device].known)
            accrue_device(accounts, &interval->devices[device], first, hold);
    }
}
