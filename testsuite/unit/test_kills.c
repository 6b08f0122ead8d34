/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Meters and steps as real processes, killed at any point of their work. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/node.h"
#include "unit/unit.h"

#define KILLS 1000
#define COUNTER "/sys/class/powercap/intel-rapl:0/energy_uj"
/* Little enough to be plausible in an interval of any length. */
#define UJ_FOR_EACH_KILL UINT64_C(1000)

static struct node *node;
static struct sj_book book;

static struct sj_meter *take_office(struct sj_ledger *ledger)
{
    struct sj_options options;

    sj_options_load(&options, node->places.conf, NULL);
    while (!sj_ledger_lock(ledger, SJ_LOCK_METER))
        usleep(100);
    return sj_meter_create(ledger, node->places.root, &options, NULL, NULL, NULL);
}

static void be_meter(struct sj_ledger *ledger)
{
    struct sj_meter *meter = take_office(ledger);

    for (unsigned turn = 0;; turn++)
        (turn % 8 ? sj_meter_settle : sj_meter_tick)(meter);
}

static void be_steps(struct sj_ledger *ledger)
{
    struct sj_step_info info = {.job_id = 2 + (uint32_t)getpid() % 5, .kind = getpid() % 3};

    sj_cpuset_add(&info.cpus, 1);
    for (;; ledger = sj_ledger_open(node->places.ledger, NULL)) {
        struct sj_tenant *tenant = sj_tenant_join(ledger, &info, NULL);
        sj_tenant_poll(tenant, true);
        sj_tenant_destroy(tenant);
        sj_ledger_close(ledger);
    }
}

static pid_t start(void (*work)(struct sj_ledger *ledger))
{
    pid_t child = fork();

    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        work(sj_ledger_open(node->places.ledger, NULL));
    }
    return child;
}

static void end(pid_t child)
{
    int status;

    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static uint64_t generation(const struct sj_ledger *ledger)
{
    return sj_usage_read(ledger, (struct sj_payer){.slot = -1}).generation;
}

static void await_settlements(const struct sj_ledger *ledger, uint64_t count)
{
    uint64_t wanted = generation(ledger) + count;

    for (int tries = 0; generation(ledger) < wanted; usleep(100))
        assert_true(++tries < 600000);
}

/* Returns the node's total. */
static uint64_t assert_conserved(const struct sj_ledger *ledger)
{
    const struct sj_accounts *accounts = &book.accounts;

    sj_ledger_copy_book(ledger, &book);
    assert_true(sj_book_is_sound(&book));
    assert_int_equal(sj_account_total_uj(&accounts->all_jobs) +
                         sj_account_total_uj(&accounts->system) +
                         sj_account_total_uj(&accounts->unallocated),
                     sj_account_total_uj(&accounts->node));
    return sj_account_total_uj(&accounts->node);
}

static void add_to_counter(pid_t meter, uint64_t uj)
{
    static uint64_t total_uj = 5000000000;
    char text[24];
    int fd = open(tree_file(&node->tree, COUNTER), O_WRONLY);

    /* Unlike sysfs, a plain file can be read half written. */
    kill(meter, SIGSTOP);
    assert_int_equal(waitpid(meter, NULL, WUNTRACED), meter);
    assert_true(
        write(fd, text, (size_t)sprintf(text, "%llu\n", (unsigned long long)(total_uj += uj))) > 0);
    close(fd);
    kill(meter, SIGCONT);
}

TEST(a_thousand_kills_lose_no_joule_and_leak_no_account)
{
    unsigned short dice[3] = {1};

    node = node_create((struct node_model){.shape = {.sockets = 1, .cores = 2}});
    put(node->places.conf, "IdleWattsCPU=0.5\n");
    struct node_step *job = node_start_step(node, 1, SJ_STEP_EXTERN, "0", 0);
    pid_t meter = start(be_meter), steps[] = {start(be_steps), start(be_steps), start(be_steps)};
    uint64_t before_uj = 0;

    for (int kills = 0; kills < KILLS; kills++) {
        await_settlements(job->ledger, 1);
        add_to_counter(meter, UJ_FOR_EACH_KILL);
        usleep((useconds_t)(nrand48(dice) % 300));
        pid_t *victim = kills % 2 ? &meter : &steps[kills % 3];
        end(*victim);
        uint64_t uj = assert_conserved(job->ledger);
        assert_true(uj >= before_uj);
        before_uj = uj;
        *victim = start(victim == &meter ? be_meter : be_steps);
    }
    for (size_t i = 0; i < SJ_COUNT(steps); i++)
        end(steps[i]);
    await_settlements(job->ledger, (uint64_t)8 * (2 + sj_ledger_slots_in_use(job->ledger)));
    end(meter);
    /* A counter that stands still is carried forward, and a stall of the host is a gap. */
    uint64_t uj = assert_conserved(job->ledger) - book.channels[0].counter.advance_uj;
    uj += book.accounts.window.pools[0][SJ_PART_CPU].dynamic.uj; /* not divided yet */
    assert_in_range(uj, KILLS * UJ_FOR_EACH_KILL,
                    KILLS * UJ_FOR_EACH_KILL + book.accounts.node.estimated_uj);
    assert_int_equal(book.accounts.njobs, 1);
    assert_int_equal(book.accounts.nsteps, 1);
    for (uint32_t i = 1; i < sj_ledger_slots_in_use(job->ledger); i++)
        assert_int_equal(sj_ledger_desk(job->ledger)->slots[i].state, SJ_SLOT_FREE);
    node_destroy(node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_kills_lose_no_joule_and_leak_no_account),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
