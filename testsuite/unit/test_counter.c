/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Wraps, resets, jumps and failed reads. */
#include <errno.h>

#include "sensors/counter.h"
#include "unit/unit.h"

#define J SJ_MICRO

struct feed {
    struct sj_scale scale;
    struct sj_counter counter;
    struct sj_reading reading;
    uint64_t now_ns, uj, estimated_uj;
};

static struct feed counter_with_range(uint64_t wrap_joules)
{
    return (struct feed){.scale = {.micro = 1, .wrap = wrap_joules * J, .max_watts = 2500},
                         .now_ns = SJ_SECOND};
}

/* error -1: no new reading has arrived. */
static struct sj_energy after(struct feed *feed, double seconds, uint64_t raw, int error)
{
    feed->now_ns += (uint64_t)(seconds * 1e9);
    if (error >= 0)
        feed->reading = (struct sj_reading){.raw = raw, .at_ns = feed->now_ns, .error = error};
    struct sj_energy energy =
        sj_counter_advance(&feed->counter, &feed->scale, &feed->reading, feed->now_ns);
    feed->uj += energy.uj;
    feed->estimated_uj += energy.estimated_uj;
    return energy;
}

/* 300 W, with the counter at 1300 J. */
static struct feed running(void)
{
    struct feed feed = counter_with_range(262144);

    assert_false(after(&feed, 0, 1000 * J, 0).known);
    assert_true(after(&feed, 1, 1300 * J, 0).exact);
    feed.uj = 0;
    return feed;
}

TEST(a_wrap_loses_nothing)
{
    struct feed feed = counter_with_range(262143);

    after(&feed, 0, 262100 * J, 0);
    assert_int_equal(after(&feed, 1, 57 * J, 0).uj, 100 * J);
    assert_int_equal(feed.estimated_uj, 0);
}

TEST(many_wraps_in_a_long_job_lose_nothing)
{
    struct feed feed = counter_with_range(65536);

    for (uint64_t second = 0; second <= 600; second++)
        after(&feed, second > 0, (7 + 400 * second) % 65536 * J, 0);
    assert_int_equal(feed.uj, 240000 * J);
    assert_int_equal(feed.estimated_uj, 0);
}

TEST(wraps_that_nobody_saw_are_estimated)
{
    struct feed feed = counter_with_range(65536);

    after(&feed, 0, 100 * J, 0);
    after(&feed, 1, 500 * J, 0);
    struct sj_energy energy = after(&feed, 600, (500 + 230000) % 65536 * J, 0);
    assert_int_equal(energy.uj, 230000 * J);
    assert_int_equal(energy.estimated_uj, 65536 * J * 3);
}

TEST(a_jump_is_rejected_and_flagged)
{
    struct feed feed = running();

    after(&feed, 1, 201600 * J, 0);
    assert_int_equal(feed.counter.fault, SJ_FAULT_JUMP);
    after(&feed, 1, 201900 * J, 0);
    assert_int_equal(feed.uj, 600 * J);
    assert_int_equal(feed.estimated_uj, 300 * J);
}

TEST(a_reset_is_no_wrap)
{
    struct feed feed = running();

    after(&feed, 1, 40 * J, 0);
    assert_int_equal(feed.counter.fault, SJ_FAULT_RESET);
    after(&feed, 1, 390 * J, 0);
    assert_int_equal(feed.uj, 650 * J);
    assert_int_equal(feed.estimated_uj, 300 * J);
}

TEST(failed_and_zero_reads_are_bridged_then_squared)
{
    for (uint64_t true_watts = 250; true_watts <= 500; true_watts += 250) {
        struct feed feed = running();
        assert_int_equal(after(&feed, 1, 0, EIO).estimated_uj, 300 * J);
        assert_int_equal(after(&feed, 1, 0, 0).estimated_uj, 300 * J);
        assert_false(after(&feed, 1, (1300 + 3 * true_watts) * J, 0).exact);
        assert_true(after(&feed, 1, (1300 + 4 * true_watts) * J, 0).exact);
        assert_int_equal(feed.uj, 4 * true_watts * J);
    }
}

TEST(a_gap_that_was_bridged_too_high_is_not_taken_from_what_follows)
{
    struct feed feed = running();

    after(&feed, 80, 0, EIO);
    after(&feed, 1, (1300 + 81 * 50) * J, 0);
    assert_int_equal(after(&feed, 1, (1300 + 82 * 50) * J, 0).uj, 50 * J);
}

TEST(a_reset_behind_a_gap_is_no_wrap)
{
    struct feed feed = counter_with_range(65536);

    after(&feed, 0, 46800 * J, 0);
    after(&feed, 1, 47000 * J, 0);
    after(&feed, 8, 0, 0);
    after(&feed, 1, 150 * J, 0);
    assert_int_equal(feed.counter.fault, SJ_FAULT_RESET);
    assert_int_equal(feed.uj, 2000 * J);
}

TEST(a_counter_that_stops_is_a_gap_and_not_0_watts)
{
    struct feed feed = running();

    for (int second = 0; second < 5; second++)
        after(&feed, 1, 1300 * J, 0);
    assert_int_equal(feed.counter.fault, SJ_FAULT_FROZEN);
    assert_int_equal(feed.uj, 1500 * J);
    assert_int_equal(feed.estimated_uj, 900 * J);
}

TEST(a_counter_that_never_moves_gives_nothing)
{
    struct feed feed = counter_with_range(65536);

    for (int second = 0; second < 9; second++)
        assert_false(after(&feed, 1, 77 * J, 0).known);
}

TEST(bridging_ends_after_an_hour)
{
    struct feed feed = running();

    assert_true(after(&feed, 3599, 0, ENODEV).known);
    assert_false(after(&feed, 2, 0, ENODEV).known);
}

TEST(fractions_of_a_microjoule_add_up)
{
    struct feed feed = counter_with_range(0);

    feed.scale.micro = 1e6 / 65536;
    for (uint64_t count = 1; count <= 65537; count++)
        after(&feed, 0.001, count, 0);
    assert_int_equal(feed.uj, J);
}

TEST(amd_energy_may_step_back_by_either_wrap)
{
    struct sj_scale scale = {
        .micro = 1, .wrap = 65536 * J, .wide_wrap = UINT64_C(1) << 48, .max_watts = 2500};
    uint64_t counts;

    assert_int_equal(sj_counter_step(&scale, 900000 * J, (900004 - 65536) * J, SJ_SECOND, &counts),
                     0);
    assert_int_equal(counts, 4 * J);
    assert_int_equal(sj_counter_step(&scale, scale.wide_wrap - 80 * J, 200 * J, SJ_SECOND, &counts),
                     0);
    assert_int_equal(counts, 280 * J);
    assert_int_equal(sj_counter_step(&scale, 900000 * J, 9 * J, SJ_SECOND, &counts),
                     SJ_FAULT_RESET);
}

TEST(a_gauge_is_integrated_and_its_nonsense_bridged)
{
    struct feed feed = counter_with_range(0);

    feed.scale.gauge = true;
    after(&feed, 0, 150 * J, 0);
    after(&feed, 1, 250 * J, 0);
    after(&feed, 2, 0, -1);
    assert_int_equal(feed.uj, 750 * J);
    assert_int_equal(feed.estimated_uj, 0);
    after(&feed, 1, 0, -1);
    assert_int_equal(feed.counter.fault, SJ_FAULT_SILENT);
    after(&feed, 1, UINT64_C(4294967295000), 0);
    assert_int_equal(feed.uj, 1250 * J);
    assert_int_equal(feed.estimated_uj, 500 * J);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrap_loses_nothing),
        cmocka_unit_test(many_wraps_in_a_long_job_lose_nothing),
        cmocka_unit_test(wraps_that_nobody_saw_are_estimated),
        cmocka_unit_test(a_jump_is_rejected_and_flagged),
        cmocka_unit_test(a_reset_is_no_wrap),
        cmocka_unit_test(failed_and_zero_reads_are_bridged_then_squared),
        cmocka_unit_test(a_gap_that_was_bridged_too_high_is_not_taken_from_what_follows),
        cmocka_unit_test(a_reset_behind_a_gap_is_no_wrap),
        cmocka_unit_test(a_counter_that_stops_is_a_gap_and_not_0_watts),
        cmocka_unit_test(a_counter_that_never_moves_gives_nothing),
        cmocka_unit_test(bridging_ends_after_an_hour),
        cmocka_unit_test(fractions_of_a_microjoule_add_up),
        cmocka_unit_test(amd_energy_may_step_back_by_either_wrap),
        cmocka_unit_test(a_gauge_is_integrated_and_its_nonsense_bridged),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
