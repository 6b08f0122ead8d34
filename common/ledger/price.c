/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a CPU second costs on each core. */
#include "ledger/price.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "ledger/fit.h"

/* Busy time comes in ticks of 10 ms, so below this a core's watts for each busy CPU are noise. */
#define MIN_BUSY 0.05
/* What a further thread adds to a core that is awake already, where no counter tells. */
#define SIBLING_COST 0.2
/* Switching costs the voltage squared, which grows about as the frequency does. */
#define REFERENCE_GHZ 2.5
#define MOST_GHZ 6.0
#define LINE_BYTES 64
/* However the fit errs, a core pays this much of what its time alone would cost. */
#define LEAST_SHARE 0.1

struct core {
    double busy; /* in CPUs, so up to 2 with SMT */
    double asleep;
    double giga[SJ_COUNTS];
    double terms[SJ_TERMS];
    double own_watts; /* by its own counter, above a resting core */
};

struct socket {
    bool has_counts;        /* for all its CPUs */
    double terms[SJ_TERMS]; /* of all its cores */
    double own_watts;
    double time_with_watts; /* the time term of the cores that own_watts was read from */
};

struct sj_tariff {
    double floor_watts[SJ_MAX_SOCKETS];     /* of a core with nothing to do */
    struct sj_fit fits[SJ_SOCKET_PARTS][2]; /* the second is of what cores' own counters leave */
    /* Of the second in hand: */
    struct sj_cpuset awake; /* cores, each by its first CPU */
    struct core cores[SJ_MAX_CPUS];
    struct socket sockets[SJ_MAX_SOCKETS];
};

struct sj_tariff *sj_tariff_create(void)
{
    return calloc(1, sizeof(struct sj_tariff));
}

void sj_second_add(struct sj_second *second, const struct sj_layout *layout,
                   const struct sj_interval *interval)
{
    second->ns += interval->ns;
    SJ_FOR_EACH_CPU (cpu, &layout->cpus)
        second->busy_ns[cpu] += interval->busy_ns[cpu];
    for (int socket = 0; socket < layout->nsockets; socket++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++) {
            const struct sj_flow *flow = &interval->flows[socket][part];
            second->inexact[socket][part] |= !flow->known || flow->energy.estimated_uj;
            second->uj[socket][part] += flow->energy.uj;
            second->idle_uj[socket][part] += flow->idle_uj;
        }
    }
}

static void join_threads(struct sj_tariff *tariff, const struct sj_layout *layout,
                         const struct sj_second *second)
{
    tariff->awake = (struct sj_cpuset){0};
    for (int socket = 0; socket < layout->nsockets; socket++)
        tariff->sockets[socket] = (struct socket){true, .terms[SJ_TERM_CONSTANT] = 1};
    SJ_FOR_EACH_CPU (cpu, &layout->cpus) {
        struct core *core = &tariff->cores[layout->core_of[cpu]];
        double busy = (double)second->busy_ns[cpu] / (double)sj_max(second->ns, 1);
        if (cpu == layout->core_of[cpu])
            *core = (struct core){.asleep = 1};
        if (busy > 0)
            sj_cpuset_add(&tariff->awake, layout->core_of[cpu]);
        core->busy += busy;
        core->asleep *= busy < 1 ? 1 - busy : 0;
        for (int i = 0; i < SJ_COUNTS; i++)
            core->giga[i] += second->cpus[cpu].giga[i];
        tariff->sockets[layout->socket_of[cpu]].has_counts &= second->cpus[cpu].has_counts;
    }
}

static void find_floors(struct sj_tariff *tariff, const struct sj_layout *layout,
                        const struct sj_second *second)
{
    double watts[SJ_MAX_SOCKETS] = {0}, resting[SJ_MAX_SOCKETS] = {0};

    SJ_FOR_EACH_CPU (cpu, &layout->cpus) {
        int socket = layout->socket_of[cpu];
        if (!second->cpus[cpu].has_watts || sj_cpuset_has(&tariff->awake, cpu))
            continue;
        watts[socket] += second->cpus[cpu].watts;
        tariff->floor_watts[socket] = watts[socket] / ++resting[socket];
    }
}

static void find_terms(struct core *core, struct socket *socket)
{
    double awake = 1 - core->asleep, ghz = fmin(core->giga[SJ_COUNT_CYCLES] / core->busy, MOST_GHZ);

    core->terms[SJ_TERM_TIME] = awake;
    if (socket->has_counts) {
        core->terms[SJ_TERM_CYCLES] = awake * ghz * ghz / REFERENCE_GHZ;
        core->terms[SJ_TERM_INSTRUCTIONS] = core->giga[SJ_COUNT_INSTRUCTIONS] * ghz / REFERENCE_GHZ;
        core->terms[SJ_TERM_MISSES] = core->giga[SJ_COUNT_MISSES] * LINE_BYTES;
    } else {
        core->terms[SJ_TERM_TIME] += SIBLING_COST * (core->busy - awake);
    }
    for (int term = SJ_TERM_TIME; term < SJ_TERMS; term++)
        socket->terms[term] += core->terms[term];
}

/* A core that stays at 0 W while it works has a dead counter. It is given the others' mean. */
static void find_own_watts(struct sj_tariff *tariff, const struct sj_layout *layout,
                           const struct sj_second *second)
{
    for (int pass = 0; pass < 2; pass++) {
        SJ_FOR_EACH_CPU (cpu, &tariff->awake) {
            const struct sj_cpu_load *load = &second->cpus[cpu];
            struct socket *socket = &tariff->sockets[layout->socket_of[cpu]];
            struct core *core = &tariff->cores[cpu];
            bool read = load->has_watts && load->watts > 0;
            if (pass == 0 && read)
                core->own_watts =
                    fmax(0, load->watts - tariff->floor_watts[layout->socket_of[cpu]]);
            else if (pass == 1 && !read && socket->time_with_watts > 0)
                core->own_watts =
                    core->terms[SJ_TERM_TIME] * socket->own_watts / socket->time_with_watts;
            else
                continue;
            socket->own_watts += core->own_watts;
            socket->time_with_watts += core->terms[SJ_TERM_TIME];
        }
    }
}

/* What a socket's part charges for each term. */
struct rates {
    double own; /* 1 where cores' own counters are part of it, else 0 */
    double weights[SJ_TERMS];
    double least; /* for the time term */
};

static double watts_at(const struct rates *rates, const double terms[SJ_TERMS], double own_watts)
{
    double watts = rates->own * own_watts;

    for (int term = SJ_TERM_TIME; term < SJ_TERMS; term++)
        watts += rates->weights[term] * terms[term];
    return watts;
}

static struct rates find_rates(struct sj_tariff *tariff, const struct sj_second *second, int number,
                               int part)
{
    const struct socket *socket = &tariff->sockets[number];
    bool own = part == SJ_PART_CPU && socket->time_with_watts > 0;
    struct sj_fit *fit = &tariff->fits[part][own];
    struct rates rates = {.own = own};
    double time = socket->terms[SJ_TERM_TIME];
    double watts = sj_watts(second->uj[number][part], second->ns);
    double dynamic_watts = fmax(0, watts - sj_watts(second->idle_uj[number][part], second->ns));

    if (time <= 0)
        return rates;
    /* A nearly idle socket is in deeper sleep states, and off the line of a working one. */
    if (socket->has_counts && !second->inexact[number][part] && time > 0.9)
        sj_fit_add(fit, socket->terms, watts - rates.own * socket->own_watts);
    if (socket->has_counts)
        sj_fit_solve(fit, rates.weights);
    /* Terms that rise together can be given opposite signs, and more work must never cost less. */
    for (int term = SJ_TERM_CYCLES; term < SJ_TERMS; term++)
        rates.weights[term] = fmax(0, rates.weights[term]);
    /* Time takes up what the rest leaves unexplained, but gives back no more than in the fit. */
    double lowest = fmin(0, rates.weights[SJ_TERM_TIME]);
    rates.weights[SJ_TERM_TIME] = 0;
    rates.weights[SJ_TERM_TIME] =
        fmax(lowest, (dynamic_watts - watts_at(&rates, socket->terms, socket->own_watts)) / time);
    rates.least = LEAST_SHARE * dynamic_watts / time;
    return rates;
}

static void price_part(double *prices, struct sj_tariff *tariff, const struct sj_layout *layout,
                       const struct sj_second *second, int part)
{
    struct rates rates[SJ_MAX_SOCKETS];
    double watts[SJ_MAX_SOCKETS] = {0}, busy[SJ_MAX_SOCKETS] = {0};

    for (int socket = 0; socket < layout->nsockets; socket++)
        rates[socket] = find_rates(tariff, second, socket, part);
    SJ_FOR_EACH_CPU (cpu, &tariff->awake) {
        const struct core *core = &tariff->cores[cpu];
        int socket = layout->socket_of[cpu];
        if (core->busy < MIN_BUSY)
            continue;
        double core_watts = fmax(watts_at(&rates[socket], core->terms, core->own_watts),
                                 rates[socket].least * core->terms[SJ_TERM_TIME]);
        prices[cpu] = core_watts / core->busy;
        watts[socket] += core_watts;
        busy[socket] += core->busy;
    }
    SJ_FOR_EACH_CPU (cpu, &layout->cpus) {
        int socket = layout->socket_of[cpu], first = layout->core_of[cpu];
        if (cpu != first)
            prices[cpu] = prices[first];
        else if (tariff->cores[cpu].busy >= MIN_BUSY && watts[socket] > 0)
            prices[cpu] *= busy[socket] / watts[socket];
        else
            prices[cpu] = 1;
    }
}

void sj_price(struct sj_prices *prices, struct sj_tariff *tariff, const struct sj_layout *layout,
              const struct sj_second *second)
{
    join_threads(tariff, layout, second);
    SJ_FOR_EACH_CPU (cpu, &tariff->awake)
        find_terms(&tariff->cores[cpu], &tariff->sockets[layout->socket_of[cpu]]);
    find_floors(tariff, layout, second);
    find_own_watts(tariff, layout, second);
    for (int part = 0; part < SJ_SOCKET_PARTS; part++)
        price_part(prices->of[part], tariff, layout, second, part);
}
