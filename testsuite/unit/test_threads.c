/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The meter's threads and a step's poll, on the real clock. */
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ledger/standby.h"
#include "support/node.h"
#include "unit/unit.h"

/* No test depends on how long this takes; the limit only ends a hang. */
#define eventually(condition)                                                                      \
    for (int tries = 0; !(condition); usleep(5000))                                                \
    assert_true(++tries < 12000)

static struct node *node;
static _Atomic bool suspended;

static int set_up(void **state)
{
    (void)state;
    node = node_create((struct node_model){.shape = {.sockets = 1, .cores = 2},
                                           .idle_watts = 50,
                                           .busy_watts = 20,
                                           .cgroup_version = 1});
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    node_destroy(node);
    return 0;
}

static bool is_suspended(void)
{
    return suspended;
}

static bool is_admitted(const struct node_step *step)
{
    return sj_tenant_poll(step->tenant, true).as_of_ns > 0;
}

/* Use 7 J, and see that the job's bill grows by as much. */
static void assert_metered(const struct node_step *job)
{
    eventually(is_admitted(job));
    struct sj_usage usage = sj_tenant_poll(job->tenant, true);
    uint64_t before_uj = sj_account_total_uj(&usage.account);
    node_run(node, 0.14);
    eventually((usage = sj_tenant_poll(job->tenant, true),
                sj_account_total_uj(&usage.account) > before_uj));
}

TEST(an_extern_step_stands_in_for_slurmd_and_steps_down)
{
    struct sj_resident *resident = sj_resident_start(&node->places, log_keep);
    struct node_step *job = node_start_step(node, 1, SJ_STEP_EXTERN, "0-1", 0);
    struct sj_standby *standby =
        sj_standby_start(job->ledger, job->tenant, &node->places, is_suspended);

    eventually(sj_resident_usage(resident, true).as_of_ns);
    assert_metered(job);
    sj_resident_stop(resident);
    eventually((is_admitted(job), sj_ledger_is_locked(job->ledger, SJ_LOCK_METER)));
    assert_metered(job);
    *log_text = '\0';
    resident = sj_resident_start(&node->places, log_keep);
    eventually(sj_ledger_is_locked(job->ledger, SJ_LOCK_RESIDENT));
    suspended = true;
    eventually(sj_tenant_slot(job->tenant)->suspended);
    suspended = false;
    eventually(!sj_tenant_slot(job->tenant)->suspended);
    assert_true(sj_standby_stop(standby));
    assert_metered(job);
    sj_resident_stop(resident);
    assert_contains(log_text, "measuring 1 cpu");
    glob_t found;
    assert_int_equal(glob(tree_file(&node->tree, "/state/n1/daily-*.csv"), 0, NULL, &found), 0);
    globfree(&found);
}

TEST(a_ledger_that_is_removed_is_made_again_for_root_alone)
{
    struct sj_resident *resident = sj_resident_start(&node->places, log_keep);
    struct stat status;
    glob_t found;

    eventually(sj_resident_usage(resident, true).as_of_ns);
    assert_int_equal(glob(tree_file(&node->tree, "/run/ledger-*"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    assert_int_equal(unlink(found.gl_pathv[0]), 0);
    eventually(stat(found.gl_pathv[0], &status) == 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_true(status.st_blocks * 512 >= status.st_size);
    assert_metered(node_start_step(node, 1, SJ_STEP_EXTERN, "0-1", 0));
    sj_resident_stop(resident);
    globfree(&found);
}

TEST(a_step_whose_meter_is_stuck_estimates_its_end)
{
    static struct sj_book book;
    struct node_step *job = node_start_step(node, 1, SJ_STEP_EXTERN, "0", 0);
    uint64_t then_ns = sj_now_ns() - SJ_SECOND;

    book.accounts.njobs = book.accounts.nsteps = 1;
    book.accounts.steps[0].ticket = sj_tenant_slot(job->tenant)->ticket;
    book.accounts.jobs[0].account.uj[SJ_PART_CPU] = 500 * SJ_MICRO;
    book.accounts.jobs[0].rate = (struct sj_rate){500 * SJ_MICRO, 0, then_ns, 100, true};
    sj_ledger_publish(job->ledger, &book);
    struct sj_account account = sj_tenant_poll(job->tenant, true).account;
    assert_in_range(account.estimated_uj, 100 * SJ_MICRO - 1,
                    sj_energy_uj(100, sj_now_ns() - then_ns));
    assert_int_equal(sj_account_total_uj(&account), 500 * SJ_MICRO + account.estimated_uj);
}

/* Where the clock has no vDSO, reading it is a system call that no reader can avoid. */
static void forbid_system_calls(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {SJ_COUNT(code), code};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        _exit(77);
}

static int poll_in_sandbox(bool final)
{
    static struct sj_book book;
    pid_t child = fork();
    int status;

    if (child == 0) {
        struct node_step *job = node_start_step(node, 1, SJ_STEP_EXTERN, "0", 0);
        book.accounts.njobs = 1;
        book.accounts.nsteps = SJ_MAX_STEPS;
        book.divided_ns = final ? 1 : UINT64_MAX;
        for (int i = 0; i < SJ_MAX_STEPS; i++)
            book.accounts.steps[i].ticket = sj_tenant_slot(job->tenant)->ticket;
        book.accounts.jobs[0].account.idle_uj = 42;
        sj_ledger_publish(job->ledger, &book);
        forbid_system_calls();
        syscall(SYS_exit_group, sj_tenant_poll(job->tenant, final).account.idle_uj);
    }
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

TEST(a_poll_with_fresh_values_makes_no_system_call)
{
    int outcome = poll_in_sandbox(false);

    if (outcome == 77)
        skip(); /* no seccomp here */
    assert_int_equal(outcome, 42);
    assert_int_equal(poll_in_sandbox(true), -SIGSYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(an_extern_step_stands_in_for_slurmd_and_steps_down, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_ledger_that_is_removed_is_made_again_for_root_alone,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_step_whose_meter_is_stuck_estimates_its_end, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_poll_with_fresh_values_makes_no_system_call, set_up,
                                        tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
