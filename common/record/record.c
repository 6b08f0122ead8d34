/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From microjoules to what Slurm stores. */
#include "record/record.h"

static struct sj_record last;
static bool has_last;
static int listed_tasks;

const char *sj_tres_name(int tres)
{
    static const char *const names[SJ_TRES_COUNT] = {
        "joules_cpu",  "joules_dram",      "joules_gpu",      "joules_npu",   "joules_other",
        "joules_idle", "joules_estimated", "metered_seconds", "numa_local",   "numa_die",
        "numa_socket", "numa_other",       "numa_cost",       "placed_local", "placed_remote",
    };

    return names[tres];
}

static void set(struct sj_record *record, int tres, uint64_t value)
{
    record->tres[tres].known = true;
    record->tres[tres].value = value;
}

/* The joules that rounding down leaves over go to the parts that lost most by it. */
static void apportion(struct sj_record *record, const struct sj_account *account)
{
    uint64_t fractions[SJ_PARTS], missing = record->joules;

    for (int part = 0; part < SJ_PARTS; part++) {
        if (account->sensed_ns[part] || account->uj[part])
            set(record, part, account->uj[part] / SJ_MICRO);
        fractions[part] = account->uj[part] % SJ_MICRO;
        missing -= account->uj[part] / SJ_MICRO;
    }
    for (; missing; missing--) {
        int largest = 0;
        for (int part = 1; part < SJ_PARTS; part++)
            if (fractions[part] > fractions[largest])
                largest = part;
        record->tres[largest].value++;
        fractions[largest] = 0;
    }
}

static uint64_t rounded(uint64_t value, uint64_t unit)
{
    return (value + unit / 2) / unit;
}

struct sj_record sj_record_of(const struct sj_usage *usage)
{
    const struct sj_account *account = &usage->account;
    uint64_t uj = sj_account_total_uj(account), sensed_ns = sj_account_sensed_ns(account);
    struct sj_record record = {
        .measured = sensed_ns || uj, .whole_job = usage->whole_job, .has_watts = usage->rate.known};

    if (!record.measured)
        return record;
    record.joules = usage->whole_job ? rounded(uj, SJ_MICRO) : uj / SJ_MICRO;
    record.mean_watts = (uint32_t)(sj_watts(uj, sensed_ns) + 0.5);
    record.watts = record.has_watts ? (uint32_t)(usage->rate.watts + 0.5) : record.mean_watts;
    apportion(&record, account);
    set(&record, SJ_TRES_IDLE, sj_min(rounded(account->idle_uj, SJ_MICRO), record.joules));
    set(&record, SJ_TRES_ESTIMATED,
        sj_min(rounded(account->estimated_uj, SJ_MICRO), record.joules));
    set(&record, SJ_TRES_METERED_SECONDS, rounded(account->metered_ns, SJ_SECOND));
    return record;
}

void sj_record_add_numa(struct sj_record *record, const struct sj_numa_figures *figures)
{
    for (int reach = 0; figures->has_traffic && reach < SJ_REACHES; reach++)
        set(record, SJ_TRES_NUMA_LOCAL + reach, figures->bytes[reach]);
    if (figures->has_cost)
        set(record, SJ_TRES_NUMA_COST, figures->cost);
    if (figures->has_placement) {
        set(record, SJ_TRES_PLACED_LOCAL, figures->placed_local);
        set(record, SJ_TRES_PLACED_REMOTE, figures->placed_remote);
    }
}

void sj_record_leave(const struct sj_record *record)
{
    last = *record;
    has_last = true;
}

const struct sj_record *sj_record_last(void)
{
    return has_last ? &last : NULL;
}

void sj_record_expect(int tasks)
{
    listed_tasks = tasks;
}

int sj_record_tasks(void)
{
    return listed_tasks;
}
