/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter's view of the steps: who came, who went, and what CPU time they used. */
#ifndef SJOULE_LEDGER_ROSTER_H
#define SJOULE_LEDGER_ROSTER_H

#include "ledger/ledger.h"

struct sj_roster;

/* `accounts` may hold the steps that an earlier meter admitted. All arguments must outlive it. */
struct sj_roster *sj_roster_create(struct sj_ledger *ledger, struct sj_accounts *accounts,
                                   const struct sj_layout *layout, const struct sj_root *root);
void sj_roster_destroy(struct sj_roster *roster);

/* By step index. */
const struct sj_cpuset *sj_roster_cpus(const struct sj_roster *roster);
const struct sj_cgroup *sj_roster_cgroup(const struct sj_roster *roster, uint32_t step);
const struct sj_gres *sj_roster_gres(const struct sj_roster *roster, uint32_t step);

/* A settlement calls these three in order. The first comes before the sensors are read, so that
 * no request is answered with readings older than itself. `tick` also looks for dead steps.
 * True if a step that holds devices is starting or ending. */
bool sj_roster_look(struct sj_roster *roster, bool tick);

/* After sj_accrue(): admit new steps, add CPU time, and mark who is due. True if anyone is. */
bool sj_roster_update(struct sj_roster *roster, uint64_t now_ns);

/* After sj_divide(): drop the steps that are gone, and free their slots. */
void sj_roster_retire(struct sj_roster *roster);

unsigned sj_roster_running_jobs(const struct sj_roster *roster);

#endif
