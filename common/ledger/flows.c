/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From each channel's energy to an interval. */
#include "ledger/flows.h"

static struct sj_amount amount_of(const struct sj_energy *energy)
{
    return (struct sj_amount){energy->uj, energy->estimated_uj};
}

/* The dies of one socket together. */
static struct sj_energy sum_socket(const struct sj_book *book, const struct sj_energy *energy,
                                   int socket, enum sj_kind kind)
{
    struct sj_energy sum = {.exact = true};

    for (uint32_t i = 0; i < book->nchannels; i++) {
        const struct sj_channel *channel = &book->channels[i];
        if (channel->kind != kind || channel->socket != socket || !channel->counted)
            continue;
        sum.known |= energy[i].known;
        sum.exact &= energy[i].exact;
        sum.uj += energy[i].uj;
        sum.estimated_uj += energy[i].estimated_uj;
    }
    sum.exact &= sum.known;
    return sum;
}

static struct sj_flow socket_flow(struct sj_energy energy, struct sj_baseline *baseline,
                                  const struct sj_idle_option *option, int sockets,
                                  struct sj_observation seen)
{
    seen.uj = energy.uj;
    seen.exact &= energy.exact;
    sj_baseline_observe(baseline, &seen);
    return (struct sj_flow){
        .known = energy.known,
        .energy = amount_of(&energy),
        .idle_uj = option->set ? sj_energy_uj(option->watts * sockets, seen.ns)
                               : sj_baseline_idle_uj(baseline, &seen),
        .idle_guessed = !option->set && !baseline->learned,
    };
}

static void fill_sockets(struct sj_interval *interval, struct sj_book *book,
                         const struct sj_layout *layout, const struct sj_energy *energy,
                         const struct sj_options *options, bool busy_known)
{
    struct sj_observation seen[SJ_MAX_SOCKETS];

    sj_observe_sockets(seen, layout, interval);
    for (int socket = 0; interval->ns && socket < layout->nsockets; socket++) {
        struct sj_baseline *baselines = book->lasting.baselines[socket];
        /* The options are for each socket, also where one counter covers them all. */
        int sockets = book->lasting.package_of[socket] < 0 ? layout->npackages : 1;
        seen[socket].exact = busy_known;
        interval->flows[socket][SJ_PART_CPU] =
            socket_flow(sum_socket(book, energy, socket, SJ_KIND_CPU), &baselines[SJ_PART_CPU],
                        &options->idle_cpu, sockets, seen[socket]);
        interval->flows[socket][SJ_PART_DRAM] =
            socket_flow(sum_socket(book, energy, socket, SJ_KIND_DRAM), &baselines[SJ_PART_DRAM],
                        &options->idle_dram, sockets, seen[socket]);
    }
}

void sj_flows_fill(struct sj_interval *interval, struct sj_book *book,
                   const struct sj_layout *layout, const struct sj_energy *energy,
                   const struct sj_options *options, bool busy_known)
{
    fill_sockets(interval, book, layout, energy, options, busy_known);
    interval->ndevices = 0;
    interval->meter.known = false;
    for (uint32_t i = 0; i < book->nchannels; i++) {
        const struct sj_channel *channel = &book->channels[i];
        bool known = energy[i].known && channel->counted;
        if (sj_channel_is_device(channel))
            interval->devices[interval->ndevices++] = (struct sj_device_flow){
                known, channel->kind == SJ_KIND_GPU ? SJ_PART_GPU : SJ_PART_NPU,
                amount_of(&energy[i]), !energy[i].exact};
        else if (channel->kind == SJ_KIND_NODE && known)
            interval->meter =
                (struct sj_meter_flow){true, amount_of(&energy[i]), channel->period_ns};
    }
}
