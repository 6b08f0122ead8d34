/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which steps hold which accelerators. */
#include "ledger/holds.h"

#include <string.h>

struct search {
    struct sj_hold *holds;
    size_t count;
    const struct sj_accounts *accounts;
    const struct sj_roster *roster;
};

static void add(struct search *search, struct sj_hold hold)
{
    if (search->count < SJ_MAX_HOLDS)
        search->holds[search->count++] = hold;
}

/* By device number, since neither Slurm's indices nor the driver's follow the device files. */
static struct sj_hold match(const struct sj_device *device, const struct sj_gres *gres)
{
    struct sj_hold hold = {0};
    unsigned slices = 0;

    for (uint32_t i = 0; i < gres->count; i++) {
        for (uint32_t node = 0; node < device->nnodes; node++) {
            if (device->nodes[node].number != gres->numbers[i])
                continue;
            hold.weight = gres->shards ? gres->shards : 1;
            slices += device->nodes[node].slices;
        }
    }
    hold.sliced = slices || (hold.weight && gres->shards);
    hold.weight = slices ? (uint16_t)sj_min(slices, UINT16_MAX) : hold.weight;
    return hold;
}

static void add_gres_holders(struct search *search, const struct sj_channel *channel,
                             uint16_t device)
{
    for (uint32_t step = 0; step < search->accounts->nsteps; step++) {
        if (!search->accounts->steps[step].has_gres)
            continue;
        struct sj_hold hold = match(&channel->device, sj_roster_gres(search->roster, step));
        hold.device = device;
        hold.step = (uint16_t)step;
        hold.rank = search->accounts->steps[step].kind;
        if (hold.weight)
            add(search, hold);
    }
}

static void add_owners(struct search *search, const struct sj_channel *channel, uint16_t device,
                       const struct sj_root *root)
{
    struct sj_membership membership;

    for (uint32_t i = 0; i < channel->health.nowners && search->accounts->nsteps; i++) {
        if (sj_membership_read(&membership, root, channel->health.owners[i]) < 0)
            continue;
        for (uint32_t step = 0; step < search->accounts->nsteps; step++)
            if (search->accounts->steps[step].used &&
                sj_membership_has(&membership, sj_roster_cgroup(search->roster, step)))
                add(search,
                    (struct sj_hold){.device = device, .step = (uint16_t)step, .weight = 1});
    }
}

size_t sj_holds_find(struct sj_hold holds[SJ_MAX_HOLDS], const struct sj_book *book,
                     const struct sj_roster *roster, const struct sj_root *root)
{
    struct search search = {holds, 0, &book->accounts, roster};
    uint16_t device = 0;

    for (uint32_t i = 0; i < book->nchannels; i++) {
        const struct sj_channel *channel = &book->channels[i];
        size_t before = search.count;
        if (!sj_channel_is_device(channel))
            continue;
        add_gres_holders(&search, channel, device);
        if (search.count == before)
            add_owners(&search, channel, device, root);
        device++;
    }
    return search.count;
}

bool sj_holds_strand_a_step(const struct sj_accounts *accounts, const struct sj_hold *holds,
                            size_t count)
{
    bool holding[SJ_MAX_STEPS];

    memset(holding, 0, accounts->nsteps * sizeof(*holding));
    for (size_t i = 0; i < count; i++)
        holding[holds[i].step] = true;
    for (uint32_t step = 0; step < accounts->nsteps; step++)
        if (accounts->steps[step].has_gres && !holding[step])
            return true;
    return false;
}

void sj_holds_end_gaps(struct sj_book *book, struct sj_interval *interval,
                       const struct sj_hold *holds, size_t count)
{
    const struct sj_accounts *accounts = &book->accounts;
    uint32_t owner = sj_find_owner(accounts);
    uint64_t oldest_ns[SJ_MAX_DEVICES] = {0};
    unsigned device = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t *oldest = &oldest_ns[holds[i].device];
        uint64_t began_ns = accounts->jobs[accounts->steps[holds[i].step].job].began_ns;
        *oldest = *oldest ? sj_min(*oldest, began_ns) : began_ns;
    }
    for (uint32_t i = 0; i < book->nchannels; i++) {
        struct sj_channel *channel = &book->channels[i];
        if (!sj_channel_is_device(channel))
            continue;
        uint64_t payers =
            oldest_ns[device] || !owner ? oldest_ns[device] : accounts->jobs[owner - 1].began_ns;
        if (interval->devices[device].gap && payers != channel->payers) {
            interval->devices[device].known = false;
            if (sj_channel_is_failing(channel))
                channel->counter = (struct sj_counter){.fault = channel->counter.fault};
        }
        channel->payers = payers;
        device++;
    }
}
