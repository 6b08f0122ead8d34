/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's place in the ledger. It opens no sensor and never waits long. */
#ifndef SJOULE_LEDGER_TENANT_H
#define SJOULE_LEDGER_TENANT_H

#include "ledger/usage.h"

struct sj_tenant;

/* Take a slot; the ledger must outlive the tenant. Does not wait for the meter: CPU time counts
 * from the birth of the step's cgroup. */
struct sj_tenant *sj_tenant_join(struct sj_ledger *ledger, const struct sj_step_info *info,
                                 struct sj_error *err);

/* Stop holding CPUs. The slot stays locked until the ledger is closed or the process ends. */
void sj_tenant_leave(struct sj_tenant *tenant);
void sj_tenant_destroy(struct sj_tenant *tenant);

struct sj_slot *sj_tenant_slot(const struct sj_tenant *tenant);
struct sj_payer sj_tenant_payer(const struct sj_tenant *tenant);

/* The step's account; for an extern step, its whole job's on this node. A poll takes what the last
 * tick published, with no system call. A final one has the meter settle first, and estimates if
 * that takes over SJ_ANSWER_NS. Not for use by two threads at once. */
struct sj_usage sj_tenant_poll(struct sj_tenant *tenant, bool final);

/* Wait until the processes of the job's other steps are gone. False if the time ran out. */
bool sj_tenant_await_others(const struct sj_tenant *tenant, uint64_t timeout_ns);

#endif
