/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile's way from the run folder to ProfileDirectory, and finding it again. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "numa/job/courier.h"
#include "numa/job/kept.h"
#include "numa/job/spool.h"
#include "support/tree.h"
#include "unit/unit.h"

static struct tree tree;
static struct sj_root *root;
static struct sj_places places;
static struct sj_kept_list list;
static struct sj_error err;
static char shelf[256];

static void move_to(const char *node)
{
    snprintf(places.node, sizeof(places.node), "%s", node);
    snprintf(places.ledger, sizeof(places.ledger), "%s" SJ_RUN_FOLDER "/%s", tree.path, node);
    tree_file(&tree, SJ_RUN_FOLDER "/%s/" SJ_SPOOL "/", node);
}

static int set_up(void **state)
{
    (void)state;
    tree = tree_create();
    root = sj_root_create(tree.path, NULL);
    snprintf(shelf, sizeof(shelf), "%s/shelf", tree.path);
    move_to("n1");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sj_kept_list_free(&list);
    sj_root_destroy(root);
    tree_remove(&tree);
    return 0;
}

static void post(uint32_t job_id, int64_t began, const char *text, bool final)
{
    struct sj_spooled run = {job_id, geteuid(), began};

    assert_int_equal(sj_spool_post(&places, &run, text, strlen(text), NULL), 0);
    sj_spool_dispatch(&places, &run, final);
}

static size_t find(uint32_t job_id)
{
    sj_kept_list_free(&list);
    assert_int_equal(sj_kept_find(&list, root, "/shelf", job_id, NULL), 0);
    return list.count;
}

static void expect_text(size_t index, const char *expected)
{
    char text[32] = "";
    int fd = sj_kept_open(&list.items[index], root, NULL);

    assert_true(read(fd, text, sizeof(text) - 1) > 0);
    assert_string_equal(text, expected);
    close(fd);
}

TEST(the_freshest_copy_is_found_all_along_the_way)
{
    struct stat status;
    mode_t mask = umask(077);

    post(12345, 100, "early", false);
    assert_int_equal(sj_courier_deliver(&places, shelf, NULL), 0);
    umask(mask);
    post(12345, 100, "later", false);
    assert_int_equal(find(12345), 1);
    expect_text(0, "later");
    post(12345, 100, "final", true);
    expect_text(0, "final");
    assert_int_equal(sj_courier_deliver(&places, shelf, NULL), 0);
    expect_text(0, "final");
    assert_int_equal(find(12345), 1);
    assert_string_equal(list.items[0].path, "/shelf/10000/12345/n1.100.profile");
    assert_int_equal(stat(tree_file(&tree, "%s", list.items[0].path), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0400);
    assert_int_equal(stat(tree_file(&tree, "/shelf/10000/12345"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0755);
    assert_int_equal(find(1234), 0);
}

TEST(runs_and_nodes_do_not_overwrite_each_other)
{
    for (int node = 10; node >= 9; node--) {
        move_to(node == 9 ? "n9.rack" : "n10.rack");
        post(7, 100, "first", true);
        post(7, 200, "second", true);
        post(7, 300, "third", true);
        assert_int_equal(sj_courier_deliver(&places, shelf, NULL), 0);
    }
    assert_int_equal(find(7), 6);
    sj_kept_choose_run(&list, 50, 250);
    assert_int_equal(list.count, 2);
    assert_string_equal(list.items[0].node, "n9.rack");
    expect_text(0, "second");
    expect_text(1, "second");
}

TEST(no_link_is_followed_and_one_bad_folder_delays_no_other)
{
    char victim[256];

    snprintf(victim, sizeof(victim), "%s", tree_file(&tree, "/victim/"));
    assert_int_equal(symlink(victim, tree_file(&tree, "/shelf/0/1")), 0);
    assert_int_equal(chmod(tree_file(&tree, "/shelf/0/2/"), 0777), 0);
    assert_int_equal(symlink("/victim/a", tree_file(&tree, "/shelf/0/3/.n1.5.profile")), 0);
    assert_int_equal(symlink("../../../victim/b", tree_file(&tree, "/shelf/0/3/n1.5.profile")), 0);
    for (uint32_t job_id = 1; job_id <= 3; job_id++)
        post(job_id, 5, "text", true);
    assert_int_equal(sj_courier_deliver(&places, shelf, &err), -1);
    assert_contains(err.text, "only root can change");
    assert_int_equal(rmdir(victim), 0);
    for (uint32_t job_id = 1; job_id <= 3; job_id++) {
        assert_int_equal(find(job_id), 1);
        assert_int_equal(list.items[0].is_on_node, job_id < 3);
        expect_text(0, "text");
    }
}

TEST(the_directory_may_lie_behind_roots_links_only)
{
    if (geteuid() != 0)
        skip();
    tree_file(&tree, "/disk/");
    assert_int_equal(symlink("disk", shelf), 0);
    assert_int_equal(lchown(shelf, 1234, 0), 0);
    post(1, 5, "text", true);
    assert_int_equal(sj_courier_deliver(&places, shelf, &err), -1);
    assert_contains(err.text, "does not belong to root");
    assert_int_equal(lchown(shelf, 0, 0), 0);
    assert_int_equal(sj_courier_deliver(&places, shelf, &err), 0);
    assert_int_equal(access(tree_file(&tree, "/disk/0/1/n1.5.profile"), F_OK), 0);
}

TEST(a_killed_steps_profile_is_kept_and_a_backlog_is_bounded)
{
    for (uint32_t job_id = 8; job_id <= 11; job_id++)
        post(job_id, 5, "text", false);
    sj_courier_tidy(&places);
    assert_int_equal(sj_spool_trim(&places, 2 * (uint64_t)sysconf(_SC_PAGESIZE)), 2);
    assert_int_equal(find(9), 0);
    assert_int_equal(find(10), 1);
    assert_int_equal(sj_courier_deliver(&places, "", NULL), 0);
    assert_int_equal(find(10), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_freshest_copy_is_found_all_along_the_way, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(runs_and_nodes_do_not_overwrite_each_other, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(no_link_is_followed_and_one_bad_folder_delays_no_other,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_directory_may_lie_behind_roots_links_only, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_killed_steps_profile_is_kept_and_a_backlog_is_bounded,
                                        set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
