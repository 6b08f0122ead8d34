/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of attribution share. Private to them. */
#ifndef SJOULE_LEDGER_CHARGE_H
#define SJOULE_LEDGER_CHARGE_H

#include "ledger/attribution.h"

/* Charge the node and one of its three: a job, system or unallocated. */
void sj_charge(struct sj_accounts *accounts, struct sj_account *payer, enum sj_part part,
               struct sj_amount amount, bool idle);

/* The same for a step, and through it its job. */
void sj_charge_step(struct sj_accounts *accounts, struct sj_step *step, enum sj_part part,
                    struct sj_amount amount, bool idle);

/* The job that has the node to itself, or else `otherwise`. */
struct sj_account *sj_owner_or(struct sj_accounts *accounts, struct sj_account *otherwise);

/* Charge each accelerator to those who hold it. */
void sj_accrue_devices(struct sj_accounts *accounts, const struct sj_site *site,
                       const struct sj_interval *interval);

/* What the node's meter reads above the parts, for this interval. False while that is unknown. */
bool sj_accrue_other(struct sj_other *other, int nsockets, const struct sj_interval *interval,
                     struct sj_amount *amount);

#endif
