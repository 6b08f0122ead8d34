/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter through failing sensors, dead steps, takeovers and reboots. */
#include <dirent.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "ledger/archive.h"
#include "unit/stage.h"
#include "unit/unit.h"

#define PACKAGE_0 "/sys/class/powercap/intel-rapl:0/energy_uj"

/* One second in which the file holds this instead of its count. */
static void run_with(const char *text)
{
    elapse(1);
    put(tree_file(&node->tree, PACKAGE_0), "%s", text);
    sj_meter_tick(meter);
}

TEST(bad_readings_are_bridged_flagged_and_logged_once)
{
    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "0-7", 1);
    run(3);
    run_with("");
    run_with("0\n");
    run_with("61000000000\n");
    run(4);
    assert_near(joules(job), 3000, 0.01);
    assert_near(bill(job).estimated_uj, 4 * 120e6, 1e4);
    assert_int_equal(log_lines(), 2);
    assert_contains(log_text, "error: " PACKAGE_0 " cannot be read");
}

TEST(a_source_that_stops_is_replaced)
{
    struct node_model model = INTEL;

    model.shape.sockets = 1;
    stage_begin_known(model);
    const char *msr = strdup(tree_file(&node->tree, "/dev/cpu/0/msr"));
    struct node_step *job = start_job(1, "0-3", 0);
    run(2);
    put_at(msr, 0x606, 0xA0E03);
    put_at(msr, 0x619, 0);
    for (int second = 0; second < 30; second++) {
        job->load = second >= 20;
        elapse(1);
        put(tree_file(&node->tree, PACKAGE_0), "5080000000\n");
        put_at(msr, 0x611, (uint64_t)(node->package_joules[0] * 16384));
        sj_meter_tick(meter);
    }
    assert_contains(log_text, "has stopped counting");
    assert_contains(log_text, "measuring 1 cpu (msr), 1 dram (powercap)");
    assert_near(joules(job), node_joules(node), 0.1);
    free((void *)msr);
}

TEST(a_sensor_that_is_back_after_minutes_is_read_again_within_seconds)
{
    stage_begin_known(INTEL);
    run(3);
    for (int second = 0; second < 180; second++)
        run_with("");
    run(12);
    struct node_step *job = start_job(1, "0-7", 1);
    run(10);
    assert_near(joules(job), 3000, 0.01);
    assert_int_equal(bill(job).estimated_uj, 0);
}

TEST(a_node_without_sensors_says_so_once_and_finds_one_later)
{
    stage_begin_known(INTEL);
    char *zones = strdup(tree_file(&node->tree, "/sys/class/powercap"));
    sj_meter_destroy(meter);
    meter = NULL;
    sj_ledger_publish(ledger, &(struct sj_book){0});
    assert_int_equal(rename(zones, tree_file(&node->tree, "/away")), 0);
    *log_text = '\0';
    stage_replace_meter(NULL);
    struct node_step *job = start_job(1, "0-7", 1);
    run(100); /* it writes counters, but the zones have no names */
    struct sj_account account = bill(job);
    assert_int_equal(sj_account_total_uj(&account) + sj_account_sensed_ns(&account), 0);
    assert_false(book()->node_rate.known);
    assert_int_equal(log_lines(), 1);
    assert_contains(log_text, "error: no energy sensor");
    put(tree_file(&node->tree, "/sys/class/powercap/intel-rapl:0/name"), "package-0\n");
    run(100);
    assert_true(joules(job) > 0);
    assert_contains(log_text, "cpu of socket 1 is NOT measured");
    assert_int_equal(bill(job).metered_ns, 0);
    free(zones);
}

TEST(a_new_meter_carries_on_where_the_last_one_stopped)
{
    stage_begin_known(INTEL);
    struct node_step *busy = start_job(1, "0-1", 1), *asleep = start_job(2, "2", 0);
    run(40);
    elapse(0.5);
    sj_meter_settle(meter);
    elapse(39.5);
    stage_replace_meter(NULL);
    run(40);
    assert_near(joules(busy), 120 * 75, 0.1);
    assert_near(joules(asleep), 120 * 12.5, 0.1);
    assert_int_equal(bill(busy).estimated_uj, 0);
}

TEST(a_killed_step_gives_up_its_cpus_and_its_slot)
{
    stage_begin_known(INTEL);
    node_end_step(node, start_job(1, "0-7", 0), false);
    struct node_step *next = start_job(2, "0-7", 0);
    run(1);
    assert_near(joules(next), 100, 0.01);
    node_end_step(node, next, false);
    run(1);
    assert_int_equal(book()->accounts.njobs + book()->accounts.nsteps, 0);
    start_job(3, "0", 0);
    assert_int_equal(book()->accounts.nsteps, 1);
}

TEST(a_requeued_run_starts_from_nothing)
{
    stage_begin_known(INTEL);
    start_job(1, "0", 0);
    run(10);
    struct node_step *again = start_job(1, "1", 0);
    start_step(1, SJ_STEP_SCRIPT, "1", 1);
    run(2);
    assert_near(joules(again), 2 * 37.5, 0.01);
}

TEST(sixty_four_steps_that_start_together_all_get_values)
{
    struct node_step *steps[64];

    stage_begin_known(INTEL);
    for (size_t i = 0; i < SJ_COUNT(steps); i++)
        steps[i] = node_start_step(node, 1, SJ_STEP_SRUN, "0-3", 1.0 / 64);
    sj_meter_settle(meter);
    run(8);
    for (size_t i = 0; i < SJ_COUNT(steps); i++)
        assert_near(finish(steps[i]), 8 * 150 / 64.0, 0.01);
}

TEST(a_damaged_book_is_replaced_and_its_steps_taken_back)
{
    static struct sj_book garbage;

    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "0", 1);
    run(5);
    garbage.accounts.nsteps = 1;
    garbage.accounts.steps[0] = (struct sj_step){.used = true, .job = 60000};
    sj_ledger_publish(ledger, &garbage);
    stage_replace_meter(NULL);
    run(2);
    assert_contains(log_text, "the ledger was damaged");
    assert_near(joules(job), 2 * 37.5, 0.01);
}

static int open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

TEST(ten_thousand_samples_and_500_jobs_leak_nothing)
{
    stage_begin_known(INTEL);
    finish(start_job(1, "0-1", 1));
    int descriptors = open_descriptors();
    size_t heap = mallinfo2().uordblks;
    for (uint32_t id = 2; id < 502; id++) {
        struct node_step *job = start_job(id, "0-1", 1);
        run(20);
        assert_near(finish(job), 1500, 0.1);
    }
    assert_int_equal(open_descriptors(), descriptors);
    assert_near(mallinfo2().uordblks, heap, 8192);
    assert_int_equal(sj_ledger_slots_in_use(ledger), 1);
}

TEST(baselines_survive_a_reboot_of_the_same_machine)
{
    static struct sj_lasting saved, other;
    struct tree disk = tree_create();

    stage_begin(INTEL, "");
    run(3);
    assert_int_equal(sj_baselines_save(disk.path, "A", &book()->lasting, NULL), 0);
    stage_end(NULL);
    sj_baselines_load(disk.path, "B", &other, log_keep);
    assert_int_equal(other.nsockets, 0);
    sj_baselines_load(disk.path, "A", &saved, log_keep);
    stage_begin(INTEL, "");
    stage_replace_meter(&saved);
    struct node_step *asleep = start_job(1, "0", 0);
    start_job(2, "1-7", 1)->heat = 2;
    run(10);
    assert_near(joules(asleep), 125, 0.01);
    assert_int_equal(bill(asleep).estimated_uj, 0);
    tree_remove(&disk);
}

/* This text is format 1 as sites have it on disk. It must keep loading. */
TEST(a_format_1_baselines_file_loads_around_its_damage)
{
    static struct sj_lasting saved;

    stage_begin(INTEL, "");
    put(tree_file(&node->tree, "/baselines"),
        "Format=1\nMachine=A\n\n[socket 36 cpu]\nQuiet=61.500 0.0200 600.000\n"
        "Loaded=200.000 30.0000 600.000\n\n[socket 36 dram]\nQuiet=nan 0 3\n");
    sj_baselines_load(node->tree.path, "A", &saved, log_keep);
    assert_int_equal(saved.package_of[0], 36);
    assert_near(saved.baselines[0][SJ_PART_CPU].quiet.joules, 61.5 * 600, 1e-6);
    assert_near(saved.baselines[0][SJ_PART_CPU].loaded.busy_seconds, 30 * 600, 1e-6);
    assert_false(saved.baselines[0][SJ_PART_DRAM].learned);
    assert_contains(log_text, "baselines:9: expected watts");
}

TEST(daily_totals_add_up_and_are_never_written_twice)
{
    struct sj_day day = {20820, .totals = {1500000, 250000, 1, 0, 2 * SJ_SECOND}};
    double dated_joules = 0;
    char text[1024] = "";

    stage_begin_known(INTEL);
    start_job(1, "1", 1);
    run(5);
    for (const struct sj_day *kept = book()->lasting.days, *end = kept + SJ_KEPT_DAYS; kept < end;
         kept++)
        dated_joules +=
            (double)(kept->totals.jobs_uj + kept->totals.system_uj + kept->totals.unallocated_uj) /
            1e6;
    assert_near(dated_joules, node_joules(node), 0.001);

    assert_int_equal(sj_daily_save(node->tree.path, 1, &day, NULL), 0);
    assert_int_equal(sj_daily_save(node->tree.path, 2, &day, NULL), 0);
    day.totals.jobs_uj *= 2;
    assert_int_equal(sj_daily_save(node->tree.path, 1, &day, NULL), 0);
    FILE *file = fopen(tree_file(&node->tree, "/daily-2027-01.csv"), "r");
    assert_true(fread(text, 1, sizeof(text) - 1, file) > 0);
    fclose(file);
    assert_string_equal(
        text,
        "date,ledger,node_joules,jobs_joules,system_joules,unallocated_joules,"
        "estimated_joules,metered_seconds\n"
        "2027-01-02,L0000000000000001,3.250001,3.000000,0.250000,0.000001,0.000000,2.000000\n"
        "2027-01-02,L0000000000000002,1.750001,1.500000,0.250000,0.000001,0.000000,2.000000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(bad_readings_are_bridged_flagged_and_logged_once, stage_end),
        cmocka_unit_test_teardown(a_source_that_stops_is_replaced, stage_end),
        cmocka_unit_test_teardown(a_sensor_that_is_back_after_minutes_is_read_again_within_seconds,
                                  stage_end),
        cmocka_unit_test_teardown(a_node_without_sensors_says_so_once_and_finds_one_later,
                                  stage_end),
        cmocka_unit_test_teardown(a_new_meter_carries_on_where_the_last_one_stopped, stage_end),
        cmocka_unit_test_teardown(a_killed_step_gives_up_its_cpus_and_its_slot, stage_end),
        cmocka_unit_test_teardown(a_requeued_run_starts_from_nothing, stage_end),
        cmocka_unit_test_teardown(sixty_four_steps_that_start_together_all_get_values, stage_end),
        cmocka_unit_test_teardown(a_damaged_book_is_replaced_and_its_steps_taken_back, stage_end),
        cmocka_unit_test_teardown(ten_thousand_samples_and_500_jobs_leak_nothing, stage_end),
        cmocka_unit_test_teardown(baselines_survive_a_reboot_of_the_same_machine, stage_end),
        cmocka_unit_test_teardown(a_format_1_baselines_file_loads_around_its_damage, stage_end),
        cmocka_unit_test_teardown(daily_totals_add_up_and_are_never_written_twice, stage_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
