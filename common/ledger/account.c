/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arithmetic on accounts. */
#include "ledger/account.h"

#include "base/units.h"

#define MIN_RATE_SPAN_NS (250 * SJ_MS)

const char *sj_part_name(enum sj_part part)
{
    static const char *const names[SJ_PARTS] = {"cpu", "dram", "gpu", "npu", "other"};

    return names[part];
}

uint64_t sj_account_total_uj(const struct sj_account *account)
{
    uint64_t total = 0;

    for (int part = 0; part < SJ_PARTS; part++)
        total += account->uj[part];
    return total;
}

uint64_t sj_account_sensed_ns(const struct sj_account *account)
{
    uint64_t longest = 0;

    for (int part = 0; part < SJ_PARTS; part++)
        longest = sj_max(longest, account->sensed_ns[part]);
    return longest;
}

void sj_account_add(struct sj_account *account, enum sj_part part, struct sj_amount amount,
                    bool idle)
{
    account->uj[part] += amount.uj;
    account->estimated_uj += amount.estimated_uj;
    account->idle_uj += idle ? amount.uj : 0;
}

struct sj_amount sj_amount_take(struct sj_amount *purse, uint64_t uj)
{
    struct sj_amount taken = {sj_min(uj, purse->uj), 0};

    if (purse->estimated_uj && taken.uj)
        taken.estimated_uj =
            (uint64_t)((unsigned __int128)taken.uj * purse->estimated_uj / purse->uj);
    purse->uj -= taken.uj;
    purse->estimated_uj -= taken.estimated_uj;
    return taken;
}

void sj_rate_update(struct sj_rate *rate, const struct sj_account *account, uint64_t now_ns)
{
    uint64_t uj = sj_account_total_uj(account), sensed_ns = sj_account_sensed_ns(account);

    if (now_ns - rate->mark_ns < MIN_RATE_SPAN_NS)
        return;
    rate->known = sensed_ns > rate->mark_sensed_ns;
    rate->watts = sj_watts(uj - rate->mark_uj, sensed_ns - rate->mark_sensed_ns);
    rate->mark_uj = uj;
    rate->mark_sensed_ns = sensed_ns;
    rate->mark_ns = now_ns;
}
