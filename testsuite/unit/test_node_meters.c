/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Meters of whole nodes and of Arm sockets, and what lies inside them, on synthetic trees. */
#include <stdio.h>

#include "unit/survey.h"

#define W SJ_MICRO
#define J SJ_MICRO

static void put_meter(int number, const char *label, uint64_t microwatts)
{
    put(hwmon_file(number, "device/name"), "power_meter\n");
    put(hwmon_file(number, "device/power1_oem_info"), "%s\n", label);
    put_number(hwmon_file(number, "device/power1_average"), microwatts);
    put_number(hwmon_file(number, "device/power1_average_interval"), 4000);
}

static void put_cray(const char *part, int joules)
{
    put(tree_file(&tree, "/sys/cray/pm_counters/%senergy", part), "%d J 1734094386309238 us\n",
        joules);
}

static void put_arm_sockets(void)
{
    tree_add_cpus(&tree, (struct shape){.sockets = 2});
    for (int cpu = 0; cpu < 2; cpu++)
        put_number(
            tree_file(&tree, "/sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu),
            cpu ? 8442 : 36);
}

TEST(an_acpi_meter_counts_only_when_the_site_says_so)
{
    tree_add_zone(&tree, "intel-rapl:0", "package-0", 152 * J, 0);
    put_meter(1, "", 277 * W);
    put_meter(2, "", 900 * W);
    find();
    assert_string_equal(summary, "measuring 1 cpu (powercap); showing 2 node (acpi)");
    configure("NodeMeter=yes\n");
    find();
    assert_near(counted(SJ_KIND_NODE), 277, 0);
    assert_near(counted(SJ_KIND_CPU), 152, 0);
    assert_near(total(SJ_KIND_NODE, SJ_USE_SHOWN), 900, 0);
    assert_int_equal(sj_sensors_at(sensors, 1)->period_ns, 4 * SJ_SECOND);
}

TEST(an_acpi_meter_that_says_unknown_is_not_four_megawatts)
{
    put_meter(0, "", 4294967295000);
    configure("NodeMeter=yes\n");
    find();
    assert_near(counted(SJ_KIND_NODE), 0, 0);
    assert_contains(summary, "node is NOT measured");
    assert_contains(summary, "power1_average: shows an impossible power");
}

TEST(of_graces_nested_meters_the_socket_counts)
{
    static const char *const parts[] = {"Module", "Grace", "CPU", "SysIO"};
    static const uint64_t watts[] = {600, 120, 90, 5};
    char label[64];

    put_arm_sockets();
    for (int i = 0; i < 8; i++) {
        snprintf(label, sizeof(label), "%s Power Socket %d", parts[i % 4], i / 4);
        put_meter(i, label, watts[i % 4] * W);
    }
    configure("NodeMeter=yes\n");
    find();
    assert_near(counted(SJ_KIND_CPU), 240, 0);
    assert_int_equal(sj_sensors_at(sensors, 5)->package, 8442);
    assert_string_equal(summary, "measuring 2 cpu (grace)");
    assert_int_equal(coverage, SJ_COVERS_ALL);
}

TEST(amperes_cores_and_io_add_up_or_neither_counts)
{
    put_arm_sockets();
    for (int socket = 0; socket < 2; socket++) {
        put_hwmon(socket, "apm_xgene");
        put_number(hwmon_file(socket, "power1_input"), 80 * W);
        put_number(hwmon_file(socket, "power2_input"), 25 * W);
    }
    find();
    assert_near(counted(SJ_KIND_CPU), 210, 0);
    assert_int_equal(coverage, SJ_COVERS_ALL);
    put(hwmon_file(1, "power2_input"), "\n");
    find();
    assert_near(counted(SJ_KIND_CPU), 105, 0);
    assert_contains(summary, "cpu of socket 8442 is NOT measured");
}

TEST(crays_counters_replace_the_sockets_and_leave_the_weights)
{
    tree_add_cpus(&tree, (struct shape){"AuthenticAMD", 0x19, 0x01, .cores = 1});
    tree_add_zone(&tree, "intel-rapl:0", "package-0", 70 * J, 0);
    put_hwmon(0, "amd_energy");
    put(hwmon_file(0, "energy1_label"), "Ecore000\n");
    put_number(hwmon_file(0, "energy1_input"), 2 * J);
    put_meter(1, "", 900 * W);
    put_cray("", 873);
    put_cray("cpu_", 83);
    put_cray("memory_", 75);
    configure("NodeMeter=yes\n");
    find();
    assert_string_equal(summary, "measuring 1 cpu (cray), 1 dram (cray), 1 node (cray), "
                                 "1 core (amd_energy); showing 1 node (acpi)");
    assert_int_equal(coverage, SJ_COVERS_ALL);
    find_suspecting(1U << SJ_SOURCE_CRAY);
    assert_near(counted(SJ_KIND_CPU), 70, 0);
    assert_near(counted(SJ_KIND_DRAM), 75, 0);
    assert_near(counted(SJ_KIND_NODE), 900, 0);
}

TEST(crays_accelerators_give_way_to_a_drivers)
{
    put_cray("accel0_", 99);
    find();
    assert_near(counted(SJ_KIND_GPU), 99, 0);
    put_hwmon(0, "amdgpu");
    put_number(hwmon_file(0, "power1_average"), 95 * W);
    put_number(hwmon_file(0, "power1_cap"), 500 * W);
    find();
    assert_near(counted(SJ_KIND_GPU), 95, 0);
    assert_string_equal(summary, "measuring 1 gpu (hwmon)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SURVEY_TEST(an_acpi_meter_counts_only_when_the_site_says_so),
        SURVEY_TEST(an_acpi_meter_that_says_unknown_is_not_four_megawatts),
        SURVEY_TEST(of_graces_nested_meters_the_socket_counts),
        SURVEY_TEST(amperes_cores_and_io_add_up_or_neither_counts),
        SURVEY_TEST(crays_counters_replace_the_sockets_and_leave_the_weights),
        SURVEY_TEST(crays_accelerators_give_way_to_a_drivers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
