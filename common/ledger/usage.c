/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Getting an account out of the ledger. */
#include "ledger/usage.h"

struct query {
    struct sj_payer payer;
    struct sj_usage usage;
};

static void copy_usage(const struct sj_book *book, void *arg)
{
    struct query *query = arg;
    const struct sj_accounts *accounts = &book->accounts;
    struct sj_usage *usage = &query->usage;

    *usage = (struct sj_usage){0};
    if (query->payer.slot < 0) {
        *usage = (struct sj_usage){.account = accounts->node,
                                   .rate = book->node_rate,
                                   .as_of_ns = book->divided_ns,
                                   .answered = book->node_answered};
        return;
    }
    struct sj_step step = accounts->steps[query->payer.slot];
    if ((uint32_t)query->payer.slot >= accounts->nsteps || step.ticket != query->payer.ticket ||
        step.job >= SJ_MAX_JOBS)
        return;
    const struct sj_job *job = &accounts->jobs[step.job];
    usage->account = query->payer.whole_job ? job->account : step.account;
    usage->rate = query->payer.whole_job ? job->rate : step.rate;
    usage->as_of_ns = sj_max(book->divided_ns, step.paid_ns);
    usage->whole_job = query->payer.whole_job;
    usage->at_ease = step.at_ease;
    usage->answered = step.answered;
}

struct sj_usage sj_usage_read(const struct sj_ledger *ledger, struct sj_payer payer)
{
    struct query query = {.payer = payer};
    uint64_t generation = sj_ledger_read(ledger, copy_usage, &query);

    query.usage.generation = generation;
    return query.usage;
}

bool sj_usage_settle(const struct sj_ledger *ledger, struct sj_payer payer, uint64_t timeout_ns,
                     struct sj_usage *usage)
{
    struct sj_desk *desk = sj_ledger_desk(ledger);
    uint32_t request = payer.slot < 0 ? ++desk->node_asked : ++desk->slots[payer.slot].asked;
    uint64_t deadline_ns = sj_now_ns() + timeout_ns;

    sj_bell_ring(&desk->asks);
    for (;;) {
        uint32_t seen = desk->answers;
        *usage = sj_usage_read(ledger, payer);
        if ((int32_t)(usage->answered - request) >= 0)
            return true;
        if (sj_now_ns() >= deadline_ns)
            return false;
        sj_bell_wait(&desk->answers, seen, deadline_ns);
    }
}

void sj_usage_extrapolate(struct sj_usage *usage, uint64_t now_ns)
{
    struct sj_account *account = &usage->account;
    uint64_t total_uj = sj_account_total_uj(account);
    uint64_t span_ns = sj_min(sj_excess(now_ns, usage->rate.mark_ns), SJ_MAX_GAP_NS);

    if (!usage->rate.known || !total_uj)
        return;
    uint64_t missing_uj =
        sj_excess(usage->rate.mark_uj + sj_energy_uj(usage->rate.watts, span_ns), total_uj);
    double growth = (double)missing_uj / (double)total_uj;
    for (int part = 0; part < SJ_PARTS; part++) {
        uint64_t uj = (uint64_t)(growth * (double)account->uj[part]);
        sj_account_add(account, part, (struct sj_amount){uj, uj}, false);
    }
}
