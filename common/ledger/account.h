/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job, a step or the node has been charged. */
#ifndef SJOULE_LEDGER_ACCOUNT_H
#define SJOULE_LEDGER_ACCOUNT_H

#include <stdbool.h>
#include <stdint.h>

enum sj_part {
    SJ_PART_CPU,
    SJ_PART_DRAM,
    SJ_PART_GPU,
    SJ_PART_NPU,
    SJ_PART_OTHER, /* a whole-node meter, less the parts inside it */
    SJ_PARTS
};

/* The first two are measured, and divided, socket by socket. */
#define SJ_SOCKET_PARTS 2

/* Every member only ever grows. */
struct sj_account {
    uint64_t uj[SJ_PARTS];
    uint64_t sensed_ns[SJ_PARTS]; /* time that the part had a sensor; while 0, its uj is absent */
    uint64_t idle_uj;             /* how much of the total is the idle share */
    uint64_t estimated_uj;        /* how much of it bridges a gap or rests on a guess */
    uint64_t metered_ns;          /* time that every socket had a sensor */
};

/* Energy on its way to an account. */
struct sj_amount {
    uint64_t uj, estimated_uj;
};

/* Power over the last second or so. */
struct sj_rate {
    uint64_t mark_uj, mark_sensed_ns, mark_ns; /* the account when `watts` was worked out */
    double watts;
    bool known;
};

const char *sj_part_name(enum sj_part part);

uint64_t sj_account_total_uj(const struct sj_account *account);

/* Time that any part had a sensor. */
uint64_t sj_account_sensed_ns(const struct sj_account *account);

void sj_account_add(struct sj_account *account, enum sj_part part, struct sj_amount amount,
                    bool idle);

/* Take up to uj out of the purse, with its due part of what is estimated. */
struct sj_amount sj_amount_take(struct sj_amount *purse, uint64_t uj);

void sj_rate_update(struct sj_rate *rate, const struct sj_account *account, uint64_t now_ns);

#endif
