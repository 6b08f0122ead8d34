/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accelerators that are read from files, on synthetic trees. */
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "unit/survey.h"

#define W SJ_MICRO

static const char *status_file(const char *class, int number)
{
    return tree_file(&tree, "/sys/class/%s/%s%d/%s_status_monitor", class, class, number, class);
}

/* hwmon `number` on PCI bus `number`, beside a class device such as "drm/card0". */
static void put_board(int number, const char *name, const char *class_device, const char *node)
{
    char parent[64];

    snprintf(parent, sizeof(parent), "../../../devices/0000:%02x:00.0", number);
    put_hwmon(number, name);
    put(tree_file(&tree, "/sys/devices/0000:%02x:00.0/%s/dev", number, class_device), "%s\n", node);
    put_link(hwmon_file(number, "device"), parent);
}

/* What a sensor's readings come to over ten seconds, if each is the same as this one. */
static double joules_in_ten_seconds(const char *name)
{
    struct sj_reading reading = sample(name);
    struct sj_counter counter = {0};
    uint64_t uj = 0;

    for (uint64_t second = 1; second <= 11; second++) {
        reading.at_ns = second * SJ_SECOND;
        uj += sj_counter_advance(&counter, &device(name)->scale, &reading, reading.at_ns).uj;
    }
    return (double)uj / 1e6;
}

TEST(a_status_file_of_any_name_is_read_without_configuration)
{
    put(status_file("xyz", 12), "199 7 1 43 48 1036902\n");
    put(tree_file(&tree, "/sys/class/xyz/xyz12/dev"), "240:9\n");
    find();
    const struct sj_sensor *sensor = device("xyz12");
    struct sj_health health = sample("xyz12").health;
    assert_near(counted(SJ_KIND_NPU), 4.975, 1e-9);
    assert_true(sensor->slow && sensor->package == -1 && sensor->scale.zero_is_real);
    assert_int_equal(sensor->device.nnodes, 1);
    assert_int_equal(sensor->device.nodes[0].number, sj_device_number(240, 9));
    assert_near(health.product_id.value, 7, 0);
    assert_near(health.celsius[0].value, 43, 0);
    assert_near(health.celsius[1].value, 48, 0);
    assert_false(health.fan_rpm.known || health.cap_watts.known);
    assert_int_equal(health.nowners, 1);
    assert_int_equal(health.owners[0], 1036902);
    assert_string_equal(summary, "measuring 1 npu (described)");
}

TEST(every_device_counts_and_not_only_the_first)
{
    put(status_file("npu", 0), "4000 7 1 43 48 0\n");
    put(status_file("npu", 1), "2000 7 1 43 48 0\n");
    find();
    assert_near(joules_in_ten_seconds("npu0") + joules_in_ten_seconds("npu1"), 1500, 1e-6);
    assert_int_equal(sample("npu0").health.nowners, 0);
    assert_string_not_equal(device("npu0")->device.key, device("npu1")->device.key);
}

TEST(a_bad_file_is_a_gap_of_that_device_alone_until_it_mends)
{
    static const char *const texts[] = {
        "",
        "\n",
        "199 7 1\n",
        "199 7 1\n43 48 0\n",
        "1e3 7 1 43 48 0\n",
        "-199 7 1 43 48 0\n",
        "199 7 1 hot 48 0\n",
        "\xff\xfe 7 1 43 48 0\n",
        "4294967295000 7 1 43 48 0\n",
        "999999999999999999999999999999 7 1 43 48 0\n",
    };

    put(status_file("npu", 1), "200 7 1 43 48 0\n");
    for (size_t i = 0; i < SJ_COUNT(texts); i++) {
        put(status_file("npu", 0), "%s", texts[i]);
        find();
        assert_true(device("npu0")->failing && device("npu0")->use == SJ_USE_COUNTED);
        assert_contains(summary, "measuring 1 npu (described); npu0 is NOT measured: ");
        assert_int_equal(coverage, SJ_COVERS_PART);
        assert_near(joules_in_ten_seconds("npu0"), 0, 0);
        assert_near(joules_in_ten_seconds("npu1"), 50, 1e-6);
        put(status_file("npu", 0), "400 7 1 43 48 0\n");
        assert_near(joules_in_ten_seconds("npu0"), 100, 1e-6);
    }
}

TEST(a_file_that_vanishes_is_read_again_when_it_is_back)
{
    put(status_file("npu", 0), "200 7 1 43 48 0\n");
    find();
    unlink(status_file("npu", 0));
    assert_int_equal(sample("npu0").error, ENOENT);
    put(status_file("npu", 0), "0 7 1 43 48 0\n");
    assert_int_equal(sample("npu0").error, 0);
    assert_near(counted(SJ_KIND_NPU), 0, 0);
}

TEST(a_section_describes_a_counter_and_its_health)
{
    put(tree_file(&tree, "/sys/class/acme/card3/stats1"), "ok,960000,4242\n");
    put(tree_file(&tree, "/sys/class/acme/card3/heat"), "43500 -2000\n");
    put(tree_file(&tree, "/sys/class/acme/card3/limit"), "75000\n");
    put_link(tree_file(&tree, "/dev/acme3"), "/dev/null");
    configure("[device acme]\nPath=/sys/class/acme/card*/stats1\nField=1\nType=counter\n"
              "Scale=0.001\nWrap=4294967296\nKind=gpu\nDeviceFile=/dev/acme%n\nPidField=2\n"
              "TemperatureField=heat, heat:1\nTemperatureScale=0.001\nFanField=fan\n"
              "CapField=limit\nCapScale=0.001\nProduct=Acme 1\nBoard=Rev B\n");
    find();
    const struct sj_sensor *sensor = device("acme3");
    struct sj_health health = sample("acme3").health;
    assert_near(counted(SJ_KIND_GPU), 960, 1e-9);
    assert_false(sensor->scale.gauge);
    assert_int_equal(sensor->scale.wrap, 4294967296);
    assert_int_equal(sensor->device.nodes[0].number, NULL_NODE);
    assert_string_equal(sensor->device.product, "Acme 1");
    assert_string_equal(sensor->device.board, "Rev B");
    assert_near(health.celsius[0].value, 43.5, 1e-9);
    assert_near(health.celsius[1].value, -2, 1e-9);
    assert_near(health.cap_watts.value, 75, 1e-9);
    assert_false(health.fan_rpm.known);
    assert_int_equal(health.owners[0], 4242);
}

TEST(a_section_replaces_what_is_built_in)
{
    put(status_file("npu", 0), "200 7 1 43 48 0\n");
    put_link(tree_file(&tree, "/sys/alias"), "class/npu");
    put_board(1, "qaic", "accel/accel0", "261:0");
    put_number(hwmon_file(1, "power1_input"), 60);
    configure("[device mine]\nPath=/sys/alias/npu*/npu_status_monitor\nType=gauge\nScale=0.5\n"
              "CapWatts=150\n"
              "[device card]\nPath=/sys/class/hwmon/hwmon1/power1_input\nType=gauge\nScale=1\n"
              "[device none]\nPath=/sys/class/none*/power\nType=gauge\nScale=1\n");
    find();
    assert_near(counted(SJ_KIND_NPU), 100 + 60, 1e-9);
    assert_near(sample("mine0").health.cap_watts.value, 150, 0);
    assert_int_equal(device("card1")->device.nodes[0].number, sj_device_number(261, 0));
    assert_string_equal(sj_sensors_at(sensors, 2)->note, "no file matches [device none]");
    assert_string_equal(summary, "measuring 2 npu (described)");
    assert_int_equal(coverage, SJ_COVERS_ALL);
}

TEST(long_paths_that_end_alike_are_different_devices)
{
    for (int i = 0; i < 2; i++)
        put(tree_file(&tree, "/sys/chip%d/%070d/power", i, 0), "12.5 W\n");
    configure("[device chip]\nPath=/sys/chip*/*/power\nType=gauge\nScale=1\n");
    find();
    assert_near(counted(SJ_KIND_NPU), 25, 1e-9);
    assert_string_not_equal(device("chip0")->device.key, device("chip1")->device.key);
}

TEST(tenstorrent_names_its_users)
{
    put_board(2, "blackhole", "tenstorrent/tenstorrent!1", "241:1");
    put_number(hwmon_file(2, "power1_input"), 62 * W);
    put_number(hwmon_file(2, "power1_max"), 150 * W);
    put_number(hwmon_file(2, "temp1_input"), 51250);
    put_number(hwmon_file(2, "fan1_input"), 1800);
    put(tree_file(&tree, "/proc/driver/tenstorrent/1/pids"), "77\n77\n78\n");
    find();
    struct sj_health health = sample("tenstorrent1").health;
    assert_near(counted(SJ_KIND_NPU), 62, 0);
    assert_string_equal(device("tenstorrent1")->device.key, "0000:02:00.0");
    assert_int_equal(device("tenstorrent1")->device.nodes[0].number, sj_device_number(241, 1));
    assert_near(health.cap_watts.value, 150, 1e-9);
    assert_near(health.celsius[0].value, 51.25, 1e-9);
    assert_near(health.fan_rpm.value, 1800, 0);
    assert_int_equal(health.nowners, 2);
    assert_int_equal(health.owners[1], 78);
}

TEST(boards_of_all_types_count_and_one_in_the_package_is_shown)
{
    put_board(0, "qaic", "accel/accel0", "261:0");
    put_board(1, "HL225", "accel/accel1", "261:1");
    put_board(2, "amdxdna", "accel/accel2", "261:2");
    put_board(3, "amdgpu", "drm/card0", "226:0");
    put(hwmon_file(3, "device/drm/renderD128/dev"), "226:128\n");
    put_number(hwmon_file(3, "power1_cap"), 300 * W);
    for (int i = 0; i < 4; i++)
        put_number(hwmon_file(i, "power1_input"), (100 * W) << i);
    find();
    assert_near(counted(SJ_KIND_NPU), 100 + 200, 0);
    assert_near(counted(SJ_KIND_GPU), 800, 0);
    assert_int_equal(device("card0")->device.nodes[1].number, sj_device_number(226, 128));
    assert_string_equal(summary, "measuring 1 gpu (hwmon), 2 npu (hwmon); showing 1 npu (hwmon)");
    put_number(hwmon_file(2, "power1_input"), 3 * W);
    assert_int_equal(sample("accel2").raw, 3 * W);
    put(hwmon_file(3, "device/device"), "0x74a0\n"); /* an MI300A */
    find();
    assert_near(counted(SJ_KIND_GPU), 0, 0);
}

TEST(furiosa_counts_its_total_and_is_held_by_any_of_its_cores)
{
    const char *folder = "/sys/bus/pci/devices/0000:6d:00.0/hwmon/hwmon4";

    put(tree_file(&tree, "/sys/class/npu_mgmt/npu1_mgmt/busname"), "0000:6d:00.0\n");
    put_number(tree_file(&tree, "%s/power1_average", folder), 9 * W);
    put_number(tree_file(&tree, "%s/power2_average", folder), 40 * W);
    put(tree_file(&tree, "%s/power2_label", folder), "RMS_TOTAL\n");
    put_link(tree_file(&tree, "/dev/npu1"), "/dev/null");
    put_link(tree_file(&tree, "/dev/npu1pe0-1"), "/dev/zero");
    put_link(tree_file(&tree, "/dev/npu10pe0"), "/dev/full");
    put(status_file("npu", 1), "200 7 1 43 48 0\n");
    find();
    assert_near(counted(SJ_KIND_NPU), 40 + 5, 0);
    assert_int_equal(device("npu1-2")->device.nnodes, 2);
    assert_int_equal(device("npu1-2")->device.nodes[1].number, ZERO_NODE);
}

TEST(a_sleeping_device_is_never_woken)
{
    static const char *const files[] = {"energy1_input", "temp1_input", "fan1_input", "power1_cap"};
    int watcher = inotify_init1(IN_NONBLOCK);
    char events[256];

    put_board(0, "xe", "drm/card1", "226:1");
    put(hwmon_file(0, "device/power/runtime_status"), "suspended\n");
    for (size_t i = 0; i < SJ_COUNT(files); i++) {
        put_number(hwmon_file(0, files[i]), 5000);
        assert_true(inotify_add_watch(watcher, hwmon_file(0, files[i]), IN_OPEN) >= 0);
    }
    find();
    assert_int_equal(sample("card1").error, SJ_EASLEEP);
    assert_int_equal(read(watcher, events, sizeof(events)), -1);
    assert_int_equal(coverage, SJ_COVERS_ALL);
    put(hwmon_file(0, "device/power/runtime_status"), "active\n");
    assert_int_equal(sample("card1").raw, 5000);
    assert_true(read(watcher, events, sizeof(events)) > 0);
    close(watcher);
}

TEST(an_accelerator_is_an_energy_sensor_where_the_cpu_has_none)
{
    tree_add_cpus(&tree, (struct shape){0});
    put(status_file("npu", 0), "200 7 1 43 48 0\n");
    find();
    assert_contains(summary, "measuring 1 npu (described); cpu of socket 0 is NOT measured");
    configure("Sources=hwmon\n");
    find();
    assert_int_equal(coverage, SJ_COVERS_NOTHING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SURVEY_TEST(a_status_file_of_any_name_is_read_without_configuration),
        SURVEY_TEST(every_device_counts_and_not_only_the_first),
        SURVEY_TEST(a_bad_file_is_a_gap_of_that_device_alone_until_it_mends),
        SURVEY_TEST(a_file_that_vanishes_is_read_again_when_it_is_back),
        SURVEY_TEST(a_section_describes_a_counter_and_its_health),
        SURVEY_TEST(a_section_replaces_what_is_built_in),
        SURVEY_TEST(long_paths_that_end_alike_are_different_devices),
        SURVEY_TEST(tenstorrent_names_its_users),
        SURVEY_TEST(boards_of_all_types_count_and_one_in_the_package_is_shown),
        SURVEY_TEST(furiosa_counts_its_total_and_is_held_by_any_of_its_cores),
        SURVEY_TEST(a_sleeping_device_is_never_woken),
        SURVEY_TEST(an_accelerator_is_an_energy_sensor_where_the_cpu_has_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
