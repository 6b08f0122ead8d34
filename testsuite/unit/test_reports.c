/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What leaves the ledger: a record for Slurm, and figures for other programs. */
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ledger/bulletin.h"
#include "record/record.h"
#include "unit/stage.h"
#include "unit/unit.h"

static struct sj_snapshot snapshot;

static bool read_posted(bool jobs, uid_t reader)
{
    struct sj_root *root = sj_root_create(node->tree.path, NULL);
    bool found = sj_bulletin_read(&snapshot, root, "/run", jobs, reader);

    sj_root_destroy(root);
    return found;
}

static struct node_step *start_job_of(uint32_t uid, uint32_t id, const char *cpus)
{
    struct node_step *step = node_start_step(node, id, SJ_STEP_EXTERN, cpus, 0);

    sj_tenant_slot(step->tenant)->info.uid = uid;
    sj_meter_settle(meter);
    return step;
}

static void begin_posting(void)
{
    stage_begin_known(INTEL);
    sj_meter_post_in(meter, node->places.ledger, "n1");
}

TEST(the_parts_add_up_to_the_joules_exactly)
{
    struct sj_usage usage = {.account.sensed_ns = {1, 1, 0, 1}};

    stage_begin_known(INTEL);
    for (uint64_t i = 0; i < 2000; i++) {
        usage.whole_job = i % 2;
        usage.account.uj[SJ_PART_CPU] = i * 1234567;
        usage.account.uj[SJ_PART_DRAM] = i * 99991;
        usage.account.uj[SJ_PART_NPU] = i * 500001;
        struct sj_record record = sj_record_of(&usage);
        uint64_t sum = 0;
        for (int part = 0; part < SJ_PARTS; part++) {
            assert_near(record.tres[part].value, (double)usage.account.uj[part] / 1e6, 1);
            sum += record.tres[part].value;
        }
        assert_int_equal(sum, record.joules);
        assert_near(record.joules + (usage.whole_job ? 0 : 0.5), joules_of(&usage.account), 0.5);
        assert_false(record.tres[SJ_PART_GPU].known || record.tres[SJ_PART_OTHER].known);
    }
    assert_false(sj_record_of(&(struct sj_usage){0}).tres[SJ_TRES_METERED_SECONDS].known);
}

TEST(posted_figures_are_whole_joules_and_name_jobs_only_when_asked)
{
    begin_posting();
    start_job_of(1000, 7, "0");
    run(3);
    assert_true(read_posted(false, 0));
    assert_string_equal(snapshot.node, "n1");
    assert_int_equal(snapshot.njobs, 0);
    assert_int_equal(snapshot.nsensors, 4);
    assert_near(snapshot.total.watts.value, 100, 0);
    assert_true(read_posted(true, 0));
    assert_int_equal(snapshot.jobs[0].id, 7);
    assert_near(snapshot.jobs[0].figure.joules.value, 37, 0);
    assert_false(snapshot.jobs[0].part_joules[SJ_PART_NPU].known);
}

TEST(stale_or_torn_figures_are_not_believed)
{
    begin_posting();
    run(2);
    assert_true(read_posted(false, 0));
    put_at(tree_file(&node->tree, "/run/figures"), 200, 12345);
    assert_false(read_posted(false, 0));
    run(1);
    assert_true(read_posted(false, 0));
    elapse(9);
    assert_false(read_posted(false, 0));
}

/* The sum of the ids of the jobs that this user can get at, asking as each user in turn. */
static int ids_seen_by(uid_t uid)
{
    pid_t child = fork();
    int status = 0;

    if (child == 0) {
        if (setuid(uid) < 0)
            _exit(255);
        for (uid_t as = 1000; as <= 1002; as++)
            for (uint32_t i = 0; read_posted(true, as) && i < snapshot.njobs; i++)
                status += (int)snapshot.jobs[i].id;
        _exit(status);
    }
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

TEST(a_user_can_read_only_their_own_jobs)
{
    struct stat status;

    begin_posting();
    if (geteuid() != 0)
        skip(); /* it takes root to become other users */
    assert_int_equal(chmod(node->tree.path, 0755), 0);
    start_job_of(1000, 1, "0");
    struct node_step *other = start_job_of(1001, 2, "1");
    start_job_of(1000, 4, "2");
    run(1);
    assert_int_equal(ids_seen_by(1000), 1 + 4);
    assert_int_equal(ids_seen_by(1001), 2);
    assert_int_equal(ids_seen_by(1002), 0);
    assert_int_equal(stat(tree_file(&node->tree, "/run/jobs.1001"), &status), 0);
    assert_int_equal(status.st_uid, 0);
    finish(other);
    run(1);
    assert_int_equal(stat(tree_file(&node->tree, "/run/jobs.1001"), &status), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_parts_add_up_to_the_joules_exactly, stage_end),
        cmocka_unit_test_teardown(posted_figures_are_whole_joules_and_name_jobs_only_when_asked,
                                  stage_end),
        cmocka_unit_test_teardown(stale_or_torn_figures_are_not_believed, stage_end),
        cmocka_unit_test_teardown(a_user_can_read_only_their_own_jobs, stage_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
