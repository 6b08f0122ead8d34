/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's place in the ledger. */
#include "ledger/tenant.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The meter ticks once a second, so older values mean that it is away. */
#define FRESH_NS (1500 * SJ_MS)
/* A final value may lack a ten-thousandth of the step's life. Tasks that end together then share
 * a settlement. */
#define FINAL_FRACTION 10000

struct sj_tenant {
    struct sj_ledger *ledger;
    struct sj_slot *slot;
    struct sj_payer payer;
    uint64_t joined_ns;
    uint64_t ignored_at; /* 1 + the generation at which a request went unanswered */
};

static int claim_slot(struct sj_ledger *ledger)
{
    struct sj_desk *desk = sj_ledger_desk(ledger);

    for (unsigned index = 0; index < SJ_MAX_STEPS; index++) {
        if (desk->slots[index].state != SJ_SLOT_FREE || !sj_ledger_lock(ledger, index))
            continue;
        if (desk->slots[index].state == SJ_SLOT_FREE)
            return (int)index;
        sj_ledger_unlock(ledger, index);
    }
    return -1;
}

struct sj_tenant *sj_tenant_join(struct sj_ledger *ledger, const struct sj_step_info *info,
                                 struct sj_error *err)
{
    struct sj_desk *desk = sj_ledger_desk(ledger);
    struct sj_tenant *tenant = malloc(sizeof(*tenant));
    int index = tenant ? claim_slot(ledger) : -1;

    if (index < 0) {
        sj_errprintf(err, "out of memory, or more than %d steps on this node", SJ_MAX_STEPS);
        free(tenant);
        errno = ENOSPC;
        return NULL;
    }
    struct sj_slot *slot = &desk->slots[index];
    slot->info = *info;
    slot->ticket = ++desk->tickets;
    slot->asked = 0;
    slot->suspended = false;
    *tenant = (struct sj_tenant){
        .ledger = ledger,
        .slot = slot,
        .payer = {index, slot->ticket, info->kind == SJ_STEP_EXTERN},
        .joined_ns = sj_now_ns(),
    };
    uint32_t nslots = desk->nslots;
    while (nslots <= (uint32_t)index &&
           !atomic_compare_exchange_weak(&desk->nslots, &nslots, (uint32_t)index + 1))
        continue;
    slot->state = SJ_SLOT_LIVE;
    sj_bell_ring(&desk->asks);
    return tenant;
}

void sj_tenant_leave(struct sj_tenant *tenant)
{
    uint32_t live = SJ_SLOT_LIVE;

    if (atomic_compare_exchange_strong(&tenant->slot->state, &live, SJ_SLOT_ENDED))
        sj_bell_ring(&sj_ledger_desk(tenant->ledger)->asks);
}

void sj_tenant_destroy(struct sj_tenant *tenant)
{
    if (tenant)
        sj_tenant_leave(tenant);
    free(tenant);
}

struct sj_slot *sj_tenant_slot(const struct sj_tenant *tenant)
{
    return tenant->slot;
}

struct sj_payer sj_tenant_payer(const struct sj_tenant *tenant)
{
    return tenant->payer;
}

/* Only one is woken, and one of this job, which will last as long as the request does. */
static void call_standby(const struct sj_tenant *tenant)
{
    struct sj_slot *slots = sj_ledger_desk(tenant->ledger)->slots;

    for (uint32_t i = 0; i < sj_ledger_slots_in_use(tenant->ledger); i++) {
        if (slots[i].state == SJ_SLOT_LIVE && slots[i].info.job_id == tenant->slot->info.job_id &&
            slots[i].info.standby && sj_ledger_is_locked(tenant->ledger, i)) {
            sj_bell_ring(&slots[i].bell);
            return;
        }
    }
}

struct sj_usage sj_tenant_poll(struct sj_tenant *tenant, bool final)
{
    struct sj_usage usage = sj_usage_read(tenant->ledger, tenant->payer);
    uint64_t now_ns = sj_now_ns();
    uint64_t fresh_ns = final ? (now_ns - tenant->joined_ns) / FINAL_FRACTION : FRESH_NS;

    if (sj_excess(now_ns, sj_max(usage.as_of_ns, tenant->joined_ns)) <= sj_min(fresh_ns, FRESH_NS))
        return usage;
    if (!sj_ledger_is_locked(tenant->ledger, SJ_LOCK_METER))
        call_standby(tenant);
    /* A meter that is stuck costs a step one wait, not one for each of its tasks. */
    uint64_t timeout_ns = tenant->ignored_at == usage.generation + 1 ? 0 : SJ_ANSWER_NS;
    if (sj_usage_settle(tenant->ledger, tenant->payer, timeout_ns, &usage))
        return usage;
    tenant->ignored_at = usage.generation + 1;
    if (final)
        sj_usage_extrapolate(&usage, now_ns);
    return usage;
}

bool sj_tenant_await_others(const struct sj_tenant *tenant, uint64_t timeout_ns)
{
    const struct sj_slot *slots = sj_ledger_desk(tenant->ledger)->slots;
    uint64_t deadline_ns = sj_now_ns() + timeout_ns;

    for (uint32_t i = 0; i < sj_ledger_slots_in_use(tenant->ledger); i++) {
        while (&slots[i] != tenant->slot && slots[i].info.job_id == tenant->slot->info.job_id &&
               sj_ledger_is_locked(tenant->ledger, i)) {
            if (sj_now_ns() >= deadline_ns)
                return false;
            usleep(2000);
        }
    }
    return true;
}
