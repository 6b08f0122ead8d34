/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPU sets, busy time and cgroups. */
#include <errno.h>
#include <unistd.h>

#include "base/units.h"
#include "machine/cgroup.h"
#include "machine/cputime.h"
#include "machine/pmu.h"
#include "machine/topology.h"
#include "support/tree.h"
#include "unit/unit.h"

TEST(lists_and_masks_give_the_same_set)
{
    struct sj_cpuset list, mask;
    char text[64];

    assert_int_equal(sj_cpuset_parse_list(&list, "0-1,3,32,64-71"), 0);
    assert_int_equal(sj_cpuset_parse_mask(&mask, "ff,00000001,0000000b"), 0);
    assert_true(sj_cpuset_equal(&list, &mask));
    sj_cpuset_format(&mask, text, sizeof(text));
    assert_string_equal(text, "0-1,3,32,64-71");
    assert_int_equal(sj_cpuset_parse_list(&list, "3-1"), -1);
    assert_int_equal(sj_cpuset_parse_list(&list, "1,x"), -1);
    assert_int_equal(sj_cpuset_parse_list(&list, "0-99999999999"), -1);
    assert_int_equal(errno, ERANGE);
}

TEST(a_machine_past_the_limit_is_refused_by_name)
{
    struct tree tree = tree_create();
    struct sj_root *root = sj_root_create(tree.path, NULL);
    struct sj_error err;

    put(tree_file(&tree, "/sys/devices/system/cpu/online"), "0-4095\n");
    assert_null(sj_topology_read(root, &err));
    assert_contains(err.text, "more than 2048 CPUs");
    sj_root_destroy(root);
    tree_remove(&tree);
}

/* Busy time of CPU 0 between two states of the files; usage NULL as on cgroup v2. */
static uint64_t busy_ms(struct sj_cputime_marks *marks, const char *stat, const char *usage)
{
    static uint64_t busy_ns[SJ_MAX_CPUS];
    struct tree tree = tree_create();
    struct sj_root *root = sj_root_create(tree.path, NULL);

    put(tree_file(&tree, "/proc/stat"), "cpu  9 9 9 9 9 9 9 9 9 9\n%s\nintr 1 2 3\n", stat);
    put(tree_file(&tree, "/proc/self/mounts"), "cgroup /v1 cgroup rw,cpuacct 0 0\n");
    if (usage)
        put(tree_file(&tree, "/v1/cpuacct.usage_percpu"), "%s000000 0 \n", usage);
    struct sj_cputime *cputime = sj_cputime_create(root, NULL);
    assert_int_equal(sj_cputime_read(cputime, marks, busy_ns), 0);
    sj_cputime_destroy(cputime);
    sj_root_destroy(root);
    tree_remove(&tree);
    return busy_ns[0] / SJ_MS;
}

TEST(busy_time_leaves_out_idle_waiting_stolen_and_offline)
{
    static struct sj_cputime_marks marks;

    assert_int_equal(busy_ms(&marks, "cpu0 50 0 0 0\ncpu2 100 0 0 5", NULL), 0);
    assert_int_equal(marks.online.words[0], 5);
    assert_int_equal(busy_ms(&marks, "cpu0 51 2 4 800 900 8 16 700 1 1", NULL), 310);
    assert_int_equal(busy_ms(&marks, "cpu2 100 0 0 5", NULL), 0);
    assert_int_equal(busy_ms(&marks, "cpu0 999 0 0 0", NULL), 0);
}

TEST(busy_time_has_what_ticks_miss_and_what_ran_outside_a_container)
{
    static struct sj_cputime_marks marks;

    assert_int_equal(busy_ms(&marks, "cpu0 100 0 0 0", "500"), 0);
    assert_int_equal(busy_ms(&marks, "cpu0 100 0 0 0", "507"), 7);
    assert_int_equal(busy_ms(&marks, "cpu0 101 0 0 0", "510"), 3);
    assert_int_equal(busy_ms(&marks, "cpu0 151 0 0 0", "610"), 500);
}

TEST(a_step_has_the_same_cpu_time_in_every_cgroup_layout)
{
    static const struct {
        const char *own, *file, *content;
    } layouts[] = {
        {"4:cpu,cpuacct:/\n3:freezer:/slurm/uid_7/job_42\n0::/system.slice/slurmd.service\n",
         "/sys/fs/cgroup/cpu,cpuacct/slurm/uid_7/job_42/step_3/cpuacct.usage", "5000000000\n"},
        {"5:cpuset:/slurm_n1/uid_7/job_42/step_3\n",
         "/sys/fs/cgroup/cpu,cpuacct/slurm_n1/uid_7/job_42/step_3/cpuacct.usage", "5000000000\n"},
        {"0::/system.slice/slurmstepd.scope/job_42/step_3/slurm\n",
         "/sys/fs/cgroup/v2/system.slice/slurmstepd.scope/job_42/step_3/user/cpu.stat",
         "usage_usec 5000000\nuser_usec 1\n"},
        {"0::/system.slice/n1_slurmstepd.scope/job_42/step_3/slurm\n",
         "/sys/fs/cgroup/v2/system.slice/n1_slurmstepd.scope/job_42/step_3/user/cpu.stat",
         "usage_usec 5000000\n"},
        {"0::/step_3x/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_3/slurm\n",
         "/sys/fs/cgroup/v2/step_3x/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_3/user/"
         "cpu.stat",
         "usage_usec 5000000\n"},
    };

    for (size_t i = 0; i < SJ_COUNT(layouts); i++) {
        struct tree tree = tree_create();
        struct sj_root *root = sj_root_create(tree.path, NULL);
        uint64_t usage_ns = 0;
        put(tree_file(&tree, "/proc/self/mounts"),
            "cgroup /sys/fs/cgroup/cpuset cgroup rw,cpuset 0 0\n"
            "cgroup /sys/fs/cgroup/cpu,cpuacct cgroup rw,cpu,cpuacct 0 0\n"
            "cgroup2 /sys/fs/cgroup/v2 cgroup2 rw 0 0\ncgroup2 /run/box/cgroup cgroup2 rw 0 0\n"
            "cgroup2 /sys/fs/cgroup/v2/part cgroup2 rw 0 0\n");
        put(tree_file(&tree, "/proc/self/cgroup"), "%s", layouts[i].own);
        put(tree_file(&tree, "%s", layouts[i].file), "%s", layouts[i].content);
        struct sj_cgroup cgroup = sj_cgroup_of_step(root, 42, "3");
        struct sj_cgroup_mounts *mounts = sj_cgroup_mounts_read(root);
        int fd = sj_cgroup_open_usage(mounts, &cgroup);
        assert_int_equal(sj_cgroup_usage_ns(fd, &cgroup, &usage_ns), 0);
        assert_int_equal(usage_ns, 5 * SJ_SECOND);
        assert_int_equal(sj_cgroup_of_step(root, 4, "30").version, 0);
        close(fd);
        sj_cgroup_mounts_destroy(mounts);
        sj_root_destroy(root);
        tree_remove(&tree);
    }
}

TEST(a_live_pmu_opens_and_a_captured_one_does_not)
{
    struct perf_event_attr attr = {.config = PERF_COUNT_SW_CPU_CLOCK};
    struct tree tree = tree_create();
    struct sj_root *captured = sj_root_create(tree.path, NULL), *live = sj_root_create("/", NULL);
    uint64_t count = 0;

    put(tree_file(&tree, SJ_PMU_FOLDER "/software/type"), "1\n");
    assert_int_equal(sj_pmu_open(captured, "software", &attr, 0), -1);
    assert_int_equal(errno, EXDEV);
    int fd = sj_pmu_open(live, "software", &attr, 0);
    sj_root_destroy(captured);
    sj_root_destroy(live);
    tree_remove(&tree);
    if (fd < 0)
        skip(); /* perf events are not allowed here */
    assert_int_equal(read(fd, &count, sizeof(count)), sizeof(count));
    assert_true(count > 0);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_masks_give_the_same_set),
        cmocka_unit_test(a_machine_past_the_limit_is_refused_by_name),
        cmocka_unit_test(busy_time_leaves_out_idle_waiting_stolen_and_offline),
        cmocka_unit_test(busy_time_has_what_ticks_miss_and_what_ran_outside_a_container),
        cmocka_unit_test(a_step_has_the_same_cpu_time_in_every_cgroup_layout),
        cmocka_unit_test(a_live_pmu_opens_and_a_captured_one_does_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
