/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What follows the CPUs that are held: the idle share, and the rest of the node. */
#include <string.h>

#include "ledger/charge.h"

#define END UINT16_MAX

struct holdings {
    uint16_t first_step[SJ_MAX_JOBS], next_step[SJ_MAX_STEPS];
    uint16_t jobs_on[SJ_MAX_CPUS]; /* running jobs that hold the CPU */
    /* About the job in hand, and valid for the CPUs that bear its stamp: */
    uint16_t stamp[SJ_MAX_CPUS], top_steps[SJ_MAX_CPUS];
    uint8_t top_kind[SJ_MAX_CPUS];
    uint16_t current;
};

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument
#define FOR_EACH_STEP_OF(step, held, job)                                                          \
    for (unsigned step = (held)->first_step[job]; (step) != END; (step) = (held)->next_step[step])
// NOLINTEND(bugprone-macro-parentheses)

/* Each socket's idle energy and the node's other energy, and what is left of them. */
struct idle {
    uint64_t other_uj;
    struct sj_amount other_left;
    int cpus;
    uint64_t whole_uj[SJ_MAX_SOCKETS][SJ_SOCKET_PARTS];
    struct sj_amount left[SJ_MAX_SOCKETS][SJ_SOCKET_PARTS];
};

static bool is_running(const struct sj_job *job)
{
    return job->used && !job->suspended;
}

uint32_t sj_find_owner(const struct sj_accounts *accounts)
{
    uint32_t only = 0;

    for (uint32_t job = 0; job < accounts->njobs; job++) {
        if (!is_running(&accounts->jobs[job]))
            continue;
        if (only || !accounts->jobs[job].whole_node)
            return 0;
        only = job + 1;
    }
    return only;
}

/* Stamp the job's CPUs and note which of its steps rank highest on each. */
static void survey(struct holdings *held, const struct sj_accounts *accounts,
                   const struct sj_site *site, unsigned job, bool count_job)
{
    held->current++;
    FOR_EACH_STEP_OF (step, held, job) {
        uint8_t kind = accounts->steps[step].kind;
        SJ_FOR_EACH_CPU (cpu, &site->step_cpus[step]) {
            bool first = held->stamp[cpu] != held->current;
            held->stamp[cpu] = held->current;
            held->jobs_on[cpu] += first && count_job;
            if (first || kind > held->top_kind[cpu]) {
                held->top_kind[cpu] = kind;
                held->top_steps[cpu] = 1;
            } else if (kind == held->top_kind[cpu]) {
                held->top_steps[cpu]++;
            }
        }
    }
}

static void find_holdings(struct holdings *held, const struct sj_accounts *accounts,
                          const struct sj_site *site)
{
    memset(held->first_step, 0xFF, accounts->njobs * sizeof(*held->first_step));
    memset(held->jobs_on, 0, sizeof(held->jobs_on));
    memset(held->stamp, 0, sizeof(held->stamp));
    held->current = 0;
    for (unsigned step = 0; step < accounts->nsteps; step++) {
        if (!accounts->steps[step].used)
            continue;
        held->next_step[step] = held->first_step[accounts->steps[step].job];
        held->first_step[accounts->steps[step].job] = (uint16_t)step;
    }
    for (unsigned job = 0; job < accounts->njobs; job++)
        if (is_running(&accounts->jobs[job]))
            survey(held, accounts, site, job, true);
}

/* Move the interval's energy into the pools, and take the idle part out again. */
static void split_idle(struct idle *idle, struct sj_window *window, int nsockets,
                       const struct sj_interval *interval)
{
    for (int socket = 0; socket < nsockets; socket++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++) {
            const struct sj_flow *flow = &interval->flows[socket][part];
            struct sj_pool *pool = &window->pools[socket][part];
            struct sj_amount amount = {0};
            if (flow->known) {
                pool->dynamic.uj += flow->energy.uj;
                pool->dynamic.estimated_uj += flow->energy.estimated_uj;
                pool->idle_due_uj += flow->idle_uj;
                amount = sj_amount_take(&pool->dynamic, pool->idle_due_uj);
                pool->idle_due_uj -= amount.uj;
            }
            if (flow->idle_guessed)
                amount.estimated_uj = amount.uj;
            idle->whole_uj[socket][part] = amount.uj;
            idle->left[socket][part] = amount;
        }
    }
}

/* The job has just been surveyed. Every CPU of a job belongs to some step, so charging the steps
 * charges the job. */
static void accrue_step(struct sj_accounts *accounts, const struct sj_site *site,
                        const struct holdings *held, unsigned index, struct idle *idle,
                        const struct sj_interval *interval)
{
    const struct sj_layout *layout = site->layout;
    struct sj_step *step = &accounts->steps[index];
    double cpus[SJ_MAX_SOCKETS], busy_ns = 0, all_cpus = 0;

    memset(cpus, 0, (size_t)layout->nsockets * sizeof(*cpus));
    SJ_FOR_EACH_CPU (cpu, &site->step_cpus[index]) {
        if (step->kind != held->top_kind[cpu] || !sj_cpuset_has(&layout->cpus, cpu))
            continue;
        double share = 1.0 / (held->jobs_on[cpu] * held->top_steps[cpu]);
        cpus[layout->socket_of[cpu]] += share;
        all_cpus += share;
        busy_ns += share * (double)interval->busy_ns[cpu];
    }
    if (!step->timed)
        step->unpaid_ns += (uint64_t)busy_ns;
    if (idle->other_uj && all_cpus > 0) {
        uint64_t uj = (uint64_t)((double)idle->other_uj * all_cpus / idle->cpus);
        sj_charge_step(accounts, step, SJ_PART_OTHER, sj_amount_take(&idle->other_left, uj), false);
    }
    for (int socket = 0; site->charge_idle && socket < layout->nsockets; socket++) {
        for (int part = 0; cpus[socket] > 0 && part < SJ_SOCKET_PARTS; part++) {
            double uj =
                (double)idle->whole_uj[socket][part] * cpus[socket] / layout->cpus_on[socket];
            struct sj_amount amount = sj_amount_take(&idle->left[socket][part], (uint64_t)uj);
            sj_charge_step(accounts, step, part, amount, true);
        }
    }
}

static void add_time(struct sj_account *account, const struct sj_account *time)
{
    for (int part = 0; part < SJ_PARTS; part++)
        account->sensed_ns[part] += time->sensed_ns[part];
    account->metered_ns += time->metered_ns;
}

static void accrue_time(struct sj_accounts *accounts, const struct sj_layout *layout,
                        const struct sj_interval *interval, bool other_known)
{
    struct sj_account time = {0};
    bool all = true;

    for (int socket = 0; socket < layout->nsockets; socket++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++)
            if (interval->flows[socket][part].known)
                time.sensed_ns[part] = interval->ns;
        all &= interval->flows[socket][SJ_PART_CPU].known || !layout->cpus_on[socket];
    }
    for (unsigned device = 0; device < interval->ndevices; device++)
        if (interval->devices[device].known)
            time.sensed_ns[interval->devices[device].part] = interval->ns;
    time.sensed_ns[SJ_PART_OTHER] = other_known ? interval->ns : 0;
    time.metered_ns =
        all && time.sensed_ns[SJ_PART_CPU] ? interval->ns : time.sensed_ns[SJ_PART_OTHER];
    add_time(&accounts->node, &time);
    for (unsigned job = 0; job < accounts->njobs; job++)
        if (accounts->jobs[job].used)
            add_time(&accounts->jobs[job].account, &time);
    for (unsigned step = 0; step < accounts->nsteps; step++)
        if (accounts->steps[step].used)
            add_time(&accounts->steps[step].account, &time);
}

void sj_accrue(struct sj_accounts *accounts, const struct sj_site *site,
               const struct sj_interval *interval)
{
    const struct sj_layout *layout = site->layout;
    struct sj_window *window = &accounts->window;
    uint32_t owner = sj_find_owner(accounts);
    struct holdings held;
    struct idle idle;

    if (owner != window->owner)
        sj_divide(accounts, site, true);
    window->owner = owner;
    SJ_FOR_EACH_CPU (cpu, &layout->cpus)
        window->busy_ns[cpu] += interval->busy_ns[cpu];
    split_idle(&idle, window, layout->nsockets, interval);
    bool other_known =
        sj_accrue_other(&accounts->other, layout->nsockets, interval, &idle.other_left);
    idle.other_uj = idle.other_left.uj;
    idle.cpus = sj_cpuset_count(&layout->cpus);
    find_holdings(&held, accounts, site);
    for (unsigned job = 0; job < accounts->njobs; job++) {
        if (!is_running(&accounts->jobs[job]))
            continue;
        survey(&held, accounts, site, job, false);
        FOR_EACH_STEP_OF (step, &held, job)
            accrue_step(accounts, site, &held, step, &idle, interval);
    }
    struct sj_account *rest = sj_owner_or(accounts, &accounts->unallocated);
    for (int socket = 0; socket < layout->nsockets; socket++)
        for (int part = 0; part < SJ_SOCKET_PARTS; part++)
            sj_charge(accounts, site->charge_idle ? rest : &accounts->unallocated, part,
                      idle.left[socket][part], true);
    sj_charge(accounts, rest, SJ_PART_OTHER, idle.other_left, false);
    sj_accrue_devices(accounts, site, interval);
    accrue_time(accounts, layout, interval, other_known);
}
