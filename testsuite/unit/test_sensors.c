/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each source on synthetic trees, and the choice between them. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "machine/pmu.h"
#include "unit/survey.h"

#define J SJ_MICRO
#define AMD "AuthenticAMD"
#define ESU_14 0xA0E03

static void put_intel_msr(const char *driver, int cpu, uint64_t package, uint64_t dram)
{
    const char *path = tree_file(&tree, "/dev/cpu/%d/%s", cpu, driver);

    put_at(path, 0x606, ESU_14);
    put_at(path, 0x611, UINT64_C(0xDEAD) << 32 | package);
    put_at(path, 0x619, dram);
}

static void put_channel(int file, const char *label, int number, uint64_t joules)
{
    put(tree_file(&tree, "/sys/class/hwmon/hwmon0/energy%d_label", file), label, number);
    put_number(tree_file(&tree, "/sys/class/hwmon/hwmon0/energy%d_input", file), joules * J);
}

/* Stands in for the kernel: each event has counted 10 J times its config, plus its CPU's number. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): named by the linker
int __wrap_sj_pmu_open(const struct sj_root *unused, const char *pmu, struct perf_event_attr *attr,
                       int cpu)
{
    uint64_t count = (10 * attr->config + (uint64_t)cpu) << 32;
    int fd = memfd_create(pmu, MFD_CLOEXEC);

    (void)unused;
    assert_false(attr->sample_period || attr->exclude_kernel || attr->disabled);
    assert_int_equal(pwrite(fd, &count, sizeof(count), 0), sizeof(count));
    return fd;
}

static void put_event(const char *pmu, const char *cpus, const char *name, int config)
{
    put(tree_file(&tree, SJ_PMU_FOLDER "/%s/cpumask", pmu), "%s\n", cpus);
    put(tree_file(&tree, SJ_PMU_FOLDER "/%s/events/%s", pmu, name), "event=0x%02x\n", config);
}

TEST(dram_is_added_and_what_is_nested_is_not)
{
    tree_add_zone(&tree, "intel-rapl:0", "psys", 196 * J, 0);
    tree_add_zone(&tree, "intel-rapl:1", "package-0", 100 * J, 0);
    tree_add_zone(&tree, "intel-rapl:1:0", "core", 70 * J, 0);
    tree_add_zone(&tree, "intel-rapl:1:1", "uncore", 2 * J, 0);
    tree_add_zone(&tree, "intel-rapl:1:2", "dram", 20 * J, 0);
    find();
    assert_near(counted(SJ_KIND_CPU), 100, 0);
    assert_near(counted(SJ_KIND_DRAM), 20, 0);
    assert_near(counted(SJ_KIND_CORE) + counted(SJ_KIND_GPU) + counted(SJ_KIND_PLATFORM), 0, 0);
    assert_near(total(SJ_KIND_PLATFORM, SJ_USE_REDUNDANT), 196, 0);
    assert_int_equal(coverage, SJ_COVERS_ALL);
}

TEST(three_views_of_one_package_count_once)
{
    tree_add_cpus(&tree, (struct shape){.family = 6, .model = 0x8F});
    tree_add_zone(&tree, "intel-rapl:0", "package-0", 34 * J, 0);
    tree_add_zone(&tree, "intel-rapl-mmio:0", "package-0", 34 * J, 0);
    put_intel_msr("msr", 0, 34 << 14, 0);
    find();
    assert_near(counted(SJ_KIND_CPU), 34, 0);
    assert_near(total(SJ_KIND_CPU, SJ_USE_REDUNDANT), 68, 0);
    assert_string_equal(summary, "measuring 1 cpu (powercap)");
}

TEST(intel_dies_add_up_and_amd_dies_mirror)
{
    tree_add_zone(&tree, "intel-rapl:0", "package-0-die-0", 68 * J, 0);
    tree_add_zone(&tree, "intel-rapl:1", "package-0-die-1", 68 * J, 0);
    tree_add_cpus(&tree, (struct shape){.family = 6, .model = 0x55, .dies = 2});
    find();
    assert_near(counted(SJ_KIND_CPU), 136, 0);
    tree_add_cpus(&tree, (struct shape){AMD, 0x19, 0x11, .dies = 2});
    find();
    assert_near(counted(SJ_KIND_CPU), 68, 0);
    assert_string_equal(summary, "measuring 1 cpu (powercap)");
}

TEST(a_source_that_lacks_a_die_gives_way)
{
    tree_add_cpus(&tree, (struct shape){.family = 6, .model = 0x55, .dies = 2});
    tree_add_zone(&tree, "intel-rapl:0", "package-0-die-0", 68 * J, 0);
    tree_add_zone(&tree, "intel-rapl:1", "package-0-die-1", 0, 0);
    put_intel_msr("msr", 0, 60 << 14, 0);
    put_intel_msr("msr", 1, 70 << 14, 0);
    find();
    assert_near(counted(SJ_KIND_CPU), 130, 0);
    assert_near(counted(SJ_KIND_DRAM), 0, 0);
}

TEST(each_intel_model_has_its_own_units)
{
    static const struct {
        int model;
        double package, dram, platform;
    } models[] = {
        {0x3E, 61.035, 61.035, 61.035}, {0x3F, 61.035, 15.259, 61.035},
        {0x55, 61.035, 15.259, 61.035}, {0x6A, 61.035, 15.259, 61.035},
        {0x8F, 61.035, 61.035, 1e6},    {0xAD, 61.035, 61.035, 1e6},
        {0xAF, 61.035, 61.035, 61.035}, {0x37, 16384, 16384, 16384},
        {0x4D, 61.035, 61.035, 61.035}, {0x8E, 61.035, 61.035, 61.035},
    };

    put_intel_msr("msr_safe", 0, 1000000, 1000000);
    put_at(tree_file(&tree, "/dev/cpu/0/msr_safe"), 0x64D, 1000000);
    for (size_t i = 0; i < SJ_COUNT(models); i++) {
        tree_add_cpus(&tree, (struct shape){.family = 6, .model = models[i].model});
        find();
        assert_near(counted(SJ_KIND_CPU), models[i].package, 0.001);
        assert_near(counted(SJ_KIND_DRAM), models[i].dram, 0.001);
        assert_near(total(SJ_KIND_PLATFORM, SJ_USE_REDUNDANT), models[i].platform, 0.001);
    }
}

TEST(an_old_kernels_sapphire_rapids_dram_is_put_right)
{
    tree_add_zone(&tree, "intel-rapl:0", "package-0", J, 262143328850);
    tree_add_zone(&tree, "intel-rapl:0:0", "dram", 15300000, 65712999613);
    tree_add_cpus(&tree, (struct shape){.family = 6, .model = 0x8F});
    find();
    assert_near(counted(SJ_KIND_DRAM), 61.035, 0.001);
    assert_int_equal(sj_sensors_at(sensors, 0)->scale.wrap, 262143328850 + 61);
    tree_add_cpus(&tree, (struct shape){.family = 6, .model = 0x6A});
    find();
    assert_near(counted(SJ_KIND_DRAM), 15.3, 0.001);
}

TEST(a_guessed_unit_and_a_suspect_source_come_last)
{
    tree_add_cpus(&tree, (struct shape){.family = 6, .model = 0xFE});
    put_intel_msr("msr", 0, 1 << 14, 1 << 14);
    put_event("power", "0", "energy-pkg", 2);
    find();
    assert_string_equal(summary, "measuring 1 cpu (perf), 1 dram (msr)");
    find_suspecting(1 << SJ_SOURCE_PERF);
    assert_string_equal(summary, "measuring 1 cpu (msr), 1 dram (msr)");
    options.sources = 1 << SJ_SOURCE_PERF;
    find_suspecting(1 << SJ_SOURCE_PERF);
    assert_string_equal(summary, "measuring 1 cpu (perf)");
}

TEST(zen_registers_give_sockets_and_each_core_once)
{
    int cpus = tree_add_cpus(&tree, (struct shape){AMD, 0x19, 0x11, 2, .cores = 4, .threads = 2});

    /* In a plain file the three registers overlap: the package is two bytes past the units. */
    for (int cpu = 0; cpu < cpus; cpu++) {
        put_at(tree_file(&tree, "/dev/cpu/%d/msr", cpu), 0xC0010299, 0x1003);
        put_at(tree_file(&tree, "/dev/cpu/%d/msr", cpu), 0xC001029B, 150 << 16);
    }
    find();
    assert_near(counted(SJ_KIND_CPU), 300, 0);
    assert_string_equal(summary, "measuring 2 cpu (msr), 8 core (msr)");
    options.core_weights = false;
    find();
    assert_int_equal(sj_sensors_count(sensors), 2);
}

TEST(perf_counts_intel_dies_and_one_cpu_of_an_amd_socket)
{
    put_event("power", "0-3", "energy-pkg", 2);
    tree_add_cpus(&tree, (struct shape){.family = 6, .model = 0x55, 2, 2});
    find();
    assert_near(counted(SJ_KIND_CPU), 20 + 21 + 22 + 23, 1e-9);
    const struct sj_scale *scale = &sj_sensors_at(sensors, 0)->scale;
    const uint64_t joule = UINT64_C(1) << 32;
    uint64_t counts;
    assert_int_equal(sj_counter_step(scale, -joule, joule, SJ_SECOND, &counts), SJ_FAULT_NONE);
    assert_near(counts * scale->micro, 2e6, 1);
    put_event("power_core", "0-3", "energy-core", 1);
    tree_add_cpus(&tree, (struct shape){AMD, 0x19, 0x11, 2, .dies = 2});
    find();
    assert_near(counted(SJ_KIND_CPU), 20 + 22, 1e-9);
    assert_near(total(SJ_KIND_CORE, SJ_USE_WEIGHS), 10 + 11 + 12 + 13, 1e-9);
}

TEST(amd_energy_cores_weigh_only_if_none_is_missing)
{
    put_hwmon(0, "zenergy");
    for (int core = 0; core < 8; core++)
        put_channel(core + 1, "Ecore%03d\n", core, 2);
    put_channel(9, "Esocket%d\n", 0, 90);
    tree_add_cpus(&tree, (struct shape){AMD, 0x17, 0x31, .cores = 8, .threads = 2});
    find();
    assert_near(total(SJ_KIND_CORE, SJ_USE_WEIGHS), 16, 0);
    assert_near(counted(SJ_KIND_CPU) + counted(SJ_KIND_CORE), 90, 0);
    tree_add_cpus(
        &tree, (struct shape){AMD, 0x17, 0x31, .cores = 8, .threads = 2, .adjacent_siblings = 1});
    find();
    assert_string_equal(summary, "measuring 1 cpu (amd_energy)");
}

TEST(amd_energy_with_a_channel_for_each_numa_node_counts_each_socket_once)
{
    tree_add_cpus(&tree, (struct shape){AMD, 0x17, 0x31, 2, .cores = 4, .nodes = 4});
    put_hwmon(0, "amd_energy");
    for (int node = 0; node < 8; node++)
        put_channel(node + 9, "Esocket%d\n", node, node < 4 ? 1000 : 70);
    find();
    assert_near(counted(SJ_KIND_CPU), 1070, 0);
    assert_int_equal(coverage, SJ_COVERS_ALL);
}

TEST(amd_energy_that_shows_socket_0_twice_is_found_out)
{
    tree_add_cpus(&tree, (struct shape){AMD, 0x17, 0x31, 2, .cores = 4, .nodes = 4});
    put_hwmon(0, "amd_energy");
    put_channel(9, "Esocket%d\n", 0, 1000);
    put_channel(10, "Esocket%d\n", 1, 700);
    find();
    assert_near(counted(SJ_KIND_CPU), 1700, 0);
    put_channel(10, "Esocket%d\n", 1, 1000);
    find();
    assert_near(counted(SJ_KIND_CPU), 1000, 0);
    assert_int_equal(coverage, SJ_COVERS_PART);
    assert_contains(summary, "cpu of socket 1 is NOT measured");
    for (int socket = 0; socket < 2; socket++) {
        put_hwmon(9 + socket, "amd_hsmp_hwmon");
        put_number(tree_file(&tree, "/sys/class/hwmon/hwmon%d/power1_input", 9 + socket),
                   (socket ? 180 : 120) * J);
    }
    find();
    assert_near(counted(SJ_KIND_CPU), 1000 + 180, 0);
    assert_string_equal(summary, "measuring 1 cpu (amd_energy), 1 cpu (amd_hsmp)");
}

TEST(equal_sockets_without_nps_are_no_mirror)
{
    tree_add_cpus(&tree, (struct shape){AMD, 0x17, 0x31, 2, .cores = 4});
    put_hwmon(0, "amd_energy");
    put_channel(9, "Esocket%d\n", 0, 1000);
    put_channel(10, "Esocket%d\n", 1, 1000);
    find();
    assert_near(counted(SJ_KIND_CPU), 2000, 0);
}

TEST(the_cause_of_having_no_sensor_is_named)
{
    tree_add_cpus(&tree, (struct shape){.family = 6, .model = 0x8F});
    find();
    assert_contains(summary, "no energy sensor, so no joules are reported: found no powercap zone");
    put_at(tree_file(&tree, "/dev/cpu/0/msr"), 0x700, 0);
    find();
    assert_contains(summary, "/dev/cpu/0/msr: no RAPL unit register");
    tree_add_zone(&tree, "intel-rapl:0", "package-0", 0, 0);
    find();
    assert_contains(summary, "intel-rapl:0/energy_uj: reads zero");
    put(tree_file(&tree, "/sys/class/powercap/intel-rapl:0/energy_uj"), "12 apples\n");
    find();
    assert_contains(summary, "energy_uj: does not hold a number");
    assert_int_equal(coverage, SJ_COVERS_NOTHING);
}

TEST(unrelated_hwmon_readings_are_never_opened)
{
    int watcher = inotify_init1(IN_NONBLOCK);
    char events[256];

    put_hwmon(1, "nvme");
    put(tree_file(&tree, "/sys/class/hwmon/hwmon1/power1_input"), "1\n");
    const char *path = tree_file(&tree, "/sys/class/hwmon/hwmon1/power1_input");
    assert_true(inotify_add_watch(watcher, path, IN_OPEN) >= 0);
    find();
    assert_int_equal(read(watcher, events, sizeof(events)), -1);
    close(open(path, O_RDONLY));
    assert_true(read(watcher, events, sizeof(events)) > 0);
    close(watcher);
}

static int read_pipe(const struct sj_sensor *sensor, struct sj_reading *reading)
{
    return read(sensor->fd, &reading->raw, sizeof(reading->raw)) == sizeof(reading->raw) ? 0 : -1;
}

TEST(a_stuck_sensor_delays_no_other)
{
    struct sj_sensor *table = calloc(2, sizeof(*table));
    int stuck[2], working[2];
    uint64_t value = 0;

    assert_int_equal(pipe(stuck) | pipe(working), 0);
    table[0] = (struct sj_sensor){.use = SJ_USE_COUNTED, .read = read_pipe, .fd = stuck[0]};
    table[1] = (struct sj_sensor){.use = SJ_USE_COUNTED, .read = read_pipe, .fd = working[0]};
    struct sj_sampler *sampler = sj_sampler_create(table, 2);
    value++;
    assert_int_equal(write(working[1], &value, sizeof(value)), sizeof(value));
    sj_sampler_request(sampler, SJ_BATCH_QUICK);
    while (sj_sampler_reading(sampler, 1).raw != value)
        assert_false(sj_sampler_wait(sampler, SJ_BATCH_QUICK, 50 * SJ_MS));
    value++;
    assert_int_equal(write(working[1], &value, sizeof(value)), sizeof(value));
    sj_sampler_request(sampler, SJ_BATCH_QUICK);
    assert_true(sj_sampler_wait(sampler, SJ_BATCH_QUICK, 60 * SJ_SECOND));
    assert_int_equal(sj_sampler_reading(sampler, 1).raw, value);
    assert_int_equal(sj_sampler_reading(sampler, 0).error, ETIMEDOUT);
    sj_sampler_destroy(sampler);
    close(stuck[1]);
    close(working[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(dram_is_added_and_what_is_nested_is_not, survey_set_up,
                                        survey_tear_down),
        cmocka_unit_test_setup_teardown(three_views_of_one_package_count_once, survey_set_up,
                                        survey_tear_down),
        cmocka_unit_test_setup_teardown(intel_dies_add_up_and_amd_dies_mirror, survey_set_up,
                                        survey_tear_down),
        cmocka_unit_test_setup_teardown(a_source_that_lacks_a_die_gives_way, survey_set_up,
                                        survey_tear_down),
        cmocka_unit_test_setup_teardown(each_intel_model_has_its_own_units, survey_set_up,
                                        survey_tear_down),
        cmocka_unit_test_setup_teardown(an_old_kernels_sapphire_rapids_dram_is_put_right,
                                        survey_set_up, survey_tear_down),
        cmocka_unit_test_setup_teardown(a_guessed_unit_and_a_suspect_source_come_last,
                                        survey_set_up, survey_tear_down),
        cmocka_unit_test_setup_teardown(zen_registers_give_sockets_and_each_core_once,
                                        survey_set_up, survey_tear_down),
        cmocka_unit_test_setup_teardown(perf_counts_intel_dies_and_one_cpu_of_an_amd_socket,
                                        survey_set_up, survey_tear_down),
        cmocka_unit_test_setup_teardown(amd_energy_cores_weigh_only_if_none_is_missing,
                                        survey_set_up, survey_tear_down),
        cmocka_unit_test_setup_teardown(
            amd_energy_with_a_channel_for_each_numa_node_counts_each_socket_once, survey_set_up,
            survey_tear_down),
        cmocka_unit_test_setup_teardown(amd_energy_that_shows_socket_0_twice_is_found_out,
                                        survey_set_up, survey_tear_down),
        cmocka_unit_test_setup_teardown(equal_sockets_without_nps_are_no_mirror, survey_set_up,
                                        survey_tear_down),
        cmocka_unit_test_setup_teardown(the_cause_of_having_no_sensor_is_named, survey_set_up,
                                        survey_tear_down),
        cmocka_unit_test_setup_teardown(unrelated_hwmon_readings_are_never_opened, survey_set_up,
                                        survey_tear_down),
        cmocka_unit_test_setup_teardown(a_stuck_sensor_delays_no_other, survey_set_up,
                                        survey_tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
