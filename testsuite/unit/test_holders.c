/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who pays for an accelerator, and for the rest of a metered node. */
#include "ledger/binding.h"
#include "ledger/holds.h"
#include "ledger/search.h"
#include "unit/stage.h"
#include "unit/unit.h"

#define JOULES(account, part) ((double)(account).uj[SJ_PART_##part] / 1e6)

/* Device numbers run against the names. */
static uint32_t number_of(int npu)
{
    return sj_device_number(240, 9 - (unsigned)npu);
}

static void set_npu(int npu, double watts, int owner)
{
    put(tree_file(&node->tree, "/sys/class/npu/npu%d/dev", npu), "240:%d\n", 9 - npu);
    put(tree_file(&node->tree, "/sys/class/npu/npu%d/npu_status_monitor", npu),
        "%.0f 7 1 43 48 %d\n", watts / 0.025, owner);
}

static void begin_with_npus(double first_watts, double second_watts)
{
    stage_begin_known(INTEL);
    set_npu(0, first_watts, 0);
    set_npu(1, second_watts, 0);
    stage_replace_meter(NULL);
}

static struct node_step *holding(uint32_t job, enum sj_step_kind kind, const char *cpus,
                                 struct sj_gres gres)
{
    struct node_step *step = node_start_step(node, job, kind, cpus, 0);

    sj_tenant_slot(step->tenant)->info.gres = gres;
    sj_meter_settle(meter);
    return step;
}

static struct sj_gres npu(int which)
{
    return (struct sj_gres){.count = 1, .numbers = {number_of(which)}};
}

TEST(each_device_goes_to_the_job_that_holds_its_number)
{
    begin_with_npus(100, 50);
    struct node_step *first = holding(1, SJ_STEP_EXTERN, "0", npu(1)), *none = start_job(2, "1", 0);
    run(10);
    assert_near(JOULES(bill(first), NPU), 500, 0.01);
    assert_near(joules(first), 500 + 125, 0.01);
    assert_int_equal(bill(first).estimated_uj, 0);
    assert_near(joules(none), 125, 0.01);
    assert_near(JOULES(book()->accounts.unallocated, NPU), 1000, 0.01);
    assert_near(JOULES(book()->accounts.node, NPU), 1500, 0.01);
    assert_int_equal(bill(first).sensed_ns[SJ_PART_GPU], 0);
}

TEST(a_job_pays_for_all_its_devices_even_while_suspended)
{
    begin_with_npus(100, 200);
    struct node_step *job =
        holding(1, SJ_STEP_EXTERN, "0",
                (struct sj_gres){.count = 2, .numbers = {number_of(0), number_of(1)}});
    sj_tenant_slot(job->tenant)->suspended = true;
    sj_meter_settle(meter);
    run(10);
    assert_near(joules(job), 3000, 0.01);
}

TEST(the_srun_step_that_holds_a_device_pays_before_the_script)
{
    struct sj_gres both = {.count = 2, .numbers = {number_of(0), number_of(1)}};

    begin_with_npus(100, 50);
    struct node_step *job = holding(1, SJ_STEP_EXTERN, "0-1", both);
    struct node_step *script = holding(1, SJ_STEP_SCRIPT, "0-1", both);
    struct node_step *step = holding(1, SJ_STEP_SRUN, "0", npu(0));
    run(10);
    assert_near(JOULES(bill(step), NPU), 1000, 0.01);
    assert_near(JOULES(bill(script), NPU), 500, 0.01);
    assert_near(JOULES(bill(job), NPU), 1500, 0.01);
}

TEST(a_job_alone_on_the_node_pays_for_devices_that_it_did_not_ask_for)
{
    begin_with_npus(100, 50);
    struct node_step *job = start_job(1, "0-7", 0);
    run(10);
    assert_near(joules(job), 1500 + 1000, 0.01);
}

TEST(a_device_that_nobody_holds_goes_to_its_owners_job)
{
    begin_with_npus(100, 50);
    struct node_step *user = start_job(1, "0", 0),
                     *holder = holding(12, SJ_STEP_EXTERN, "1", npu(1));
    put(tree_file(&node->tree, "/proc/77/cgroup"), "0::%s/task_0\n", user->info.cgroup.path);
    set_npu(0, 100, 77);
    set_npu(1, 50, 77);
    run(10);
    assert_near(JOULES(bill(user), NPU), 1000, 0.01);
    assert_near(JOULES(bill(holder), NPU), 500, 0.01);
    put(tree_file(&node->tree, "/proc/77/cgroup"), "0::%s0\n", user->info.cgroup.path);
    run(10);
    assert_near(JOULES(bill(user), NPU), 1000, 0.01);
}

TEST(shards_split_their_device_as_an_estimate)
{
    struct sj_gres one = npu(0), three = npu(0);

    one.shards = 1;
    three.shards = 3;
    begin_with_npus(200, 50);
    struct node_step *small = holding(1, SJ_STEP_EXTERN, "0", one),
                     *big = holding(2, SJ_STEP_EXTERN, "1", three);
    run(10);
    assert_near(JOULES(bill(small), NPU), 500, 0.01);
    assert_near(JOULES(bill(big), NPU), 1500, 0.01);
    assert_near(bill(big).estimated_uj, 1500e6, 1e4);
}

TEST(mig_slices_split_their_board_by_size)
{
    static struct sj_book own;
    static struct sj_hold holds[SJ_MAX_HOLDS];
    static struct sj_interval interval = {
        .ns = SJ_SECOND, .ndevices = 1, .devices = {{true, SJ_PART_GPU, {210000000, 0}, false}}};
    static const struct sj_layout layout;
    const uint32_t board = sj_device_number(195, 0);

    stage_begin_known(INTEL);
    own.nchannels = 1;
    own.channels[0] =
        (struct sj_channel){.kind = SJ_KIND_GPU, .device = {.nnodes = 4, .nodes = {{board, 0}}}};
    for (uint32_t i = 0; i < 3; i++) {
        own.channels[0].device.nodes[1 + i] =
            (struct sj_device_node){sj_device_number(508, 20 + i), 1U << i};
        sj_tenant_slot(node_start_step(node, 1 + i, SJ_STEP_EXTERN, "", 0)->tenant)->info.gres =
            (struct sj_gres){
                .count = 3,
                .numbers = {board, sj_device_number(508, 10 + i), sj_device_number(508, 20 + i)}};
    }
    struct sj_root *root = sj_root_create(node->tree.path, NULL);
    struct sj_roster *roster = sj_roster_create(ledger, &own.accounts, &layout, root);
    sj_roster_look(roster, false);
    sj_roster_update(roster, 1);
    struct sj_site site = {.layout = &layout,
                           .step_cpus = sj_roster_cpus(roster),
                           .holds = holds,
                           .nholds = sj_holds_find(holds, &own, roster, root)};
    sj_accrue(&own.accounts, &site, &interval);
    for (uint32_t i = 0; i < 3; i++) {
        assert_near(JOULES(own.accounts.jobs[i].account, GPU), 30 << i, 1e-5);
        assert_int_equal(own.accounts.jobs[i].account.estimated_uj,
                         own.accounts.jobs[i].account.uj[SJ_PART_GPU]);
    }
    sj_roster_destroy(roster);
    sj_root_destroy(root);
}

TEST(a_garbled_device_is_a_gap_for_itself_alone)
{
    static const char *const faults[] = {"", "12x\n", "4294967295000 7 1 43 48 0\n",
                                         "-5 7 1 43 48 0\n"};

    begin_with_npus(100, 50);
    struct node_step *hit = holding(1, SJ_STEP_EXTERN, "0", npu(0)),
                     *spared = holding(2, SJ_STEP_EXTERN, "1", npu(1));
    run(2);
    for (size_t i = 0; i < SJ_COUNT(faults); i++) {
        put(tree_file(&node->tree, "/sys/class/npu/npu0/npu_status_monitor"), "%s", faults[i]);
        run(1);
    }
    set_npu(0, 100, 0);
    run(4);
    assert_near(JOULES(bill(hit), NPU), 1000, 0.01);
    assert_near(bill(hit).estimated_uj, 400e6, 1e4);
    assert_near(JOULES(bill(spared), NPU), 500, 0.01);
    assert_int_equal(bill(spared).estimated_uj, 0);
}

TEST(a_dead_device_is_not_billed_to_the_next_job)
{
    begin_with_npus(700, 50);
    struct node_step *job = holding(1, SJ_STEP_EXTERN, "0", npu(0));
    run(2);
    put(tree_file(&node->tree, "/sys/class/npu/npu0/npu_status_monitor"), "%s", "");
    run(3);
    assert_near(finish(job), 5 * 712.5, 0.01);
    job = start_job(2, "0-7", 0);
    run(30);
    assert_near(JOULES(bill(job), NPU), 30 * 50, 0.01);
    set_npu(0, 60, 0);
    run(11);
    assert_near(JOULES(bill(job), NPU), 41 * 50 + 11 * 60, 0.01);
}

TEST(what_a_counter_missed_in_one_job_is_not_made_up_by_the_next)
{
    static const char counter[] = "/sys/devices/acc0/energy";

    stage_begin(INTEL,
                "[device acc]\nPath=/sys/devices/acc*/energy\nType=counter\nScale=1\nKind=npu\n");
    put(tree_file(&node->tree, counter), "1000\n");
    stage_replace_meter(NULL);
    struct node_step *job = start_job(1, "0-7", 0);
    put(tree_file(&node->tree, counter), "1060\n");
    run(1);
    put(tree_file(&node->tree, counter), "%s", "");
    run(8);
    assert_near(JOULES(bill(job), NPU), 9 * 60, 0.01);
    finish(job);
    job = start_job(2, "0-7", 0);
    for (int second = 1; second <= 4; second++) {
        put(tree_file(&node->tree, counter), "%d\n", 1060 + 8 * 700 + 60 * second);
        run(1);
    }
    assert_near(JOULES(bill(job), NPU), 3 * 60,
                0.01); /* the first reading is only a starting point */
}

TEST(a_driver_that_is_loaded_late_is_found_when_a_job_holds_its_device)
{
    stage_begin_known(INTEL);
    run(700);
    set_npu(0, 100, 0);
    struct node_step *job = holding(1, SJ_STEP_EXTERN, "0", npu(0));
    run(11);
    assert_near(JOULES(bill(job), NPU), 1000, 0.01);
    finish(job);
    set_npu(1, 50, 0);
    run(600);
    assert_contains(log_text, "2 npu");
}

TEST(a_search_that_loses_a_working_device_is_no_improvement)
{
    struct sj_options options;

    begin_with_npus(100, 50);
    sj_options_load(&options, NULL, NULL);
    struct sj_finding all = sj_find(node->tree.path, &options, 0, NULL);
    options.sources = 1 << SJ_SOURCE_POWERCAP;
    struct sj_finding fewer = sj_find(node->tree.path, &options, 0, NULL);
    assert_true(sj_keeps_devices(book(), all.sensors));
    assert_false(sj_keeps_devices(book(), fewer.sensors));
    sj_finding_release(&all);
    sj_finding_release(&fewer);
}

static void set_node_meter(double watts)
{
    put(tree_file(&node->tree, "/sys/class/hwmon/hwmon0/name"), "power_meter\n");
    put(tree_file(&node->tree, "/sys/class/hwmon/hwmon0/power1_average_interval"), "1000\n");
    put(tree_file(&node->tree, "/sys/class/hwmon/hwmon0/power1_average"), "%.0f\n", watts * 1e6);
}

TEST(a_node_meter_adds_only_what_it_reads_above_the_parts)
{
    stage_begin(INTEL, "NodeMeter=yes\nIdleWattsCPU=40\nIdleWattsDRAM=10\n");
    set_node_meter(277);
    stage_replace_meter(NULL);
    node->system_load = 52.0 / 25; /* the parts then draw 152 W */
    run(12);
    struct node_step *job = start_job(1, "2-3", 0);
    run(20);
    assert_near(book()->node_rate.watts, 277, 0.01);
    assert_near(JOULES(bill(job), OTHER), 20 * 125 / 4.0, 0.01);
    set_node_meter(120);
    run(21);
    assert_near(book()->node_rate.watts, 152, 0.01);
}

TEST(an_acpi_meter_counts_only_where_the_site_says_so)
{
    stage_begin_known(INTEL);
    set_node_meter(2000);
    stage_replace_meter(NULL);
    struct node_step *job = start_job(1, "0-7", 0);
    run(30);
    assert_near(joules(job), 3000, 0.01);
    assert_int_equal(bill(job).sensed_ns[SJ_PART_OTHER], 0);
}

TEST(cray_counters_for_all_sockets_are_divided_like_one_socket)
{
    static const char file[] = "/sys/cray/pm_counters/%s";

    stage_begin_known(INTEL);
    struct node_step *job = NULL;
    for (int second = 0; second <= 15; second++) {
        put(tree_file(&node->tree, file, "cpu_energy"), "%.0f J 1 us\n",
            9000 + node->package_joules[0] + node->package_joules[1]);
        put(tree_file(&node->tree, file, "memory_energy"), "%.0f J 1 us\n",
            9000 + node->dram_joules[0] + node->dram_joules[1]);
        put(tree_file(&node->tree, file, "energy"), "%.0f J 1 us\n",
            90000 + node_joules(node) + 80 * second);
        if (second == 0)
            stage_replace_meter(NULL);
        sj_meter_tick(meter);
        if (second == 5)
            job = start_job(1, "4-5", 1);
        if (second < 15)
            elapse(1);
    }
    assert_contains(log_text, "1 cpu (cray)");
    assert_near(JOULES(bill(job), CPU), 10 * 2 * (10 + 20), 0.01);
    assert_near(JOULES(bill(job), DRAM), 10 * 2 * (2.5 + 5), 0.01);
    assert_near(JOULES(bill(job), OTHER), 10 * 20, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(each_device_goes_to_the_job_that_holds_its_number, stage_end),
        cmocka_unit_test_teardown(a_job_pays_for_all_its_devices_even_while_suspended, stage_end),
        cmocka_unit_test_teardown(the_srun_step_that_holds_a_device_pays_before_the_script,
                                  stage_end),
        cmocka_unit_test_teardown(a_job_alone_on_the_node_pays_for_devices_that_it_did_not_ask_for,
                                  stage_end),
        cmocka_unit_test_teardown(a_device_that_nobody_holds_goes_to_its_owners_job, stage_end),
        cmocka_unit_test_teardown(shards_split_their_device_as_an_estimate, stage_end),
        cmocka_unit_test_teardown(mig_slices_split_their_board_by_size, stage_end),
        cmocka_unit_test_teardown(a_garbled_device_is_a_gap_for_itself_alone, stage_end),
        cmocka_unit_test_teardown(a_dead_device_is_not_billed_to_the_next_job, stage_end),
        cmocka_unit_test_teardown(what_a_counter_missed_in_one_job_is_not_made_up_by_the_next,
                                  stage_end),
        cmocka_unit_test_teardown(a_driver_that_is_loaded_late_is_found_when_a_job_holds_its_device,
                                  stage_end),
        cmocka_unit_test_teardown(a_search_that_loses_a_working_device_is_no_improvement,
                                  stage_end),
        cmocka_unit_test_teardown(a_node_meter_adds_only_what_it_reads_above_the_parts, stage_end),
        cmocka_unit_test_teardown(an_acpi_meter_counts_only_where_the_site_says_so, stage_end),
        cmocka_unit_test_teardown(cray_counters_for_all_sockets_are_divided_like_one_socket,
                                  stage_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
