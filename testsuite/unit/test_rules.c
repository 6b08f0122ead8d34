/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each rule of who pays for a joule, from sensor files to a step's bill. */
#include "unit/stage.h"
#include "unit/unit.h"

#define IDLE_PER_CPU 12.5
#define BUSY 25.0

static struct node_model zen(void)
{
    struct node_model model = INTEL;

    model.shape =
        (struct shape){"AuthenticAMD", 0x19, 0x11, .sockets = 2, .cores = 4, .threads = 2};
    model.dram_idle_watts = model.dram_busy_watts = 0;
    model.core_counters = true;
    return model;
}

TEST(a_sleeping_job_beside_a_busy_one_pays_only_its_idle_share)
{
    for (int version = 0; version <= 2; version++) {
        struct node_model model = INTEL;
        model.cgroup_version = version;
        if (version)
            stage_end(NULL);
        stage_begin_known(model);
        struct node_step *busy = start_job(1, "1-2", 1), *asleep = start_job(2, "3-4", 0);
        node->system_load = 0.5;
        run(10);
        assert_near(joules(busy), 10 * 2 * (IDLE_PER_CPU + BUSY), 0.1);
        assert_near(joules(asleep), 10 * 2 * IDLE_PER_CPU, 0.1);
        assert_near(bill(busy).uj[SJ_PART_DRAM], 10 * 2 * (2.5 + 5) * 1e6, 1e5);
        assert_near(joules_of(&book()->accounts.system), 10 * 0.5 * BUSY, 0.1);
        assert_near(joules_of(&book()->accounts.unallocated), 10 * 4 * IDLE_PER_CPU, 0.1);
        assert_near(joules_of(&book()->accounts.node), node_joules(node), 0.001);
        assert_int_equal(bill(busy).estimated_uj, 0);
    }
}

TEST(the_only_job_on_all_cpus_pays_for_the_whole_node)
{
    stage_begin_known(INTEL);
    node->system_load = 0.7;
    run(2);
    elapse(0.4);
    double before = node_joules(node);
    struct node_step *job = start_job(1, "0-7", 0.2);
    run(5);
    elapse(0.3);
    assert_near(finish(job), node_joules(node) - before, 0.01);
}

TEST(an_allocation_without_steps_pays_for_its_idle_node)
{
    struct node_model model = zen();

    stage_begin_known(model);
    struct node_step *job = start_job(1, "0-15", 0);
    run(30);
    assert_near(joules(job), 2400, 0.01);
    assert_int_equal(bill(job).sensed_ns[SJ_PART_DRAM], 0);
    assert_near(bill(job).metered_ns, 30e9, 1e6);
}

TEST(cores_kept_for_the_system_do_not_stop_a_job_from_having_the_node)
{
    stage_begin_known(INTEL);
    struct node_step *job = node_start_step(node, 1, SJ_STEP_EXTERN, "1-7", 0);
    sj_tenant_slot(job->tenant)->info.whole_node = true;
    sj_meter_settle(meter);
    node->system_load = 1;
    run(4);
    assert_near(joules(job), node_joules(node), 0.01);
}

TEST(steps_are_disjoint_and_the_extern_step_has_the_job)
{
    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "0-3", 0),
                     *script = start_step(1, SJ_STEP_SCRIPT, "0-3", 0);
    struct node_step *big = start_step(1, SJ_STEP_SRUN, "0-1", 1);
    struct node_step *small = start_step(1, SJ_STEP_SRUN, "2", 0.5);
    run(40);
    assert_near(finish(big), 3000, 0.1);
    assert_near(finish(small), 1000, 0.1);
    assert_near(joules(script), 40 * IDLE_PER_CPU, 0.1);
    run(2);
    assert_near(finish(script), (40 + 2 * 4) * IDLE_PER_CPU, 0.1);
    assert_near(finish(job), 4600, 0.1);
}

TEST(a_shared_cpu_is_split_and_a_suspended_job_holds_none)
{
    stage_begin_known(INTEL);
    struct node_step *first = start_job(1, "0-7", 0), *second = start_job(2, "0-7", 0);
    run(4);
    sj_tenant_slot(second->tenant)->suspended = true;
    sj_meter_settle(meter);
    node->system_load = 1;
    run(3);
    assert_near(joules(second), 4 * 50, 0.01);
    assert_near(joules(first), 4 * 50 + 3 * (100 + BUSY), 0.01);
}

TEST(a_login_to_a_job_is_charged_to_it_within_four_seconds_and_to_no_other)
{
    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "0-1", 0), *other = start_job(2, "2", 1);
    start_step(1, SJ_STEP_SCRIPT, "0-1", 0);
    run(3);
    job->load = 0.5;
    run(4);
    double job_before = joules(job), other_before = joules(other);
    assert_true(other_before <= 7 * (IDLE_PER_CPU + BUSY) + 0.01);
    run(10);
    assert_near(joules(job) - job_before, 10 * (2 * IDLE_PER_CPU + BUSY), 0.01);
    assert_near(joules(other) - other_before, 10 * (IDLE_PER_CPU + BUSY), 0.01);
}

TEST(each_socket_has_its_own_price)
{
    stage_begin_known(INTEL);
    struct node_step *cool = start_job(1, "0", 1), *hot = start_job(2, "4", 1);
    hot->heat = 3;
    run(10);
    assert_near(joules(cool), 10 * (IDLE_PER_CPU + BUSY), 0.1);
    assert_near(joules(hot), 10 * (IDLE_PER_CPU + 65), 0.1);
}

TEST(a_job_that_runs_outside_its_cpus_still_pays)
{
    stage_begin_known(INTEL);
    struct node_step *wanderer = start_job(1, "0", 1), *owner = start_job(2, "4-5", 0);
    sj_cpuset_parse_list(&wanderer->runs_on, "4-6");
    run(10);
    assert_near(joules(wanderer), 10 * (IDLE_PER_CPU + 3 * BUSY), 6);
    assert_near(joules(owner), 10 * 2 * IDLE_PER_CPU, 0.1);
}

TEST(a_wide_job_with_one_thread_on_another_socket_still_pays)
{
    struct node_model model = INTEL;

    model.shape.cores = 64;
    stage_begin_known(model);
    struct node_step *job = start_job(1, "64-127", 1);
    sj_cpuset_parse_list(&job->runs_on, "3");
    run(10);
    assert_near(joules(job), 10 * (50 + BUSY), 6);
}

TEST(threads_that_slurm_does_not_know_go_with_their_core)
{
    stage_begin_known(zen());
    struct node_step *job = node_start_step(node, 1, SJ_STEP_EXTERN, "0-3", 0);
    sj_tenant_slot(job->tenant)->info.whole_cores = true;
    sj_meter_settle(meter);
    run(10);
    assert_near(joules(job), 400, 0.01);
}

TEST(a_serial_job_on_a_large_socket_is_never_learned_as_idle)
{
    struct node_model model = INTEL;

    model.shape = (struct shape){.sockets = 1, .cores = 200};
    stage_begin(model, "");
    run(3);
    struct node_step *job = start_job(1, "0", 1);
    run(900);
    assert_near(joules(job), 900 * (0.25 + BUSY), 1);
}

TEST(per_core_counters_tell_hot_from_cool_on_one_socket)
{
    stage_begin_known(zen());
    struct node_step *cool = start_job(1, "0,8", 1), *hot = start_job(2, "1,9", 1);
    cool->heat = 0.5;
    hot->heat = 1.5;
    sj_meter_serve(meter); /* the node has become shared, so it takes a starting point at once */
    run(10);
    elapse(0.5);
    assert_near(joules(cool), 10.5 * 2 * (5 + 10), 0.1);
    assert_near(joules(hot), 10.5 * 2 * (5 + 30), 0.1);
}

TEST(idle_can_be_left_uncharged)
{
    stage_begin(INTEL, "ChargeIdle=no\nIdleWattsCPU=40\nIdleWattsDRAM=10\n");
    struct node_step *job = start_job(1, "0-7", 0.5);
    run(10);
    assert_near(joules(job), 10 * 4 * BUSY, 0.01);
    assert_near(joules_of(&book()->accounts.unallocated), 1000, 0.01);
}

TEST(a_baseline_above_the_measured_power_invents_nothing)
{
    stage_begin(INTEL, "IdleWattsCPU=500\nIdleWattsDRAM=500\n");
    struct node_step *job = start_job(1, "0-1", 0);
    run(10);
    assert_near(joules(job), 10 * 2 * IDLE_PER_CPU, 0.01);
}

TEST(a_job_that_barely_wakes_does_not_pay_for_a_low_baseline)
{
    stage_begin(INTEL, "IdleWattsCPU=32\nIdleWattsDRAM=10\n");
    struct node_step *job = start_job(1, "0", 0.0005);
    run(10);
    assert_near(joules(job), 10 * 10.5, 3);
}

TEST(a_step_of_100_ms_is_measured)
{
    stage_begin_known(INTEL);
    start_job(1, "0-3", 0);
    start_job(2, "4", 1);
    run(1);
    elapse(0.333);
    struct node_step *step = start_step(1, SJ_STEP_SRUN, "0-1", 1);
    elapse(0.1);
    assert_near(finish(step), 0.1 * 2 * (IDLE_PER_CPU + BUSY), 0.01);
}

TEST(a_bill_does_not_depend_on_how_often_steps_come_and_go)
{
    stage_begin_known(INTEL);
    struct node_step *steady = start_job(1, "0", 0.9), *restless = start_job(2, "1-2", 0);
    for (int i = 1; i <= 1000; i++) {
        struct node_step *step = start_step(2, SJ_STEP_SRUN, "1", 1);
        elapse(0.004);
        finish(step);
        if (i % 250 == 0)
            sj_meter_tick(meter);
    }
    assert_near(joules(steady), 4 * (IDLE_PER_CPU + 0.9 * BUSY), 1.4);
    assert_near(joules(restless), 4 * (2 * IDLE_PER_CPU + BUSY), 2);
}

TEST(idle_power_is_learned_in_three_quiet_seconds_and_holds_under_load)
{
    stage_begin(INTEL, "");
    run(3);
    struct node_step *job = start_job(1, "0-7", 1);
    run(10);
    assert_near(bill(job).idle_uj, 1000e6, 1e5);
    assert_near(joules(job), 3000, 0.1);
    assert_int_equal(bill(job).estimated_uj, 0);
}

TEST(the_baseline_is_corrected_for_what_little_ran)
{
    struct node_model model = INTEL;

    model.busy_watts = 90;
    stage_begin(model, "");
    node->system_load = 0.2;
    run(3);
    start_job(1, "1", 1);
    run(1);
    struct node_step *asleep = start_job(2, "2", 0);
    run(10);
    assert_near(joules(asleep), 10 * IDLE_PER_CPU, 0.1);
}

TEST(before_any_quiet_the_idle_share_is_a_guess_and_says_so)
{
    stage_begin(INTEL, "");
    struct node_step *job = start_job(1, "0-7", 1);
    run(10);
    assert_near(joules(job), 3000, 0.1);
    assert_near(bill(job).idle_uj, 1000e6, 1e5);
    assert_int_equal(bill(job).estimated_uj, bill(job).idle_uj);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_sleeping_job_beside_a_busy_one_pays_only_its_idle_share,
                                  stage_end),
        cmocka_unit_test_teardown(the_only_job_on_all_cpus_pays_for_the_whole_node, stage_end),
        cmocka_unit_test_teardown(an_allocation_without_steps_pays_for_its_idle_node, stage_end),
        cmocka_unit_test_teardown(cores_kept_for_the_system_do_not_stop_a_job_from_having_the_node,
                                  stage_end),
        cmocka_unit_test_teardown(steps_are_disjoint_and_the_extern_step_has_the_job, stage_end),
        cmocka_unit_test_teardown(a_shared_cpu_is_split_and_a_suspended_job_holds_none, stage_end),
        cmocka_unit_test_teardown(
            a_login_to_a_job_is_charged_to_it_within_four_seconds_and_to_no_other, stage_end),
        cmocka_unit_test_teardown(each_socket_has_its_own_price, stage_end),
        cmocka_unit_test_teardown(a_job_that_runs_outside_its_cpus_still_pays, stage_end),
        cmocka_unit_test_teardown(a_wide_job_with_one_thread_on_another_socket_still_pays,
                                  stage_end),
        cmocka_unit_test_teardown(threads_that_slurm_does_not_know_go_with_their_core, stage_end),
        cmocka_unit_test_teardown(a_serial_job_on_a_large_socket_is_never_learned_as_idle,
                                  stage_end),
        cmocka_unit_test_teardown(per_core_counters_tell_hot_from_cool_on_one_socket, stage_end),
        cmocka_unit_test_teardown(idle_can_be_left_uncharged, stage_end),
        cmocka_unit_test_teardown(a_baseline_above_the_measured_power_invents_nothing, stage_end),
        cmocka_unit_test_teardown(a_job_that_barely_wakes_does_not_pay_for_a_low_baseline,
                                  stage_end),
        cmocka_unit_test_teardown(a_step_of_100_ms_is_measured, stage_end),
        cmocka_unit_test_teardown(a_bill_does_not_depend_on_how_often_steps_come_and_go, stage_end),
        cmocka_unit_test_teardown(idle_power_is_learned_in_three_quiet_seconds_and_holds_under_load,
                                  stage_end),
        cmocka_unit_test_teardown(the_baseline_is_corrected_for_what_little_ran, stage_end),
        cmocka_unit_test_teardown(before_any_quiet_the_idle_share_is_a_guess_and_says_so,
                                  stage_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
