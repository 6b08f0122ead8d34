/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Getting an account out of the ledger, fresh enough and in bounded time. */
#ifndef SJOULE_LEDGER_USAGE_H
#define SJOULE_LEDGER_USAGE_H

#include "ledger/ledger.h"

/* The longest that anyone waits for the meter. */
#define SJ_ANSWER_NS (50 * SJ_MS)

struct sj_usage {
    struct sj_account account;
    struct sj_rate rate;
    uint64_t as_of_ns; /* the account is complete up to here; 0 if there is none yet */
    bool whole_job, at_ease;
    uint32_t answered;
    uint64_t generation;
};

/* Whose account: a slot's step, or its job, or with slot -1 the node. */
struct sj_payer {
    int slot;
    uint64_t ticket;
    bool whole_job;
};

/* What was last published. No system call. */
struct sj_usage sj_usage_read(const struct sj_ledger *ledger, struct sj_payer payer);

/* Ask for a settlement, and wait for it up to timeout_ns. Fills in `usage` either way. */
bool sj_usage_settle(const struct sj_ledger *ledger, struct sj_payer payer, uint64_t timeout_ns,
                     struct sj_usage *usage);

/* Carry the account forward to now_ns at its last power, as an estimate. */
void sj_usage_extrapolate(struct sj_usage *usage, uint64_t now_ns);

#endif
