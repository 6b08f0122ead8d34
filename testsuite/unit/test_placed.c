/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Placement, on made-up machines of four nodes with one CPU each. */
#include <stdio.h>
#include <unistd.h>

#include "numa/job/lookout.h"
#include "support/tree.h"
#include "unit/unit.h"

#define V2 "/sys/fs/cgroup/system.slice/slurmstepd.scope"
#define V1 "/sys/fs/cgroup/memory/slurm_n1/uid_7"

static struct tree tree;
static struct sj_root *root;
static struct sj_geometry *geometry;
static struct sj_placed placed;

static int set_up(void **state)
{
    (void)state;
    tree = tree_create();
    tree_add_cpus(&tree, (struct shape){.sockets = 2, .cores = 2, .nodes = 2});
    put(tree_file(&tree, "/proc/self/mounts"), "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0\n");
    root = sj_root_create(tree.path, NULL);
    geometry = sj_geometry_read_nodes(root, NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sj_geometry_destroy(geometry);
    sj_root_destroy(root);
    tree_remove(&tree);
    return 0;
}

static void add_thread(int tid, int cpu, int ticks)
{
    put(tree_file(&tree, "/proc/%d/task/%d/stat", tid, tid),
        "%d (a) b\n(c) R 1 1 1 0 -1 0 0 0 0 0 %d 0 0 0 20 0 1 0 5 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 17 "
        "%d 0 0\n",
        tid, ticks, cpu);
}

static void add_task(const char *folder, const char *anonymous, const char *threads)
{
    put(tree_file(&tree, V2 "/%s/memory.numa_stat", folder),
        "anon %s\nfile N0=99999\nshmem N0=0\nanon_thp N0=99999\nshmem_thp N0=99999\n", anonymous);
    put(tree_file(&tree, V2 "/%s/cgroup.threads", folder), "%s", threads);
}

static void place_job(uint32_t job_id)
{
    struct sj_cgroup cgroup = sj_job_find(root, job_id);
    struct sj_job_folder folder = sj_job_folder_of(root, &cgroup);

    assert_true(folder.version);
    sj_placed_of_tasks(&placed, root, geometry, &folder, NULL, NULL);
}

static void expect_job(uint32_t job_id, uint64_t local, uint64_t remote)
{
    place_job(job_id);
    assert_int_equal(placed.local_bytes, local);
    assert_int_equal(placed.remote_bytes, remote);
}

TEST(a_task_on_four_nodes_with_its_memory_on_one_is_a_quarter_local)
{
    for (int cpu = 0; cpu < 4; cpu++)
        add_thread(10 + cpu, cpu, 500);
    add_task("job_5/step_0/user/task_0", "N0=0 N1=0 N2=4000 N3=0", "10\n11\n12\n13\n");
    expect_job(5, 1000, 3000);
}

TEST(tasks_are_judged_apart_and_idle_threads_hardly_count)
{
    add_thread(10, 0, 900);
    add_thread(11, 3, 900);
    add_thread(12, 3, 0);
    add_task("job_5/step_0/user/task_0", "N3=1000", "10\n12\n99\n");
    add_task("job_5/step_0/user/task_1", "N0=1000", "11\n");
    add_task("job_5/step_batch/user/task_0", "N0=70", "10\n");
    add_task("job_5/step_0/user/task_2", "N0=5000", "");
    add_task("job_55/step_0/user/task_0", "N0=1000", "10\n");
    expect_job(5, 70, 2000);
}

TEST(a_container_and_a_task_of_many_threads_are_read)
{
    char threads[3000 * 6] = "", *end = threads;

    for (int tid = 1000; tid < 4000; tid++) {
        add_thread(tid, tid < 2500, 10);
        end += sprintf(end, "%d\n", tid);
    }
    add_task("job_5/step_0/user/task_0", "N0=1000", "");
    add_task("job_5/step_0/user/task_0/box", "N0=1000", threads);
    place_job(5);
    assert_near(placed.local_bytes, 500, 5);
}

TEST(a_job_named_by_sluid_is_found_by_its_stepd)
{
    add_thread(10, 1, 1);
    add_task("s8FZ1B2C3D4E00/step_0/user/task_0", "N1=300", "10\n");
    put(tree_file(&tree, V2 "/s8FZ1B2C3D4E00/step_0/slurm/cgroup.procs"), "9\n");
    put(tree_file(&tree, "/proc/9/cmdline"), "slurmstepd: [42.0]");
    expect_job(42, 300, 0);
    assert_string_equal(sj_job_find(root, 42).path,
                        "/system.slice/slurmstepd.scope/s8FZ1B2C3D4E00");
    assert_false(sj_job_find(root, 4).version);
}

TEST(v1_counts_pages_and_a_step_without_task_groups_is_one_task)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);

    put(tree_file(&tree, "/proc/self/mounts"),
        "cgroup /sys/fs/cgroup/cpu,cpuacct cgroup rw,cpu,cpuacct 0 0\n");
    put(tree_file(&tree, V1 "/job_5/step_0/memory.numa_stat"),
        "total=99 N0=99\nanon=9 N0=9\nhierarchical_file=90 N0=90\n"
        "hierarchical_anon=9 N0=2 N1=7\nhierarchical_unevictable=1 N0=1 N1=0\n");
    put(tree_file(&tree, V1 "/job_5/step_0/tasks"), "10\n");
    add_thread(10, 0, 1);
    expect_job(5, 3 * page, 7 * page);
}

TEST(one_node_has_bytes_and_no_score)
{
    geometry->count = 1;
    add_task("job_5/step_0/user/task_0", "N0=1000", "");
    expect_job(5, 0, 0);
    assert_int_equal(placed.bytes[0], 1000);
}

TEST(the_last_look_at_the_peak_counts)
{
    struct sj_peak peak = {0};

    sj_peak_note(&peak, &(struct sj_placed){1000, 0, {1000}, {1}});
    sj_peak_note(&peak, &(struct sj_placed){250, 745, {995}, {1}});
    /* A slow decline is no plateau. */
    for (uint64_t bytes = 980; bytes; bytes -= 10)
        sj_peak_note(&peak, &(struct sj_placed){bytes, 0, {bytes}, {1}});
    assert_int_equal(peak.placed.remote_bytes, 745);
}

TEST(a_profile_has_the_free_memory_of_the_jobs_peak)
{
    struct sj_profile *profile = sj_profile_create(geometry);
    struct sj_lookout lookout = {.job = {2, V2 "/job_5"}};

    add_thread(10, 0, 1);
    for (int freed = 0; freed < 2; freed++) {
        add_task("job_5/step_0/user/task_0", freed ? "N0=10" : "N0=9000", "10\n");
        put(tree_file(&tree, "/sys/devices/system/node/node0/meminfo"),
            "Node 0 MemTotal: 10 kB\nNode 0 MemFree: %d kB\n", freed ? 9 : 1);
        lookout.read_cost_ns = 0;
        sj_lookout_look(&lookout, root, profile, NULL, NULL);
    }
    assert_int_equal(profile->placed_local_bytes, 9000);
    assert_int_equal(profile->geometry->nodes[0].free_bytes, 1024);
    sj_profile_destroy(profile);
}

TEST(a_process_counts_its_anonymous_and_shared_memory)
{
    put(tree_file(&tree, "/proc/10/numa_maps"),
        "1000 default file=/bin/a mapped=50 N0=50 kernelpagesize_kB=4\n"
        "2000 default file=/bin/a anon=2 mapped=8 N1=8 kernelpagesize_kB=4\n"
        "3000 bind:2 heap anon=5 dirty=5 N2=5 kernelpagesize_kB=4\n"
        "4000 default file=/dev/shm/x dirty=3 N1=3 kernelpagesize_kB=4\n5000 default\n");
    add_thread(10, 1, 3);
    assert_int_equal(sj_placed_of_process(&placed, root, geometry, 10, NULL), 0);
    assert_int_equal(placed.local_bytes, 5 * 4096);
    assert_int_equal(placed.remote_bytes, 5 * 4096);
    assert_int_equal(sj_placed_of_process(&placed, root, geometry, 11, NULL), -1);
}

TEST(the_node_has_bytes_and_no_score)
{
    for (int node = 0; node < 4; node++)
        put(tree_file(&tree, "/sys/devices/system/node/node%d/meminfo", node),
            "Node %d AnonPages: %d kB\nNode %d Shmem: 1 kB\nNode %d ShmemHugePages: 9 kB\n", node,
            node ? 0 : 6, node, node);
    put(tree_file(&tree, "/proc/stat"), "cpu 9 0 0 9\ncpu0 9 0 0 0\ncpu1 0 0 0 9\n");
    assert_int_equal(sj_placed_of_node(&placed, root, geometry, NULL), 0);
    assert_int_equal(placed.bytes[0], 7 * 1024);
    assert_int_equal(placed.local_bytes + placed.remote_bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            a_task_on_four_nodes_with_its_memory_on_one_is_a_quarter_local, set_up, tear_down),
        cmocka_unit_test_setup_teardown(tasks_are_judged_apart_and_idle_threads_hardly_count,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_container_and_a_task_of_many_threads_are_read, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_job_named_by_sluid_is_found_by_its_stepd, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(v1_counts_pages_and_a_step_without_task_groups_is_one_task,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(one_node_has_bytes_and_no_score, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_last_look_at_the_peak_counts, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_profile_has_the_free_memory_of_the_jobs_peak, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_process_counts_its_anonymous_and_shared_memory, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_node_has_bytes_and_no_score, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
