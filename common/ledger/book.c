/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copying, checking and dating the book. */
#include "ledger/book.h"

#include <string.h>

void sj_book_copy(struct sj_book *to, const struct sj_book *from)
{
    const struct sj_accounts *source = &from->accounts;
    struct sj_accounts *copy = &to->accounts;

    memcpy(to, from, offsetof(struct sj_book, channels));
    memcpy(to->channels, from->channels,
           sj_min(to->nchannels, SJ_MAX_CHANNELS) * sizeof(*to->channels));
    memcpy(copy, source, offsetof(struct sj_accounts, jobs));
    memcpy(copy->jobs, source->jobs, sj_min(copy->njobs, SJ_MAX_JOBS) * sizeof(*copy->jobs));
    memcpy(copy->steps, source->steps, sj_min(copy->nsteps, SJ_MAX_STEPS) * sizeof(*copy->steps));
}

static bool is_sound_channel(const struct sj_channel *channel, uint32_t nsockets)
{
    return (channel->socket < nsockets || !sj_channel_is_socket(channel)) &&
           channel->kind < SJ_KINDS && channel->source < SJ_SOURCES &&
           channel->device.nnodes <= SJ_MAX_DEVICE_NODES &&
           channel->health.nowners <= SJ_MAX_OWNERS &&
           memchr(channel->id, '\0', sizeof(channel->id)) &&
           memchr(channel->device.key, '\0', sizeof(channel->device.key));
}

bool sj_book_is_sound(const struct sj_book *book)
{
    const struct sj_accounts *accounts = &book->accounts;
    unsigned devices = 0;

    if (book->lasting.nsockets > SJ_MAX_SOCKETS || book->nchannels > SJ_MAX_CHANNELS ||
        accounts->njobs > SJ_MAX_JOBS || accounts->nsteps > SJ_MAX_STEPS ||
        accounts->window.owner > SJ_MAX_JOBS || book->settled_ns > sj_now_ns())
        return false;
    for (uint32_t i = 0; i < book->nchannels; i++)
        if (!is_sound_channel(&book->channels[i], book->lasting.nsockets) ||
            (devices += sj_channel_is_device(&book->channels[i])) > SJ_MAX_DEVICES)
            return false;
    for (const struct sj_step *step = accounts->steps; step < accounts->steps + accounts->nsteps;
         step++)
        if ((step->used || step->has_gres) &&
            (step->job >= accounts->njobs || !accounts->jobs[step->job].used))
            return false;
    return true;
}

int sj_lasting_socket(struct sj_lasting *lasting, int package)
{
    for (uint32_t socket = 0; socket < lasting->nsockets; socket++)
        if (lasting->package_of[socket] == package)
            return (int)socket;
    if (lasting->nsockets == SJ_MAX_SOCKETS)
        return -1;
    lasting->package_of[lasting->nsockets] = package;
    return (int)lasting->nsockets++;
}

/* The day's own entry, or else the one least lately used. A clock that is set wrong and right again
 * thus comes back to the day that it left. */
static struct sj_day *entry_for(struct sj_lasting *lasting, int64_t day_number)
{
    struct sj_day *stalest = lasting->days;

    for (struct sj_day *day = lasting->days; day < lasting->days + SJ_KEPT_DAYS; day++) {
        if (day->number == day_number)
            return day;
        if (day->used_ns < stalest->used_ns)
            stalest = day;
    }
    return stalest;
}

void sj_book_date(struct sj_book *book, int64_t day_number)
{
    const struct sj_accounts *accounts = &book->accounts;
    struct sj_day *day = entry_for(&book->lasting, day_number);
    struct sj_totals now = {
        .jobs_uj = sj_account_total_uj(&accounts->all_jobs),
        .system_uj = sj_account_total_uj(&accounts->system),
        .unallocated_uj = sj_account_total_uj(&accounts->unallocated),
        .estimated_uj = accounts->node.estimated_uj,
        .metered_ns = accounts->node.metered_ns,
    };

    if (day->number != day_number)
        *day = (struct sj_day){.number = day_number};
    day->used_ns = book->divided_ns;
    day->totals.jobs_uj += now.jobs_uj - book->dated.jobs_uj;
    day->totals.system_uj += now.system_uj - book->dated.system_uj;
    day->totals.unallocated_uj += now.unallocated_uj - book->dated.unallocated_uj;
    day->totals.estimated_uj += now.estimated_uj - book->dated.estimated_uj;
    day->totals.metered_ns += now.metered_ns - book->dated.metered_ns;
    book->dated = now;
}
