/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which standby threads may sleep, and when they are rung. */
#include "ledger/ease.h"
#include "unit/stage.h"
#include "unit/unit.h"

static struct node_step *sentries[SJ_SENTRIES], *job, *script;

static bool is_at_ease(const struct node_step *step)
{
    return sj_usage_read(step->ledger, sj_tenant_payer(step->tenant)).at_ease;
}

static uint32_t rings(const struct node_step *step)
{
    return sj_tenant_slot(step->tenant)->bell;
}

static void start_crowd(int cgroup_version)
{
    struct node_model model = INTEL;

    model.cgroup_version = cgroup_version;
    stage_begin_known(model);
    for (uint32_t i = 0; i < SJ_SENTRIES; i++)
        sentries[i] = start_job(1 + i, "0-3", 0.2);
    job = start_job(9, "4-7", 0);
    script = start_step(9, SJ_STEP_SCRIPT, "4-7", 1);
    run(2);
}

TEST(a_job_that_stops_working_is_rung_once)
{
    start_crowd(2);
    for (int i = 0; i < SJ_SENTRIES; i++)
        assert_false(is_at_ease(sentries[i]));
    sj_meter_settle(meter);
    assert_true(is_at_ease(job));
    assert_int_equal(rings(job), 0);
    script->load = 0;
    run(1);
    assert_int_equal(rings(job), 1);
    run(3);
    assert_false(is_at_ease(job));
    assert_int_equal(rings(job), 1);
}

TEST(a_resumed_job_stays_awake_until_it_has_said_so)
{
    start_crowd(1);
    sj_tenant_slot(job->tenant)->suspended = true;
    run(2);
    assert_false(is_at_ease(job));
    sj_tenant_slot(job->tenant)->suspended = false;
    run(1);
    assert_true(is_at_ease(job));
}

TEST(a_sentry_that_ends_is_relieved_at_once)
{
    start_crowd(2);
    node_end_step(node, sentries[1], true);
    sj_meter_settle(meter);
    assert_false(is_at_ease(job));
    assert_int_equal(rings(job), 1);
}

TEST(busy_cpus_do_not_show_that_a_job_without_a_cgroup_works)
{
    start_crowd(0);
    assert_false(is_at_ease(job));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_job_that_stops_working_is_rung_once, stage_end),
        cmocka_unit_test_teardown(a_resumed_job_stays_awake_until_it_has_said_so, stage_end),
        cmocka_unit_test_teardown(a_sentry_that_ends_is_relieved_at_once, stage_end),
        cmocka_unit_test_teardown(busy_cpus_do_not_show_that_a_job_without_a_cgroup_works,
                                  stage_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
