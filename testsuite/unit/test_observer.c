/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a job is sampled, and the line between its steps and its observer. */
#include <stdio.h>
#include <unistd.h>

#include "numa/job/callers.h"
#include "numa/job/observer.h"
#include "numa/job/wish.h"
#include "support/tree.h"
#include "unit/unit.h"

#define SPE "/sys/bus/event_source/devices/arm_spe_0"

static struct tree tree;
static struct sj_root *root;
static struct sj_observed job;
static struct sj_error err;

static int set_up(void **state)
{
    (void)state;
    tree = tree_create();
    tree_add_cpus(&tree, (struct shape){.sockets = 2, .cores = 2, .nodes = 2});
    for (int node = 0; node < 4; node++) {
        static const char *rows[] = {"10 12 20 22", "12 10 22 24", "20 22 10 12", "22 24 12 10"};
        put(tree_file(&tree, "/sys/devices/system/node/node%d/distance", node), "%s\n", rows[node]);
    }
    put(tree_file(&tree, "/sys/bus/event_source/devices/software/type"), "1\n");
    root = sj_root_create(tree.path, NULL);
    job = (struct sj_observed){.info = {.job_id = 5, .cgroup = {2, "/job_5/step_extern/user"}}};
    snprintf(job.places.root, sizeof(job.places.root), "%s", tree.path);
    snprintf(job.places.ledger, sizeof(job.places.ledger), "%s/run", tree.path);
    tree_file(&tree, "/run/" SJ_SPOOL "/");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sj_root_destroy(root);
    tree_remove(&tree);
    return 0;
}

static int decide(const char *text, struct sj_policy policy)
{
    assert_int_equal(sj_wish_leave(&job.places, 5, text, NULL), 0);
    struct sj_wish wish = sj_wish_take(&job.places, 5);
    return sj_wish_decide(&wish, &policy, root, &err);
}

TEST(first_touch_is_sampled_only_when_chosen)
{
    assert_int_equal(decide(NULL, (struct sj_policy){true, true, SJ_METHOD_AUTO}), -1);
    assert_int_equal(decide("on", (struct sj_policy){true, true, SJ_METHOD_AUTO}), -1);
    assert_int_equal(decide("Faults", (struct sj_policy){0}), SJ_METHOD_FAULTS);
    assert_int_equal(decide(NULL, (struct sj_policy){true, false, SJ_METHOD_FAULTS}),
                     SJ_METHOD_FAULTS);
    assert_int_equal(decide(NULL, (struct sj_policy){false, true, SJ_METHOD_FAULTS}), -1);
    assert_int_equal(decide("off", (struct sj_policy){true, true, SJ_METHOD_FAULTS}), -1);
    assert_int_equal(sj_wish_leave(&job.places, 5, "../x", &err), -1);
    assert_contains(err.text, SJ_WISH_VALUES);
}

TEST(spe_on_a_shared_node_needs_the_jobs_word)
{
    put(tree_file(&tree, SPE "/type"), "9\n");
    put(tree_file(&tree, SPE "/cpumask"), "0-3\n");
    assert_int_equal(decide(NULL, (struct sj_policy){true, true, SJ_METHOD_AUTO}), SJ_METHOD_SPE);
    assert_int_equal(decide(NULL, (struct sj_policy){true, false, SJ_METHOD_SPE}), -1);
    assert_contains(err.text, "shared node");
    assert_int_equal(decide("on", (struct sj_policy){0}), SJ_METHOD_SPE);
}

TEST(nothing_runs_unless_someone_wants_it)
{
    assert_null(sj_observer_start(&job));
    assert_null(sj_call_open(&job.places, 5, "0"));
    job.lists_placement = true;
    struct sj_observer *observer = sj_observer_start(&job);
    struct sj_call *call = sj_call_open(&job.places, 5, "0");
    assert_non_null(call);
    struct sj_numa_figures figures = sj_call_figures(call, true);
    assert_false(figures.has_traffic || figures.has_cost || figures.has_placement);
    sj_observer_stop(observer);
    /* The observer has gone, which raises no signal. */
    assert_false(sj_call_figures(call, true).has_traffic);
    sj_call_close(call);
    struct sj_names left = sj_spool_list(&job.places, "*");
    assert_int_equal(left.count, 0);
    sj_names_free(&left);
}

static void prepare(void *arg, enum sj_occasion occasion)
{
    (void)arg, (void)occasion;
}

static void add_process(int pid, const char *cgroup, int pages)
{
    put(tree_file(&tree, "/proc/%d/cgroup", pid), "0::%s\n", cgroup);
    put(tree_file(&tree, "/proc/%d/statm", pid), "%d 0 0\n", pages);
}

/* Nothing serves the calls while they wait, so this is also an observer that answers late. */
TEST(samples_reach_the_step_that_took_them)
{
    struct sj_geometry *geometry = sj_geometry_read_nodes(root, NULL);
    struct sj_profile *profile = sj_profile_create(geometry);
    struct sj_callers *callers = sj_callers_create(root, &(struct sj_cgroup){2, "/job_5"}, profile);

    sj_callers_listen(callers, sj_call_socket(&job.places, 5, true));
    put(tree_file(&tree, "/proc/%d/task/%d/children", getpid(), getpid()), "5000004 5000005 ");
    struct sj_call *call = sj_call_open(&job.places, 5, "1");
    sj_callers_serve(callers, prepare, NULL);
    sj_callers_serve(callers, prepare, NULL);
    add_process(5000000, "/job_5/step_1/user/task_0", 9);
    add_process(5000001, "/job_5/step_10/user/task_0", 9);
    add_process(5000002, "/job_55/step_1/user/task_0", 9);
    add_process(5000004, "/", 0);
    int tag = sj_callers_tag(callers, 5000000);
    const int expected[] = {tag, 1, 0, -1, tag, tag};
    assert_true(tag > 1);
    for (int i = 0; i < (int)SJ_COUNT(expected); i++)
        assert_int_equal(sj_callers_tag(callers, 5000000 + i), expected[i]);

    for (int node = 0; node < 3; node++) {
        sj_callers_tap(callers, tag, &(struct sj_sample){.bytes = 700 << node, .node = node});
        sj_callers_tap(callers, 1, &(struct sj_sample){.bytes = 1, .node = node});
    }
    assert_false(sj_call_figures(call, true).has_traffic);
    sj_callers_serve(callers, prepare, NULL);
    struct sj_numa_figures figures = sj_call_figures(call, false);
    assert_memory_equal(figures.bytes, ((uint64_t[]){700, 1400, 2800, 0}), sizeof(figures.bytes));
    assert_int_equal(figures.cost, 1400 * 2 / 14 + 2800 * 10 / 14);
    sj_call_close(call);
    sj_callers_destroy(callers);
    sj_profile_destroy(profile);
    sj_geometry_destroy(geometry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(first_touch_is_sampled_only_when_chosen, set_up, tear_down),
        cmocka_unit_test_setup_teardown(spe_on_a_shared_node_needs_the_jobs_word, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(nothing_runs_unless_someone_wants_it, set_up, tear_down),
        cmocka_unit_test_setup_teardown(samples_reach_the_step_that_took_them, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
