/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Dynamic energy: it follows activity. */
#include <string.h>

#include "ledger/charge.h"

/* How far a cgroup's CPU time can run ahead of one CPU's busy time by rounding alone. */
#define TICK_SLACK_NS 20e6
/* No CPU draws this much. Without a limit, a job that woke for a moment on a quiet socket would
 * pay for all the noise in its idle power. */
#define MAX_CPU_WATTS 500.0

typedef double by_pool[SJ_MAX_SOCKETS][SJ_SOCKET_PARTS];

/* Activity is CPU time in nanoseconds, times the price of the CPU. */
struct activity {
    by_pool busy;   /* all that ran, less what was paid early */
    by_pool claims; /* what steps ran */
    /* Where a nanosecond outside a step's own CPUs is taken to have been spent, as activity. */
    by_pool stray;
};

static void add_activity(by_pool weights, const struct sj_site *site, int cpu, double ns)
{
    for (int part = 0; part < SJ_SOCKET_PARTS; part++)
        weights[site->layout->socket_of[cpu]][part] +=
            site->prices ? ns * site->prices->of[part][cpu] : ns;
}

/* Spread a step's CPU time over its CPUs by how busy they were, into `weights` and, if not NULL,
 * `claimed_ns` by CPU. Returns the time that they cannot hold: nothing confines a step
 * without ConstrainCores, so it may have run elsewhere. */
static double spread(const struct sj_accounts *accounts, const struct sj_site *site, unsigned index,
                     by_pool weights, double *claimed_ns)
{
    const struct sj_layout *layout = site->layout;
    const uint64_t *busy_ns = accounts->window.busy_ns;
    double unpaid_ns = (double)accounts->steps[index].unpaid_ns, held_ns = 0, cpus = 0;
    double slack_ns = TICK_SLACK_NS;

    SJ_FOR_EACH_CPU (cpu, &site->step_cpus[index]) {
        if (sj_cpuset_has(&layout->cpus, cpu)) {
            held_ns += (double)busy_ns[cpu];
            slack_ns += busy_ns[cpu] ? TICK_SLACK_NS : 0;
            cpus++;
        }
    }
    double room_ns = cpus > 0 ? held_ns + slack_ns : 0;
    double own_ns = unpaid_ns < room_ns ? unpaid_ns : room_ns;
    SJ_FOR_EACH_CPU (cpu, &site->step_cpus[index]) {
        if (!sj_cpuset_has(&layout->cpus, cpu))
            continue;
        double ns = held_ns > 0 ? own_ns * (double)busy_ns[cpu] / held_ns : own_ns / cpus;
        add_activity(weights, site, cpu, ns);
        if (claimed_ns)
            claimed_ns[cpu] += ns;
    }
    return unpaid_ns - own_ns;
}

static void find_activity(struct activity *activity, const struct sj_accounts *accounts,
                          const struct sj_site *site)
{
    const struct sj_layout *layout = site->layout;
    double claimed_ns[SJ_MAX_CPUS] = {0}, stray_ns = 0, unexplained_ns = 0;

    *activity = (struct activity){0};
    for (unsigned step = 0; step < accounts->nsteps; step++)
        if (accounts->steps[step].used && accounts->steps[step].unpaid_ns)
            stray_ns += spread(accounts, site, step, activity->claims, claimed_ns);
    SJ_FOR_EACH_CPU (cpu, &layout->cpus) {
        double busy_ns = (double)accounts->window.busy_ns[cpu];
        double spare_ns = busy_ns > claimed_ns[cpu] ? busy_ns - claimed_ns[cpu] : 0;
        add_activity(activity->busy, site, cpu, busy_ns);
        add_activity(activity->stray, site, cpu, spare_ns);
        unexplained_ns += spare_ns;
    }
    for (int socket = 0; socket < layout->nsockets; socket++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++) {
            double *stray = &activity->stray[socket][part];
            activity->busy[socket][part] -= accounts->window.paid_weight[socket][part];
            *stray = unexplained_ns > 0 ? *stray / unexplained_ns : 0;
            activity->claims[socket][part] += stray_ns * *stray;
        }
    }
}

static double uj_per_weight(const struct activity *activity, int socket, int part,
                            const struct sj_pool *pool)
{
    double busy = activity->busy[socket][part], claims = activity->claims[socket][part];
    double weight = busy > claims ? busy : claims, limit = MAX_CPU_WATTS / 1e3;

    return (double)pool->dynamic.uj < weight * limit ? (double)pool->dynamic.uj / weight : limit;
}

static void pay_step(struct sj_accounts *accounts, const struct sj_site *site, unsigned index,
                     const struct activity *activity, by_pool rates)
{
    struct sj_step *step = &accounts->steps[index];
    int nsockets = site->layout->nsockets;
    by_pool weights;

    memset(weights, 0, (size_t)nsockets * sizeof(*weights));
    double stray_ns = spread(accounts, site, index, weights, NULL);
    for (int socket = 0; socket < nsockets; socket++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++) {
            double weight = weights[socket][part] + stray_ns * activity->stray[socket][part];
            if (weight <= 0)
                continue;
            accounts->window.paid_weight[socket][part] += weight;
            struct sj_amount amount = sj_amount_take(&accounts->window.pools[socket][part].dynamic,
                                                     (uint64_t)(weight * rates[socket][part]));
            sj_charge_step(accounts, step, part, amount, false);
        }
    }
    step->unpaid_ns = 0;
}

static void close_window(struct sj_accounts *accounts, const struct sj_layout *layout)
{
    struct sj_window *window = &accounts->window;
    struct sj_account *rest = sj_owner_or(accounts, &accounts->system);

    for (int socket = 0; socket < layout->nsockets; socket++)
        for (int part = 0; part < SJ_SOCKET_PARTS; part++)
            sj_charge(accounts, rest, part, window->pools[socket][part].dynamic, false);
    memset(window->pools, 0, sizeof(window->pools));
    memset(window->paid_weight, 0, sizeof(window->paid_weight));
    memset(window->busy_ns, 0, sizeof(window->busy_ns));
}

void sj_divide(struct sj_accounts *accounts, const struct sj_site *site, bool everyone)
{
    uint32_t owner = accounts->window.owner;
    by_pool rates;
    struct activity activity;

    everyone |= owner && accounts->jobs[owner - 1].due;
    find_activity(&activity, accounts, site);
    for (int socket = 0; socket < site->layout->nsockets; socket++)
        for (int part = 0; part < SJ_SOCKET_PARTS; part++)
            rates[socket][part] =
                uj_per_weight(&activity, socket, part, &accounts->window.pools[socket][part]);
    for (unsigned index = 0; index < accounts->nsteps; index++) {
        struct sj_step *step = &accounts->steps[index];
        if (step->used && step->unpaid_ns &&
            (everyone || step->due || accounts->jobs[step->job].due))
            pay_step(accounts, site, index, &activity, rates);
        step->due = false;
    }
    for (unsigned job = 0; job < accounts->njobs; job++)
        accounts->jobs[job].due = false;
    if (everyone)
        close_window(accounts, site->layout);
}
