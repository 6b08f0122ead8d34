/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Feeding a trace to sjoule's pure functions. Each job has one step, at the same index. */
#include <stdlib.h>
#include <string.h>

#include "bench/accuracy/methods.h"
#include "ledger/baseline.h"
#include "ledger/price.h"

struct ours {
    const struct family *family;
    int cores;
    bool was_shared; /* the meter reads cores only between two ticks with several jobs */
    struct sj_layout layout;
    struct sj_cpuset step_cpus[MAX_RUNNING];
    struct sj_baseline baselines[SOCKETS][SJ_SOCKET_PARTS];
    struct sj_tariff *tariff;
    struct sj_second second;
    struct sj_prices prices;
    struct sj_site site;
    struct sj_interval interval;
    struct sj_accounts accounts;
};

struct ours *ours_create(const struct family *family, int cores)
{
    struct ours *ours = calloc(1, sizeof(*ours));

    if (!ours || !(ours->tariff = sj_tariff_create()))
        abort();
    ours->family = family;
    ours->cores = cores;
    ours->layout.nsockets = ours->layout.npackages = SOCKETS;
    for (int cpu = 0; cpu < cores * THREADS; cpu++) {
        sj_cpuset_add(&ours->layout.cpus, cpu);
        ours->layout.socket_of[cpu] = (uint8_t)(cpu * SOCKETS / (cores * THREADS));
        ours->layout.core_of[cpu] = (uint16_t)(cpu - cpu % THREADS);
        ours->layout.cpus_on[ours->layout.socket_of[cpu]]++;
    }
    ours->site = (struct sj_site){&ours->layout, ours->step_cpus, .charge_idle = true};
    ours->accounts.njobs = ours->accounts.nsteps = MAX_RUNNING;
    return ours;
}

void ours_destroy(struct ours *ours)
{
    free(ours->tariff);
    free(ours);
}

static void enrol(struct ours *ours, const struct seen *seen)
{
    for (uint16_t at = 0; at < MAX_RUNNING; at++) {
        uint32_t id = seen->jobs[at].id;
        if (ours->accounts.jobs[at].id == id)
            continue;
        ours->accounts.jobs[at] = (struct sj_job){.id = id, .used = id};
        ours->accounts.steps[at] =
            (struct sj_step){.job = at, .kind = SJ_STEP_SCRIPT, .used = id, .timed = true};
        ours->step_cpus[at] = seen->jobs[at].cpus;
    }
}

static void fill_interval(struct ours *ours, const struct seen *seen)
{
    struct sj_observation sockets[SJ_MAX_SOCKETS];

    ours->interval.ns = seen->ns;
    memcpy(ours->interval.busy_ns, seen->busy_ns, sizeof(seen->busy_ns));
    sj_observe_sockets(sockets, &ours->layout, &ours->interval);
    for (int socket = 0; socket < SOCKETS; socket++) {
        for (int part = 0; part < (ours->family->amd ? 1 : SJ_SOCKET_PARTS); part++) {
            struct sj_baseline *baseline = &ours->baselines[socket][part];
            struct sj_observation *one = &sockets[socket];
            one->uj = seen->uj[socket][part];
            one->exact = true;
            sj_baseline_observe(baseline, one);
            ours->interval.flows[socket][part] = (struct sj_flow){
                true, !baseline->learned, {one->uj, 0}, sj_baseline_idle_uj(baseline, one)};
        }
    }
}

/* A second lasts one second here, so what it adds up is a rate too. */
static void add_counters(struct ours *ours, const struct seen *seen)
{
    SJ_FOR_EACH_CPU (cpu, &ours->layout.cpus) {
        struct sj_cpu_load *load = &ours->second.cpus[cpu];
        load->has_watts = ours->family->amd && cpu % THREADS == 0;
        load->watts += load->has_watts ? seen->core_joules[cpu / THREADS] : 0;
        load->has_counts = ours->family->has_pmu;
        for (int i = 0; i < SJ_COUNTS; i++)
            load->giga[i] += seen->counts[cpu][i] / 1e9;
    }
}

static int running_jobs(const struct seen *seen)
{
    int count = 0;

    for (int at = 0; at < MAX_RUNNING; at++)
        count += seen->jobs[at].id != 0;
    return count;
}

void ours_settle(struct ours *ours, const struct seen *seen)
{
    enrol(ours, seen);
    fill_interval(ours, seen);
    sj_second_add(&ours->second, &ours->layout, &ours->interval);
    add_counters(ours, seen);
    if (seen->tick) {
        bool shared = running_jobs(seen) > 1, priced = shared && ours->was_shared;
        if (priced)
            sj_price(&ours->prices, ours->tariff, &ours->layout, &ours->second);
        ours->site.prices = priced ? &ours->prices : NULL;
        ours->was_shared = shared;
        memset(&ours->second, 0, sizeof(ours->second));
    }
    sj_accrue(&ours->accounts, &ours->site, &ours->interval);
    for (int at = 0; at < MAX_RUNNING; at++) {
        ours->accounts.steps[at].unpaid_ns += seen->jobs[at].cpu_ns;
        ours->accounts.jobs[at].due = seen->jobs[at].ends;
    }
    sj_divide(&ours->accounts, &ours->site, seen->tick);
}

struct bill ours_bill(const struct ours *ours, int at)
{
    const struct sj_account *account = &ours->accounts.jobs[at].account;

    return (struct bill){(double)sj_account_total_uj(account) / 1e6,
                         (double)account->idle_uj / 1e6};
}
