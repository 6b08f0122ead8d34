/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the book to what may be shown. */
#include "ledger/snapshot.h"

#include <string.h>

static struct sj_maybe whole_joules(uint64_t uj, bool known)
{
    uint64_t joules = uj / SJ_MICRO;

    return (struct sj_maybe){known, known ? (double)joules : 0};
}

static struct sj_maybe whole_watts(double watts)
{
    return sj_known((double)(uint64_t)(watts + 0.5));
}

static struct sj_figure figure_of(const struct sj_account *account, const struct sj_rate *rate)
{
    return (struct sj_figure){
        whole_joules(sj_account_total_uj(account), sj_account_sensed_ns(account)),
        rate->known ? whole_watts(rate->watts) : (struct sj_maybe){0}};
}

static void add_sensor(struct sj_snapshot *snapshot, const struct sj_channel *channel)
{
    const struct sj_counter *counter = &channel->counter;
    struct sj_snapshot_sensor *sensor = &snapshot->sensors[snapshot->nsensors++];

    *sensor = (struct sj_snapshot_sensor){
        .kind = channel->kind,
        .source = channel->source,
        .package = channel->package,
        .die = channel->die,
        .counted = channel->counted,
        .failing = sj_channel_is_failing(channel),
        .asleep = counter->fault == SJ_FAULT_ASLEEP,
        .errors = channel->errors,
        .figure.joules = whole_joules(channel->total_uj, counter->good_ns || channel->total_uj),
        .device = channel->device,
    };
    if (counter->fault)
        return;
    sensor->health = channel->health;
    if (counter->good_ns)
        sensor->figure.watts =
            sj_channel_is_device(channel) ? sj_known(counter->watts) : whole_watts(counter->watts);
    else
        sensor->figure.watts = channel->health.watts;
}

/* Until the accounts have run long enough to give it. */
static struct sj_maybe watts_of_sensors(const struct sj_snapshot *snapshot)
{
    struct sj_maybe sum = {0};

    for (uint32_t i = 0; i < snapshot->nsensors; i++) {
        const struct sj_snapshot_sensor *sensor = &snapshot->sensors[i];
        if (!sensor->counted || !sensor->figure.watts.known)
            continue;
        if (sensor->kind == SJ_KIND_NODE)
            return sensor->figure.watts;
        sum = sj_known(sum.value + sensor->figure.watts.value);
    }
    return sum.known ? whole_watts(sum.value) : sum;
}

static void add_jobs(struct sj_snapshot *snapshot, const struct sj_accounts *accounts)
{
    bool sensed = sj_account_sensed_ns(&accounts->node);

    snapshot->jobs_joules = whole_joules(sj_account_total_uj(&accounts->all_jobs), sensed);
    snapshot->system_joules = whole_joules(sj_account_total_uj(&accounts->system), sensed);
    snapshot->unallocated_joules =
        whole_joules(sj_account_total_uj(&accounts->unallocated), sensed);
    for (const struct sj_job *job = accounts->jobs; job < accounts->jobs + accounts->njobs; job++) {
        if (!job->used || job->superseded)
            continue;
        struct sj_snapshot_job *shown = &snapshot->jobs[snapshot->njobs++];
        *shown = (struct sj_snapshot_job){.id = job->id,
                                          .uid = job->uid,
                                          .suspended = job->suspended,
                                          .devices = job->devices,
                                          .figure = figure_of(&job->account, &job->rate)};
        for (int part = 0; part < SJ_PARTS; part++)
            shown->part_joules[part] =
                whole_joules(job->account.uj[part], job->account.sensed_ns[part]);
    }
}

void sj_snapshot_take(struct sj_snapshot *snapshot, const struct sj_book *book, const char *node)
{
    memset(snapshot, 0, offsetof(struct sj_snapshot, sensors));
    snapshot->as_of_ns = book->divided_ns;
    for (int devices = 1; devices >= 0; devices--)
        for (uint32_t i = 0; i < book->nchannels; i++)
            if (sj_channel_is_device(&book->channels[i]) == devices)
                add_sensor(snapshot, &book->channels[i]);
    snapshot->total = figure_of(&book->accounts.node, &book->node_rate);
    if (!snapshot->total.watts.known)
        snapshot->total.watts = watts_of_sensors(snapshot);
    if (!node)
        return;
    strncpy(snapshot->node, node, sizeof(snapshot->node) - 1);
    add_jobs(snapshot, &book->accounts);
}
