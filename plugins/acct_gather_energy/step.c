/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin's work inside slurmstepd. */
#include "acct_gather_energy/step.h"

#include <errno.h>
#include <sys/wait.h>

#include "ledger/standby.h"
#include "slurm/identity.h"
#include "slurm/private.h"

/* Slurm's interface passes no context, and a slurmstepd runs one step. */
static struct {
    void *record; /* until the first poll */
    pthread_t main_thread;
    struct sj_host_node node;
    struct sj_ledger *ledger;
    struct sj_tenant *tenant;
    struct sj_standby *standby;
    bool awaits_others;

    bool has_dataset;
    int dataset;
    struct sj_rate profiled;
} step;

void sj_step_begin(void *record)
{
    struct sj_error err;

    step.main_thread = pthread_self();
    /* Now, while the process is sure to be root. slurmd has logged the cause of a failure. */
    if (sj_host_node(&step.node, &err) < 0 ||
        !(step.ledger = sj_ledger_open(step.node.places.ledger, &err)))
        slurm_debug("sjoule: this step is not metered: %s", err.text);
    else
        step.record = record;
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
    sj_standby_stop(step.standby);
    sj_tenant_destroy(step.tenant);
    step.record = NULL;
    step.standby = NULL;
    step.tenant = NULL;
}
