/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated node with a meter, on a clock that only the test moves. */
#include "unit/stage.h"

#include "unit/unit.h"

const struct node_model INTEL = {.shape = {.family = 6, .model = 0x8F, .sockets = 2, .cores = 4},
                                 .idle_watts = 40,
                                 .busy_watts = 20,
                                 .dram_idle_watts = 10,
                                 .dram_busy_watts = 5,
                                 .cgroup_version = 2};

struct node *node;
struct sj_ledger *ledger;
struct sj_meter *meter;
static struct sj_options options;
static _Atomic uint64_t clock_ns;

// NOLINTBEGIN(bugprone-reserved-identifier): named by the linker
int __real_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC || !clock_ns)
        return __real_clock_gettime(clock, now);
    *now = sj_timespec(++clock_ns);
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier)

void stage_replace_meter(const struct sj_lasting *saved)
{
    sj_meter_destroy(meter);
    meter = sj_meter_create(ledger, node->places.root, &options, saved, log_keep, NULL);
    assert_non_null(meter);
    sj_meter_tick(meter);
}

void stage_begin(struct node_model model, const char *conf)
{
    clock_ns = sj_now_ns() + 100 * SJ_SECOND;
    node = node_create(model);
    put(node->places.conf, "%s", conf);
    assert_int_equal(sj_options_load(&options, node->places.conf, log_keep), 0);
    ledger = sj_ledger_open(node->places.ledger, NULL);
    assert_true(sj_ledger_lock(ledger, SJ_LOCK_METER));
    stage_replace_meter(NULL);
}

void stage_begin_known(struct node_model model)
{
    char conf[80];

    snprintf(conf, sizeof(conf), "IdleWattsCPU=%g\nIdleWattsDRAM=%g\n", model.idle_watts,
             model.dram_idle_watts);
    stage_begin(model, conf);
}

int stage_end(void **state)
{
    (void)state;
    sj_meter_destroy(meter);
    sj_ledger_close(ledger);
    node_destroy(node);
    meter = NULL;
    return 0;
}

void elapse(double seconds)
{
    node_run(node, seconds);
    clock_ns += (uint64_t)(seconds * 1e9 + 0.5);
}

void run(int seconds)
{
    while (seconds-- > 0) {
        elapse(1);
        sj_meter_tick(meter);
    }
}

struct node_step *start_step(uint32_t id, enum sj_step_kind kind, const char *cpus, double load)
{
    struct node_step *step = node_start_step(node, id, kind, cpus, load);

    sj_meter_settle(meter);
    return step;
}

struct node_step *start_job(uint32_t id, const char *cpus, double load)
{
    return start_step(id, SJ_STEP_EXTERN, cpus, load);
}

struct sj_account bill(const struct node_step *step)
{
    sj_tenant_slot(step->tenant)->asked++;
    sj_meter_settle(meter);
    return sj_tenant_poll(step->tenant, false).account;
}

double joules_of(const struct sj_account *account)
{
    return (double)sj_account_total_uj(account) / 1e6;
}

double joules(const struct node_step *step)
{
    struct sj_account account = bill(step);

    return joules_of(&account);
}

double finish(struct node_step *step)
{
    double total = joules(step);

    node_end_step(node, step, true);
    sj_meter_settle(meter);
    return total;
}

const struct sj_book *book(void)
{
    static struct sj_book copy;

    sj_ledger_copy_book(ledger, &copy);
    return &copy;
}
