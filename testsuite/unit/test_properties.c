/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What attribution must keep true for any job mix, on seeded random histories. */
#include <stdlib.h>

#include "base/units.h"
#include "ledger/charge.h"
#include "unit/unit.h"

#define SEEDS 300
#define ROUNDS 200
#define JOBS 6
#define STEPS 16
#define DEVICES 4

static struct world {
    uint64_t random;
    struct sj_accounts accounts;
    struct sj_layout layout;
    struct sj_interval interval;
    struct sj_cpuset cpus[STEPS];
    struct sj_prices prices;
    struct sj_hold holds[DEVICES * STEPS];
    struct sj_site site;
    int ncpus;
    uint64_t measured_uj[SJ_PARTS], retired_uj[SJ_PARTS];
    struct sj_account last_jobs[JOBS], last_steps[STEPS], last_books[4];
} world;

static uint64_t below(uint64_t limit)
{
    uint64_t z = world.random += 0x9E3779B97F4A7C15;

    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return (z ^ z >> 31) % limit;
}

/* From nothing through noise to absurdly much. */
static uint64_t any_size(void)
{
    return below(5) ? below(UINT64_C(2) << below(42)) : 0;
}

static void create_world(uint64_t seed)
{
    memset(&world, 0, sizeof(world));
    world.random = seed;
    world.layout.nsockets = 1 + (int)below(4);
    world.ncpus = 1 + (int)below(130);
    for (int cpu = 0; cpu < world.ncpus; cpu++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++)
            world.prices.of[part][cpu] = (double)below(400) / 100;
        if (!below(10))
            continue;
        sj_cpuset_add(&world.layout.cpus, cpu);
        world.layout.socket_of[cpu] = (uint8_t)below((uint64_t)world.layout.nsockets);
        world.layout.cpus_on[world.layout.socket_of[cpu]]++;
    }
    world.site = (struct sj_site){&world.layout, world.cpus,  below(2) ? &world.prices : NULL,
                                  below(4),      world.holds, 0};
    world.accounts.njobs = JOBS;
    world.accounts.nsteps = STEPS;
}

static void start_step(unsigned index)
{
    uint16_t job = (uint16_t)below(1 + below(JOBS));
    uint64_t sparseness = 1 + below(8);

    if (!world.accounts.jobs[job].used)
        world.accounts.jobs[job] = (struct sj_job){.used = true, .whole_node = below(2)};
    world.accounts.steps[index] =
        (struct sj_step){.used = true, .job = job, .kind = (uint8_t)below(3), .timed = below(4)};
    world.cpus[index] = (struct sj_cpuset){0};
    for (int cpu = 0; cpu < world.ncpus; cpu++)
        if (!below(sparseness))
            sj_cpuset_add(&world.cpus[index], cpu);
}

static void end_job(unsigned job)
{
    world.accounts.jobs[job].due = true;
    sj_divide(&world.accounts, &world.site, false);
    for (int part = 0; part < SJ_PARTS; part++)
        world.retired_uj[part] += world.accounts.jobs[job].account.uj[part];
    for (unsigned step = 0; step < STEPS; step++) {
        if (world.accounts.steps[step].job != job)
            continue;
        world.accounts.steps[step] = (struct sj_step){0};
        world.last_steps[step] = (struct sj_account){0};
    }
    world.accounts.jobs[job] = (struct sj_job){0};
    world.last_jobs[job] = (struct sj_account){0};
}

static void use_devices(void)
{
    world.interval.ndevices = DEVICES;
    world.site.nholds = 0;
    for (uint16_t device = 0; device < DEVICES; device++) {
        struct sj_device_flow flow = {below(8), SJ_PART_GPU + device % 2, {any_size(), 0}, false};
        world.interval.devices[device] = flow;
        world.measured_uj[flow.part] += flow.known ? flow.energy.uj : 0;
        for (uint16_t step = 0; step < STEPS; step++)
            if (world.accounts.steps[step].used && !below(3))
                world.holds[world.site.nholds++] = (struct sj_hold){
                    device, step, (uint16_t)(1 + below(7)), (uint8_t)below(3), below(2)};
    }
}

static void pass_time(void)
{
    world.interval.ns = any_size();
    for (int cpu = 0; cpu < world.ncpus; cpu++)
        world.interval.busy_ns[cpu] = any_size();
    for (int socket = 0; socket < world.layout.nsockets; socket++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++) {
            uint64_t uj = any_size();
            struct sj_flow flow = {
                below(8), !below(4), {uj, below(3) ? 0 : below(uj + 1)}, any_size()};
            world.interval.flows[socket][part] = flow;
            world.measured_uj[part] += flow.known ? uj : 0;
        }
    }
    use_devices();
    world.interval.meter = (struct sj_meter_flow){below(30), {any_size(), 0}, below(SJ_SECOND)};
    /* What the meter reads above the parts has no other measure than the function's own. */
    struct sj_other other = world.accounts.other;
    struct sj_amount above;
    sj_accrue_other(&other, world.layout.nsockets, &world.interval, &above);
    world.measured_uj[SJ_PART_OTHER] += above.uj;
    sj_accrue(&world.accounts, &world.site, &world.interval);
    for (struct sj_step *step = world.accounts.steps; step < world.accounts.steps + STEPS; step++)
        step->unpaid_ns += step->used && step->timed ? any_size() : 0;
}

/* Unsigned, a negative amount would show as one that is absurdly large. */
static void assert_grows(const struct sj_account *account, struct sj_account *last)
{
    uint64_t total = sj_account_total_uj(account);

    for (int part = 0; part < SJ_PARTS; part++)
        assert_in_range(account->uj[part], last->uj[part], world.measured_uj[part]);
    assert_in_range(account->idle_uj, last->idle_uj, total);
    assert_in_range(account->estimated_uj, last->estimated_uj, total);
    assert_true(account->metered_ns >= last->metered_ns);
    *last = *account;
}

static void check_part(int part, bool all_divided)
{
    const struct sj_accounts *accounts = &world.accounts;
    uint64_t jobs_uj = world.retired_uj[part], pooled_uj = 0, steps_uj[JOBS] = {0};

    for (unsigned step = 0; step < STEPS; step++)
        steps_uj[accounts->steps[step].job] += accounts->steps[step].account.uj[part];
    for (unsigned job = 0; job < JOBS; job++) {
        assert_true(steps_uj[job] <= accounts->jobs[job].account.uj[part]);
        jobs_uj += accounts->jobs[job].account.uj[part];
    }
    for (int socket = 0; part < SJ_SOCKET_PARTS && socket < world.layout.nsockets; socket++)
        pooled_uj += accounts->window.pools[socket][part].dynamic.uj;
    assert_int_equal(jobs_uj, accounts->all_jobs.uj[part]);
    assert_int_equal(jobs_uj + accounts->system.uj[part] + accounts->unallocated.uj[part],
                     accounts->node.uj[part]);
    assert_int_equal(accounts->node.uj[part] + (all_divided ? 0 : pooled_uj),
                     world.measured_uj[part]);
}

static void check(bool all_divided)
{
    const struct sj_accounts *accounts = &world.accounts;
    const struct sj_account *books[] = {&accounts->node, &accounts->all_jobs, &accounts->system,
                                        &accounts->unallocated};

    for (int part = 0; part < SJ_PARTS; part++)
        check_part(part, all_divided);
    for (size_t i = 0; i < SJ_COUNT(books); i++)
        assert_grows(books[i], &world.last_books[i]);
    for (unsigned job = 0; job < JOBS; job++)
        assert_grows(&accounts->jobs[job].account, &world.last_jobs[job]);
    for (unsigned step = 0; step < STEPS; step++)
        assert_grows(&accounts->steps[step].account, &world.last_steps[step]);
    assert_true(world.site.charge_idle || accounts->all_jobs.idle_uj == 0);
}

static void play_round(void)
{
    unsigned step = (unsigned)below(STEPS), job = (unsigned)below(JOBS);
    bool everyone = !below(3);

    if (!world.accounts.steps[step].used && !below(3))
        start_step(step);
    if (!below(6))
        world.accounts.jobs[job].suspended = below(2);
    pass_time();
    check(false);
    world.accounts.steps[below(STEPS)].due = true;
    sj_divide(&world.accounts, &world.site, everyone);
    check(everyone);
    if (world.accounts.jobs[job].used && !below(3))
        end_job(job);
}

TEST(energy_is_conserved_and_nothing_falls)
{
    uint64_t jobs_uj = 0, system_uj = 0, unallocated_uj = 0;

    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        create_world(seed);
        for (int round = 0; round < ROUNDS; round++)
            play_round();
        jobs_uj += world.accounts.all_jobs.uj[0];
        system_uj += world.accounts.system.uj[0];
        unallocated_uj += world.accounts.unallocated.uj[0];
    }
    /* The histories reach all three, or the checks above would prove little. */
    assert_true(jobs_uj > system_uj / 100 && system_uj > jobs_uj / 100);
    assert_true(unallocated_uj > jobs_uj / 100);
}

TEST(the_same_history_gives_the_same_books)
{
    struct sj_account runs[2];

    for (size_t i = 0; i < SJ_COUNT(runs); i++) {
        create_world(7);
        for (int round = 0; round < ROUNDS; round++)
            play_round();
        runs[i] = world.accounts.all_jobs;
    }
    assert_true(runs[0].uj[0] > 0);
    assert_memory_equal(&runs[0], &runs[1], sizeof(runs[0]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energy_is_conserved_and_nothing_falls),
        cmocka_unit_test(the_same_history_gives_the_same_books),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
