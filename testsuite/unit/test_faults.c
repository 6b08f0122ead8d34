/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bills against the truth while CPUs, devices, the clock and the ledger's own file misbehave. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/guard.h"
#include "ledger/archive.h"
#include "unit/stage.h"
#include "unit/unit.h"

static time_t wall_seconds = 1800000000;

// NOLINTNEXTLINE(bugprone-reserved-identifier): named by the linker
time_t __wrap_time(time_t *unused)
{
    (void)unused;
    return wall_seconds;
}

static void set_online(const char *online, const char *offline)
{
    put(tree_file(&node->tree, "/sys/devices/system/cpu/online"), "%s\n", online);
    sj_cpuset_parse_list(&node->offline, offline);
}

TEST(a_cpu_that_goes_offline_and_comes_back_loses_no_joule)
{
    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "1", 1);
    run(10);
    set_online("0-1,4-7", "2-3");
    run(2);
    double before = joules(job);
    run(10);
    assert_near(joules(job) - before, 10 * (25 + 50.0 / 2), 0.01);
    set_online("0-7", "");
    run(2);
    before = joules(job);
    run(10);
    assert_near(joules(job) - before, 10 * (25 + 50.0 / 4), 0.01);
    assert_near(joules_of(&book()->accounts.node), node_joules(node), 0.01);
    assert_int_equal(bill(job).estimated_uj, 0);
}

TEST(a_jobs_own_cpu_may_go_offline)
{
    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "0-7", 1);
    run(10);
    set_online("1-7", "0");
    sj_cpuset_parse_list(&job->runs_on, "1-7");
    run(10);
    assert_near(joules(job), node_joules(node), 0.01);
}

static void add_gpu(int hwmon, double joules)
{
    const char *device = "/sys/devices/pci0000:00/0000:00:03.0";
    char link[256];

    put(tree_file(&node->tree, "%s/drm/renderD128/dev", device), "226:128\n");
    put(tree_file(&node->tree, "/sys/class/hwmon/hwmon%d/name", hwmon), "i915\n");
    put_number(tree_file(&node->tree, "/sys/class/hwmon/hwmon%d/energy1_input", hwmon),
               (uint64_t)(joules * 1e6));
    snprintf(link, sizeof(link), "../../..%s", device + strlen("/sys"));
    assert_true(symlink(link, tree_file(&node->tree, "/sys/class/hwmon/hwmon%d/device", hwmon)) ==
                    0 ||
                errno == EEXIST);
}

static void run_gpu(int hwmon, int seconds, double watts)
{
    for (int second = 1; second <= seconds; second++) {
        add_gpu(hwmon, 1 + second * watts);
        run(1);
    }
}

TEST(a_device_that_comes_back_under_another_number_is_the_same_device)
{
    stage_begin_known(INTEL);
    add_gpu(3, 1);
    stage_replace_meter(NULL);
    struct node_step *job = node_start_step(node, 1, SJ_STEP_EXTERN, "0", 0);
    sj_tenant_slot(job->tenant)->info.gres =
        (struct sj_gres){.count = 1, .numbers = {sj_device_number(226, 128)}};
    sj_meter_settle(meter);
    run_gpu(3, 10, 100);
    /* sysfs fails the reads of a file that is gone. */
    put(tree_file(&node->tree, "/sys/class/hwmon/hwmon3/energy1_input"), "%s", "");
    unlink(tree_file(&node->tree, "/sys/class/hwmon/hwmon3/name"));
    run(5);
    run_gpu(7, 45, 100);
    assert_near(bill(job).uj[SJ_PART_GPU], 60 * 100e6, 1e6);
    assert_in_range(bill(job).estimated_uj, 5 * 100e6, 30 * 100e6);
    uint64_t estimated_uj = bill(job).estimated_uj;
    add_gpu(7, 1 + 46 * 100);
    run(1);
    assert_int_equal(bill(job).estimated_uj, estimated_uj);
}

TEST(a_device_file_that_is_made_again_is_opened_again)
{
    stage_begin_known(INTEL);
    add_gpu(3, 1);
    stage_replace_meter(NULL);
    struct node_step *job = start_job(1, "0-7", 0);
    for (int second = 1; second <= 5; second++) {
        unlink(tree_file(&node->tree, "/sys/class/hwmon/hwmon3/energy1_input"));
        add_gpu(3, 1 + second * 100);
        run(1);
    }
    assert_near(bill(job).uj[SJ_PART_GPU], 500e6, 1e3);
    assert_int_equal(bill(job).estimated_uj, 0);
}

TEST(a_meter_that_is_away_for_several_wraps_estimates_and_says_so)
{
    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "0-7", 1);
    run(10);
    elapse(1800); /* 65,532 J last a package 546 s */
    stage_replace_meter(NULL);
    run(10);
    assert_near(joules(job), node_joules(node), 0.001 * node_joules(node));
    assert_near(bill(job).estimated_uj, 2 * 3 * 65532.6e6, 1e6);
}

static double joules_on(time_t when)
{
    for (const struct sj_day *day = book()->lasting.days, *end = day + SJ_KEPT_DAYS; day < end;
         day++)
        if (day->number == when / SJ_DAY_SECONDS)
            return (double)(day->totals.jobs_uj + day->totals.system_uj +
                            day->totals.unallocated_uj) /
                   1e6;
    return 0;
}

TEST(a_clock_that_steps_changes_no_bill_and_loses_no_days_total)
{
    const time_t today = wall_seconds, wrong[] = {today + (time_t)SJ_KEPT_DAYS * SJ_DAY_SECONDS, 0};

    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "0-7", 1);
    for (size_t i = 0; i < SJ_COUNT(wrong); i++) {
        run(10);
        wall_seconds = wrong[i];
        run(5);
        wall_seconds = today;
    }
    run(10);
    assert_near(joules(job), 40 * 300, 0.01);
    assert_near(joules_on(today), 30 * 300, 0.01);
    assert_near(joules_on(wrong[0]) + joules_on(wrong[1]), 10 * 300, 0.01);
}

static const char *ledger_path(void)
{
    static char path[256];
    glob_t found;

    assert_int_equal(glob(tree_file(&node->tree, "/run/ledger-*"), 0, NULL, &found), 0);
    snprintf(path, sizeof(path), "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void fill_with_noise(const char *path, off_t from, unsigned short seed)
{
    unsigned short state[3] = {seed};
    uint32_t block[16384];
    int fd = open(path, O_WRONLY);

    for (off_t at = from, end = lseek(fd, 0, SEEK_END); at < end; at += sizeof(block)) {
        for (size_t i = 0; i < SJ_COUNT(block); i++)
            block[i] = (uint32_t)jrand48(state);
        assert_true(pwrite(fd, block, sj_min(sizeof(block), (uint64_t)(end - at)), at) > 0);
    }
    close(fd);
}

TEST(a_ledger_that_is_overwritten_gives_no_figure)
{
    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "0-7", 1);
    run(5);
    fill_with_noise(ledger_path(), 0, 1);
    assert_false(sj_ledger_is_intact(ledger));
    struct sj_account account = sj_usage_read(job->ledger, (struct sj_payer){.slot = -1}).account;
    assert_int_equal(sj_account_total_uj(&account), 0);
    assert_int_equal(sj_baselines_save(node->tree.path, "A", &book()->lasting, NULL), 0);
    assert_int_equal(access(tree_file(&node->tree, "/baselines"), F_OK), -1);
}

/* In a child, because cmocka takes SIGBUS for itself. Returns the status that it ends with. */
static int touch_past_the_end(bool of_the_guarded)
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        int empty = memfd_create("empty", 0);
        char *guarded = mmap(NULL, 1, PROT_READ, MAP_SHARED, empty, 0);
        char *other = mmap(NULL, 1, PROT_READ, MAP_SHARED, empty, 0);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGBUS, SIG_DFL);
        sj_guard(guarded, 1);
        _exit(*(volatile char *)(of_the_guarded ? guarded : other));
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

/* Must run before any ledger is opened: the guard installs its handler once in a process. */
TEST(only_a_guarded_mapping_outlives_its_file)
{
    int status = touch_past_the_end(false);

    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS);
    assert_int_equal(touch_past_the_end(true), 0);
}

TEST(noise_behind_a_sound_header_misleads_no_meter)
{
    stage_begin_known(INTEL);
    start_job(1, "0-7", 1);
    run(5);
    for (unsigned short seed = 0; seed < 5; seed++) {
        fill_with_noise(ledger_path(), 64, seed);
        run(2);
    }
    assert_near(joules_of(&book()->accounts.node), node_joules(node), 0.01);
    uint64_t id = sj_ledger_id(ledger);
    fill_with_noise(ledger_path(), 64, 5);
    stage_replace_meter(NULL);
    run(10);
    assert_near(joules_of(&book()->accounts.node), 10 * 300, 0.01);
    assert_int_not_equal(sj_ledger_id(ledger), id);
}

TEST(a_job_from_before_an_upgrade_pays_for_its_later_steps)
{
    stage_begin_known(INTEL);
    struct node_step *job = start_job(1, "0-1", 0);
    run(10);
    assert_false(sj_ledger_has_rival(ledger, node->places.ledger));
    /* A new layout has a new name. */
    assert_int_equal(rename(ledger_path(), tree_file(&node->tree, "/run/ledger-0-old")), 0);
    node_start_step(node, 1, SJ_STEP_SRUN, "0-1", 1);
    assert_true(sj_ledger_has_rival(ledger, node->places.ledger));
    sj_meter_yield_to_rival(meter);
    run(10);
    assert_near(joules(job), 20 * 25 + 10 * 50, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_guarded_mapping_outlives_its_file),
        cmocka_unit_test_teardown(a_cpu_that_goes_offline_and_comes_back_loses_no_joule, stage_end),
        cmocka_unit_test_teardown(a_device_file_that_is_made_again_is_opened_again, stage_end),
        cmocka_unit_test_teardown(a_jobs_own_cpu_may_go_offline, stage_end),
        cmocka_unit_test_teardown(a_device_that_comes_back_under_another_number_is_the_same_device,
                                  stage_end),
        cmocka_unit_test_teardown(a_meter_that_is_away_for_several_wraps_estimates_and_says_so,
                                  stage_end),
        cmocka_unit_test_teardown(a_clock_that_steps_changes_no_bill_and_loses_no_days_total,
                                  stage_end),
        cmocka_unit_test_teardown(a_ledger_that_is_overwritten_gives_no_figure, stage_end),
        cmocka_unit_test_teardown(noise_behind_a_sound_header_misleads_no_meter, stage_end),
        cmocka_unit_test_teardown(a_job_from_before_an_upgrade_pays_for_its_later_steps, stage_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
