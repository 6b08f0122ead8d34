/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long steps wait when they all start at once, and all end at once. Each is a process. */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/crowd.h"
#include "bench/measure.h"
#include "ledger/standby.h"

#define STEPS 256
#define GOAL_MS 10

enum phase {
    START,
    END,
    PHASES
};

struct shared {
    pthread_barrier_t barrier;
    double wall_ms[PHASES][STEPS];
    double own_ms[PHASES][STEPS]; /* less the time that the step queued for a CPU */
    _Atomic int estimated;
};

struct moment {
    double wall_ms, queued_ms;
};

static struct moment now(void)
{
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    char line[64], *queued;

    if (!file || !fgets(line, sizeof(line), file))
        err(1, "cannot read the scheduler's figures");
    struct moment moment = {.wall_ms = 1e-6 * (double)sj_now_ns()};
    strtod(line, &queued);
    moment.queued_ms = 1e-6 * strtod(queued, NULL);
    fclose(file);
    return moment;
}

/* A thread that lost its CPU between the two clocks would have them disagree. */
static struct moment steady_now(void)
{
    struct moment moment = now();

    for (struct moment next; (next = now()).queued_ms != moment.queued_ms;)
        moment = next;
    return moment;
}

static void note(struct shared *shared, enum phase phase, int index, struct moment began)
{
    struct moment ended = steady_now();

    shared->wall_ms[phase][index] = ended.wall_ms - began.wall_ms;
    shared->own_ms[phase][index] =
        shared->wall_ms[phase][index] - (ended.queued_ms - began.queued_ms);
}

static bool is_suspended(void)
{
    return false;
}

/* What the plugin does in an extern step, which does the most. */
static void be_step(const struct node *node, struct shared *shared, int index)
{
    struct sj_step_info info = {.job_id = (uint32_t)index + 1, .standby = true};
    struct sj_error error;

    sj_cpuset_parse_list(&info.cpus, crowd_cpus(node, index, STEPS));
    info.cgroup.version = 2;
    snprintf(info.cgroup.path, sizeof(info.cgroup.path), "/job_%d", index);
    put(tree_file(&node->tree, "/v2%s/cpu.stat", info.cgroup.path), "usage_usec 1500\n");
    pthread_barrier_wait(&shared->barrier);
    struct moment began = steady_now();
    struct sj_ledger *ledger = sj_ledger_open(node->places.ledger, &error);
    struct sj_tenant *tenant = ledger ? sj_tenant_join(ledger, &info, &error) : NULL;
    if (!tenant || !sj_standby_start(ledger, tenant, &node->places, is_suspended))
        errx(1, "a step cannot start: %s", tenant ? "no thread" : error.text);
    note(shared, START, index, began);
    pthread_barrier_wait(&shared->barrier);
    began = steady_now();
    shared->estimated += !sj_tenant_poll(tenant, true).answered;
    sj_tenant_leave(tenant);
    note(shared, END, index, began);
    pthread_barrier_wait(&shared->barrier);
}

static struct shared *share(void)
{
    struct shared *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t between_processes;

    if (shared == MAP_FAILED)
        err(1, "cannot share memory");
    pthread_barrierattr_init(&between_processes);
    pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &between_processes, STEPS + 1);
    return shared;
}

static void report(struct shared *shared)
{
    double longest_ms = quantile(shared->own_ms[START], STEPS, 1);

    judge(longest_ms < GOAL_MS, "256 steps starting at once, none waits 10 ms",
          "longest %.1f ms, median %.2f ms (longest %.0f ms with the queue for %ld CPUs)",
          longest_ms, quantile(shared->own_ms[START], STEPS, 0.5),
          quantile(shared->wall_ms[START], STEPS, 1), sysconf(_SC_NPROCESSORS_ONLN));
    printf("The same steps ending at once: longest %.1f ms, median %.2f ms; %d had to estimate.\n",
           quantile(shared->own_ms[END], STEPS, 1), quantile(shared->own_ms[END], STEPS, 0.5),
           shared->estimated);
}

int main(void)
{
    struct node *node = crowd_create(CROWD_CORES, true, 0);
    struct shared *shared = share();

    alarm(60); /* a step that fails leaves the barrier closed */
    for (int index = 0; index < STEPS; index++) {
        pid_t child = fork();
        if (child < 0)
            err(1, "cannot start a step");
        if (!child) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            be_step(node, shared, index);
            _exit(0);
        }
    }
    struct sj_resident *resident = sj_resident_start(&node->places, NULL);
    for (int barrier = 0; barrier <= PHASES; barrier++) {
        crowd_run(node, barrier < PHASES ? 1.25 : 0);
        pthread_barrier_wait(&shared->barrier);
    }
    while (wait(NULL) > 0)
        continue;
    report(shared);
    sj_resident_stop(resident);
    node_destroy(node);
    return 0;
}
