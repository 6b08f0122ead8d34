/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prices from SMT and from counted events, with a stand-in for the kernel's PMU. */
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/counters.h"
#include "unit/stage.h"
#include "unit/unit.h"

#define CPUS 8

static struct {
    int files[CPUS]; /* what the next read of each group gives */
    int opened, refusal;
    double running_share;
    struct sj_counted counted[CPUS];
} pmu;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...)
{
    long a[6];
    va_list args;

    va_start(args, number);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(args, long);
    va_end(args);
    if (number != SYS_perf_event_open)
        return __real_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    const struct perf_event_attr *attr = (void *)a[0]; // NOLINT(performance-no-int-to-ptr)
    bool leads = attr->config == PERF_COUNT_HW_CPU_CYCLES;
    errno = pmu.refusal;
    if (pmu.refusal || attr->type != PERF_TYPE_HARDWARE || attr->pinned || attr->exclusive ||
        (int)a[1] != -1 || leads != ((int)a[3] == -1) || !(a[4] & PERF_FLAG_FD_CLOEXEC))
        return -1;
    pmu.opened++;
    return dup(pmu.files[(int)a[2]]);
}
// NOLINTEND(bugprone-reserved-identifier)

static int descriptors(void)
{
    struct sj_root *root = sj_root_create("/", NULL);
    struct sj_names names = sj_root_list(root, "*", "/proc/self/fd");
    int count = (int)names.count;

    sj_names_free(&names);
    sj_root_destroy(root);
    return count;
}

/* A step's heat shows in its instructions: 1 more in a cycle for each 0.5 of heat. */
static void count(double seconds)
{
    for (const struct node_step *step = node->steps; step; step = step->next) {
        SJ_FOR_EACH_CPU (cpu, &step->runs_on) {
            double cycles = step->load * seconds * 2.5e9;
            pmu.counted[cpu].counts[SJ_COUNT_CYCLES] += (uint64_t)cycles;
            pmu.counted[cpu].counts[SJ_COUNT_INSTRUCTIONS] += (uint64_t)(cycles * 2 * step->heat);
        }
    }
    for (int cpu = 0; cpu < CPUS; cpu++) {
        pmu.counted[cpu].enabled_ns += (uint64_t)(seconds * 1e9);
        pmu.counted[cpu].running_ns += (uint64_t)(seconds * 1e9 * pmu.running_share);
        assert_true(pwrite(pmu.files[cpu], &pmu.counted[cpu], sizeof(*pmu.counted), 0) > 0);
        lseek(pmu.files[cpu], 0, SEEK_SET);
    }
}

static void run_counted(int seconds)
{
    while (seconds--) {
        count(1);
        run(1);
    }
}

static struct node_step *hot, *cool;

/* Both on the first socket. */
static void begin(const char *conf)
{
    memset(&pmu, 0, sizeof(pmu));
    pmu.running_share = 1;
    for (int cpu = 0; cpu < CPUS; cpu++)
        pmu.files[cpu] = memfd_create("counters", 0);
    struct node_model model = INTEL;
    model.dram_idle_watts = model.dram_busy_watts = 0;
    stage_begin(model, conf);
    put_number(tree_file(&node->tree, "/sys/bus/event_source/devices/cpu/type"), 4);
    stage_replace_meter(NULL);
    hot = start_job(1, "0-1", 1);
    cool = start_job(2, "2-3", 1);
    hot->heat = 1.5;
    cool->heat = 0.5;
}

static int end(void **state)
{
    stage_end(state);
    for (int cpu = 0; cpu < CPUS; cpu++)
        close(pmu.files[cpu]);
    return 0;
}

#define COUNTING "IdleWattsCPU=40\nCountEvents=yes\n"

/* Jobs come and go, which is what the fit learns from. */
static void teach(void)
{
    for (int turn = 0; turn < 30; turn++) {
        hot->load = turn % 3 != 0;
        cool->load = turn % 3 != 1;
        run_counted(10);
    }
}

/* The hot job's dynamic watts over the next ten seconds. */
static double hot_watts(void)
{
    double before = joules(hot);

    run_counted(10);
    return (joules(hot) - before) / 10 - 20;
}

TEST(counted_events_tell_hot_from_cool_once_they_are_learned)
{
    begin(COUNTING);
    assert_near(hot_watts(), 40, 0.5);
    teach();
    assert_near(hot_watts(), 60, 1);
    assert_int_equal(pmu.opened, CPUS * SJ_COUNTS);
}

TEST(another_tool_gets_the_counters_and_time_divides_meanwhile)
{
    begin(COUNTING);
    teach();
    int held = descriptors();
    pmu.running_share = 0.5;
    run_counted(1);
    assert_int_equal(descriptors(), held - CPUS * SJ_COUNTS);
    pmu.running_share = 1;
    assert_near(hot_watts(), 40, 0.5);
    run_counted(600);
    assert_near(hot_watts(), 60, 1);
}

TEST(counters_that_another_tool_overwrites_are_not_believed)
{
    begin(COUNTING);
    teach();
    pmu.counted[0].counts[SJ_COUNT_INSTRUCTIONS] += UINT64_C(1) << 47;
    assert_near(hot_watts(), 40, 0.5);
}

TEST(a_job_alone_has_the_counters_to_itself)
{
    begin(COUNTING);
    run_counted(2);
    int held = descriptors();
    finish(cool);
    for (int tries = 0; descriptors() > held - CPUS * SJ_COUNTS; tries++) {
        assert_true(tries < 5000);
        run_counted(1);
        usleep(1000);
    }
}

TEST(time_divides_where_counters_are_refused)
{
    begin(COUNTING);
    pmu.refusal = EACCES;
    teach();
    assert_near(hot_watts(), 40, 0.5);
}

TEST(counters_take_no_more_than_half_of_the_daemons_descriptors)
{
    struct rlimit usual;

    begin(COUNTING);
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){2 * CPUS * SJ_COUNTS - 1, usual.rlim_max});
    run_counted(3);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_int_equal(pmu.opened, 0);
    teach();
    assert_near(hot_watts(), 60, 1);
}

TEST(the_pmu_is_left_alone_unless_the_site_asks)
{
    begin("IdleWattsCPU=40\n");
    teach();
    assert_near(hot_watts(), 40, 0.5);
    assert_int_equal(pmu.opened, 0);
}

TEST(a_second_thread_costs_a_fifth_of_the_first)
{
    struct node_model model = INTEL;

    model.shape = (struct shape){"GenuineIntel", 6, 0x8f, .sockets = 1, .cores = 2, .threads = 2};
    stage_begin(model, "ChargeIdle=no\nIdleWattsCPU=40\nIdleWattsDRAM=10\n");
    struct node_step *both = start_job(1, "0,2", 1), *one = start_job(2, "1", 1);
    run(2);
    double both_before = joules(both), one_before = joules(one);
    run(10);
    assert_near((joules(both) - both_before) / (joules(one) - one_before), 1.2, 0.001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(counted_events_tell_hot_from_cool_once_they_are_learned, end),
        cmocka_unit_test_teardown(another_tool_gets_the_counters_and_time_divides_meanwhile, end),
        cmocka_unit_test_teardown(counters_that_another_tool_overwrites_are_not_believed, end),
        cmocka_unit_test_teardown(a_job_alone_has_the_counters_to_itself, end),
        cmocka_unit_test_teardown(time_divides_where_counters_are_refused, end),
        cmocka_unit_test_teardown(counters_take_no_more_than_half_of_the_daemons_descriptors, end),
        cmocka_unit_test_teardown(the_pmu_is_left_alone_unless_the_site_asks, end),
        cmocka_unit_test_teardown(a_second_thread_costs_a_fifth_of_the_first, stage_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
