/* SPDX-License-Identifier: GPL-2.0-or-later */
/* NVML and DCMI, against libraries that stand in for them. */
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sensors/library.h"
#include "support/stand_in.h"
#include "unit/survey.h"

/* From the top of the build, where the tests are run. */
#define STAND_INS "testsuite/.libs"

static bool standing_in;
static _Atomic int opens;

static void *open_stand_in(const char *file)
{
    return dlopen(strstr(file, "dcmi") ? STAND_INS "/stand_in_dcmi.so"
                                       : STAND_INS "/stand_in_nvml.so",
                  RTLD_NOW);
}

// NOLINTBEGIN(bugprone-reserved-identifier): named by the linker
void *__real_sj_library_open(const struct sj_root *root, const char *file, struct sj_error *err);

void *__wrap_sj_library_open(const struct sj_root *root, const char *file, struct sj_error *err)
{
    opens++;
    return standing_in ? open_stand_in(file) : __real_sj_library_open(root, file, err);
}
// NOLINTEND(bugprone-reserved-identifier)

static struct stand_in *reset(const char *file)
{
    struct stand_in *library = dlsym(open_stand_in(file), "stand_in");

    standing_in = true;
    *library = (struct stand_in){
        .devices = {{.millijoules = 5000, .milliwatts = 210000, .pid = 77}, {.milliwatts = 50500}}};
    return library;
}

static struct stand_in *put_nvidia(void)
{
    for (int bus = 1; bus <= STAND_IN_DEVICES; bus++)
        put(tree_file(&tree, "/proc/driver/nvidia/gpus/0000:%02x:00.0/information", bus), "\n");
    put_link(tree_file(&tree, "/dev/nvidia1"), "/dev/null");
    return reset("nvml");
}

static void put_to_sleep(void)
{
    put(tree_file(&tree, "/sys/bus/pci/devices/0000:01:00.0/power/runtime_status"), "suspended\n");
}

/* A child is a process in which the library has not been started. */
static void search_in_child(const struct stand_in *library, int starts, const char *expected)
{
    int status;

    forget();
    pid_t child = fork();
    if (child == 0) {
        int before = library->starts;
        find();
        find();
        _exit(library->starts - before == starts && strstr(summary, expected) ? 0 : 1);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(no_library_is_loaded_without_its_device_or_for_a_captured_tree)
{
    opens = 0;
    find();
    assert_int_equal(opens, 0);
    put_nvidia();
    standing_in = false;
    find();
    assert_contains(summary, "libnvidia-ml.so.1: is only used on the live machine");
}

TEST(nvml_counts_millijoules_or_else_milliwatts)
{
    struct stand_in *nvml = put_nvidia();

    find();
    assert_near(counted(SJ_KIND_GPU), 5 + 50.5, 1e-9);
    assert_true(device("gpu0")->scale.gauge && !device("gpu1")->scale.gauge);
    assert_string_equal(device("gpu1")->device.product, "NVIDIA H100");
    assert_string_equal(device("gpu1")->device.key, "0000:01:00.0");
    assert_int_equal(device("gpu1")->device.nodes[0].number, NULL_NODE);
    nvml->devices[0].millijoules += 960000;
    struct sj_health health = sample("gpu1").health;
    assert_near(counted(SJ_KIND_GPU), 5 + 960 + 50.5, 1e-9);
    assert_near(health.watts.value, 210, 1e-9);
    assert_near(health.cap_watts.value, 700, 1e-9);
    assert_near(health.celsius[0].value, 61, 0);
    assert_false(health.fan_percent.known);
    assert_near(sample("gpu0").health.fan_percent.value, 30, 0);
    assert_int_equal(health.nowners, 2);
    assert_int_equal(health.owners[1], 78);
}

TEST(each_mig_instance_is_a_node_with_its_slices)
{
    static const char *const files[] = {"/dev/zero", "/dev/full"};
    static const unsigned slices[] = {1, 4};
    struct stand_in *nvml = put_nvidia();

    for (size_t i = 0; i < SJ_COUNT(slices); i++) {
        nvml->devices[0].slices[2 * i] = slices[i];
        put(tree_file(&tree, "/proc/driver/nvidia/capabilities/gpu1/mig/gi%u/ci0/access",
                      10 + slices[i]),
            "DeviceFileMinor: %zu\nDeviceFileMode: 292\nDeviceFileModify: 1\n", 200 + i);
        put_link(tree_file(&tree, "/dev/nvidia-caps/nvidia-cap%zu", 200 + i), files[i]);
    }
    find();
    const struct sj_device_node nodes[] = {{NULL_NODE, 0}, {ZERO_NODE, 1}, {FULL_NODE, 4}};
    assert_int_equal(device("gpu1")->device.nnodes, SJ_COUNT(nodes));
    assert_memory_equal(device("gpu1")->device.nodes, nodes, sizeof(nodes));
}

TEST(a_lost_or_sleeping_gpu_is_a_gap_of_its_own)
{
    struct stand_in *nvml = put_nvidia();

    nvml->devices[0].lost = true;
    find();
    assert_contains(summary, "measuring 1 gpu (nvml); gpu1 is NOT measured");
    nvml->devices[0].lost = false;
    assert_int_equal(sample("gpu1").raw, 5000);
    put_to_sleep();
    nvml->devices[0].reads = 0;
    assert_int_equal(sample("gpu1").error, SJ_EASLEEP);
    assert_int_equal(sample("gpu0").raw, 50500);
    assert_int_equal(nvml->devices[0].reads, 0);
}

TEST(a_library_starts_once_in_each_process_and_never_on_a_sleeping_gpu)
{
    struct stand_in *nvml = put_nvidia();

    find();
    search_in_child(nvml, 1, "measuring 2 gpu (nvml)");
    nvml->start_code = 9;
    search_in_child(nvml, 2, "nvmlInit_v2 failed with code 9");
    put_to_sleep();
    search_in_child(nvml, 0, "starting it would wake 0000:01:00.0");
}

TEST(a_read_that_hangs_delays_no_other_gpu)
{
    struct stand_in *nvml = put_nvidia();

    nvml->devices[0].hangs = true;
    find();
    assert_contains(summary,
                    "gpu1 is NOT measured: libnvidia-ml.so.1:0000:01:00.0: does not answer");
    assert_int_equal(sample("gpu0").raw, 50500);
    nvml->devices[0].hangs = false;
    while (sample("gpu1").error)
        usleep(1000);
    assert_int_equal(sample("gpu1").raw, 5000);
}

TEST(a_search_that_hangs_is_left_behind_and_not_repeated)
{
    struct stand_in *nvml = put_nvidia();

    tree_add_zone(&tree, "intel-rapl:0", "package-0", SJ_MICRO, 0);
    nvml->search_hangs = true;
    opens = 0;
    find();
    find();
    assert_string_equal(summary, "measuring 1 cpu (powercap); gpu is NOT measured: "
                                 "libnvidia-ml.so.1: does not answer");
    assert_int_equal(opens, 1);
    nvml->search_hangs = false;
    while (coverage != SJ_COVERS_ALL)
        find();
    assert_string_equal(summary, "measuring 1 cpu (powercap), 2 gpu (nvml)");
}

TEST(dcmi_gives_tenths_of_a_watt_for_each_chip)
{
    struct stand_in *dcmi = reset("dcmi");

    put_link(tree_file(&tree, "/dev/davinci4"), "/dev/null");
    put_link(tree_file(&tree, "/dev/davinci5"), "/dev/zero");
    find();
    struct sj_health health = sample("davinci4").health;
    assert_near(counted(SJ_KIND_NPU), 210 + 50.5, 1e-9);
    assert_string_equal(device("davinci5")->device.product, "Ascend 910B3");
    assert_int_equal(device("davinci5")->device.nodes[0].number, ZERO_NODE);
    assert_near(health.celsius[0].value, 47, 0);
    assert_int_equal(health.nowners, 2);
    assert_int_equal(health.owners[1], 78);
    dcmi->devices[0].lost = true;
    assert_int_equal(sample("davinci4").error, EIO);
    assert_int_equal(sample("davinci5").raw, 505);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SURVEY_TEST(no_library_is_loaded_without_its_device_or_for_a_captured_tree),
        SURVEY_TEST(nvml_counts_millijoules_or_else_milliwatts),
        SURVEY_TEST(each_mig_instance_is_a_node_with_its_slices),
        SURVEY_TEST(a_lost_or_sleeping_gpu_is_a_gap_of_its_own),
        SURVEY_TEST(a_library_starts_once_in_each_process_and_never_on_a_sleeping_gpu),
        SURVEY_TEST(a_read_that_hangs_delays_no_other_gpu),
        SURVEY_TEST(a_search_that_hangs_is_left_behind_and_not_repeated),
        SURVEY_TEST(dcmi_gives_tenths_of_a_watt_for_each_chip),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
