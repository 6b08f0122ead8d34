/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin's work inside slurmstepd. */
#include "acct_gather_energy/step.h"

#include <errno.h>
#include <sys/wait.h>

#include "ledger/standby.h"
#include "numa/job/observer.h"
#include "slurm/identity.h"
#include "slurm/tres.h"

/* Slurm's interface passes no context, and a slurmstepd runs one step. */
static struct {
    void *record; /* until the first poll */
    pthread_t main_thread;
    struct sj_host_node node;
    struct sj_ledger *ledger;
    struct sj_tenant *tenant;
    struct sj_standby *standby;
    bool awaits_others;

    bool is_extern, has_begun, lists_traffic, lists_placement;
    struct sj_observer *observer;
    struct sj_call *call;

    bool has_dataset;
    int dataset;
    struct sj_rate profiled;
} step;

void sj_step_begin(void *record)
{
    struct sj_error err;

    step.main_thread = pthread_self();
    step.lists_traffic = sj_tres_lists_any(SJ_TRES_NUMA_LOCAL, SJ_TRES_NUMA_COST);
    step.lists_placement = sj_tres_lists_any(SJ_TRES_PLACED_LOCAL, SJ_TRES_PLACED_REMOTE);
    /* Now, while the process is sure to be root. slurmd has logged the cause of a failure. */
    if (sj_host_node(&step.node, &err) < 0 ||
        !(step.ledger = sj_ledger_open(step.node.places.ledger, &err)))
        slurm_debug("sjoule: this step is not metered: %s", err.text);
    else
        step.record = record;
}

static void observe(const struct sj_step_info *info)
{
    char name[SJ_STEP_NAME_SIZE];

    step.is_extern = sj_step_name(info->step_id, name, sizeof(name)) == SJ_STEP_EXTERN;
    if (step.is_extern)
        step.observer = sj_observer_start(&(struct sj_observed){
            .places = step.node.places,
            .info = *info,
            .lists_traffic = step.lists_traffic,
            .lists_placement = step.lists_placement,
            .wish_is_later = slurm_conf.prolog_flags & SJ_PROLOG_IN_JOB,
            .ledger = step.ledger,
            .payer = sj_tenant_payer(step.tenant),
            .log = sj_host_log,
        });
    step.call = sj_call_open(&step.node.places, info->job_id, name);
}

static void join(void *record)
{
    struct sj_step_info info;
    struct sj_error err;

    if (sj_step_identify(record, &step.node, &info, &err) < 0 ||
        !(step.tenant = sj_tenant_join(step.ledger, &info, &err))) {
        /* Not as an error, which would go to the job's output too. */
        slurm_info("sjoule: this step is not metered: %s", err.text);
        return;
    }
    step.awaits_others = info.kind == SJ_STEP_EXTERN && !SJ_SLURM_AT_LEAST(24, 5);
    if (info.standby)
        step.standby =
            sj_standby_start(step.ledger, step.tenant, &step.node.places, acct_gather_suspend_test);
    observe(&info);
}

/* Before 24.05 the extern step of a cancelled job ends at once. If the script takes longer, its
 * last seconds are missed and Slurm never sends the job's energy to the database. */
static void await_others_once(void)
{
    siginfo_t child;

    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 || errno != ECHILD)
        return;
    step.awaits_others = false;
    sj_tenant_await_others(step.tenant,
                           (slurm_conf.kill_wait + slurm_conf.unkillable_timeout / 2) * SJ_SECOND);
}

struct sj_usage sj_step_poll(void)
{
    if (step.record) {
        join(step.record);
        step.record = NULL;
        return (struct sj_usage){0};
    }
    if (!step.tenant)
        return (struct sj_usage){0};
    /* After the first, the main thread polls only when a task has ended. */
    bool final = pthread_equal(pthread_self(), step.main_thread);
    if (final && step.awaits_others)
        await_others_once();
    return sj_tenant_poll(step.tenant, final);
}

void sj_step_add_numa(struct sj_record *record)
{
    bool first = !step.has_begun;

    step.has_begun = true;
    if (first || !step.call || !sj_record_tasks() || !(step.lists_traffic || step.lists_placement))
        return;
    /* Only what the last task carries out counts. */
    bool final = pthread_equal(pthread_self(), step.main_thread) &&
                 (step.is_extern || sj_record_tasks() == 1);
    struct sj_numa_figures figures = sj_call_figures(step.call, final);
    sj_record_add_numa(record, &figures);
}

void sj_step_profile(void)
{
    struct slurm_profile_field fields[] = {{"Power", SLURM_PROFILE_UINT64}, {0}};

    if (!step.tenant)
        return;
    struct sj_rate now = sj_tenant_poll(step.tenant, false).rate, before = step.profiled;
    if (!now.known)
        return;
    /* The mean since the last row, so that the series adds up to the energy. */
    uint64_t span_ns = sj_excess(now.mark_sensed_ns, before.mark_sensed_ns);
    uint64_t watts =
        (uint64_t)((span_ns ? sj_watts(now.mark_uj - before.mark_uj, span_ns) : now.watts) + 0.5);
    step.profiled = now;
    if (!step.has_dataset)
        step.dataset =
            acct_gather_profile_g_create_dataset("Energy", SLURM_PROFILE_NO_PARENT, fields);
    step.has_dataset = true;
    if (step.dataset >= 0)
        acct_gather_profile_g_add_sample_data(step.dataset, &watts, time(NULL));
}

/* The ledger stays open: its lock tells the extern step when this process has really gone. */
void sj_step_end(void)
{
    if (step.tenant)
        sj_tenant_leave(step.tenant);
    sj_call_close(step.call);
    sj_observer_stop(step.observer);
    sj_standby_stop(step.standby);
    sj_tenant_destroy(step.tenant);
    step.record = NULL;
    step.call = NULL;
    step.observer = NULL;
    step.standby = NULL;
    step.tenant = NULL;
}
