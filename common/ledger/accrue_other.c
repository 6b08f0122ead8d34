/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rest of the node: what a whole-node meter reads above the parts inside it. */
#include "base/units.h"
#include "ledger/charge.h"

/* A meter lags the parts by up to its period, so over less the difference is mostly that lag. */
#define PERIODS 10
#define MIN_SPAN_NS (2 * SJ_SECOND)

static bool add_parts(int nsockets, const struct sj_interval *interval, uint64_t *uj)
{
    bool any = false;

    for (int socket = 0; socket < nsockets; socket++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++) {
            const struct sj_flow *flow = &interval->flows[socket][part];
            *uj += flow->known ? flow->energy.uj : 0;
            any |= flow->known;
        }
    }
    for (unsigned device = 0; device < interval->ndevices; device++) {
        const struct sj_device_flow *flow = &interval->devices[device];
        *uj += flow->known ? flow->energy.uj : 0;
        any |= flow->known;
    }
    return any;
}

bool sj_accrue_other(struct sj_other *other, int nsockets, const struct sj_interval *interval,
                     struct sj_amount *amount)
{
    const struct sj_meter_flow *meter = &interval->meter;

    *amount = meter->known ? meter->energy : (struct sj_amount){0};
    if (!meter->known || !add_parts(nsockets, interval, &other->parts_uj)) {
        *other = (struct sj_other){0};
        return meter->known;
    }
    other->meter_uj += meter->energy.uj;
    other->span_ns += interval->ns;
    other->span_estimated |= meter->energy.estimated_uj > 0;
    if (other->span_ns >= sj_max(PERIODS * meter->period_ns, MIN_SPAN_NS))
        *other = (struct sj_other){
            .known = true,
            .estimated = other->span_estimated,
            .watts = sj_watts(sj_excess(other->meter_uj, other->parts_uj), other->span_ns)};
    amount->uj = sj_energy_uj(other->watts, interval->ns);
    amount->estimated_uj = other->estimated ? amount->uj : 0;
    return other->known;
}
