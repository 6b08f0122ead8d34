/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the steps' slots to their accounts. */
#include "ledger/roster.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

/* Each test walks the kernel's list of locks, so a crowded node takes turns. A dead step matters
 * to others only once its CPUs are allocated again, and then it is tested at once. */
#define LIFE_TESTS_PER_TICK 4
/* An extern step runs something only if a user logs in to the job, yet extern steps are half of
 * all cgroups, and reading those is most of a settlement. One that has other steps beside it and
 * has used no more than its own start needs is read only on every few ticks. */
#define DORMANT_USAGE_NS (20 * SJ_MS)
#define DORMANT_TICKS 4

struct member {
    int fd; /* of its CPU time, if has_fd */
    bool has_fd;
    bool live, suspended; /* as its slot was when last looked at */
    bool leaving;
    uint32_t asked;
    uint64_t ticket;
};

struct sj_roster {
    struct sj_ledger *ledger;
    struct sj_slot *slots;
    struct sj_accounts *accounts;
    const struct sj_layout *layout;
    struct sj_cgroup_mounts *mounts;
    uint32_t looked; /* how many slots */
    uint32_t next_life_test, ticks;
    bool tick;
    uint64_t spare_fds;
    unsigned running_jobs;
    uint16_t steps_of[SJ_MAX_JOBS]; /* those that stay, by job */
    struct member members[SJ_MAX_STEPS];
    struct sj_cpuset cpus[SJ_MAX_STEPS];
    struct sj_cgroup cgroups[SJ_MAX_STEPS];
    struct sj_gres gres[SJ_MAX_STEPS];
};

static void copy_info(struct sj_roster *roster, uint32_t index)
{
    const struct sj_step_info *info = &roster->slots[index].info;
    const struct sj_layout *layout = roster->layout;
    struct sj_cpuset cores = {0};

    roster->cpus[index] = info->cpus;
    roster->cgroups[index] = info->cgroup;
    roster->cgroups[index].path[sizeof(info->cgroup.path) - 1] = '\0';
    if (roster->accounts->steps[index].has_gres) {
        roster->gres[index] = info->gres;
        roster->gres[index].count = (uint32_t)sj_min(roster->gres[index].count, SJ_MAX_GRES_FILES);
    }
    if (!info->whole_cores)
        return;
    SJ_FOR_EACH_CPU (cpu, &roster->cpus[index])
        if (sj_cpuset_has(&layout->cpus, cpu))
            sj_cpuset_add(&cores, layout->core_of[cpu]);
    SJ_FOR_EACH_CPU (cpu, &layout->cpus)
        if (sj_cpuset_has(&cores, layout->core_of[cpu]))
            sj_cpuset_add(&roster->cpus[index], cpu);
}

struct sj_roster *sj_roster_create(struct sj_ledger *ledger, struct sj_accounts *accounts,
                                   const struct sj_layout *layout, const struct sj_root *root)
{
    struct sj_roster *roster = calloc(1, sizeof(*roster));
    struct rlimit limit = {0};

    if (!roster || !(roster->mounts = sj_cgroup_mounts_read(root))) {
        free(roster);
        return NULL;
    }
    roster->ledger = ledger;
    roster->slots = sj_ledger_desk(ledger)->slots;
    roster->accounts = accounts;
    roster->layout = layout;
    /* The daemon needs its descriptors more: past a quarter, files are opened for each read. */
    getrlimit(RLIMIT_NOFILE, &limit);
    roster->spare_fds = limit.rlim_cur / 4;
    for (uint32_t i = 0; i < accounts->nsteps; i++)
        if (accounts->steps[i].used && accounts->steps[i].ticket == roster->slots[i].ticket)
            copy_info(roster, i);
    return roster;
}

static void close_usage(struct sj_roster *roster, struct member *member)
{
    if (!member->has_fd)
        return;
    sj_close(member->fd);
    member->has_fd = false;
    roster->spare_fds++;
}

void sj_roster_destroy(struct sj_roster *roster)
{
    if (!roster)
        return;
    for (uint32_t i = 0; i < roster->looked; i++)
        close_usage(roster, &roster->members[i]);
    sj_cgroup_mounts_destroy(roster->mounts);
    free(roster);
}

const struct sj_cpuset *sj_roster_cpus(const struct sj_roster *roster)
{
    return roster->cpus;
}

const struct sj_cgroup *sj_roster_cgroup(const struct sj_roster *roster, uint32_t step)
{
    return &roster->cgroups[step];
}

const struct sj_gres *sj_roster_gres(const struct sj_roster *roster, uint32_t step)
{
    return &roster->gres[step];
}

unsigned sj_roster_running_jobs(const struct sj_roster *roster)
{
    return roster->running_jobs;
}

static bool is_admitted(const struct sj_roster *roster, uint32_t index)
{
    return index < roster->accounts->nsteps && roster->accounts->steps[index].used;
}

static void test_life(struct sj_roster *roster, uint32_t index)
{
    roster->members[index].leaving |= !sj_ledger_is_locked(roster->ledger, index);
}

bool sj_roster_look(struct sj_roster *roster, bool tick)
{
    const struct sj_accounts *accounts = roster->accounts;
    bool handover = false;

    roster->tick = tick;
    roster->ticks += tick;
    roster->looked = (uint32_t)sj_max(sj_ledger_slots_in_use(roster->ledger), accounts->nsteps);
    for (uint32_t i = 0; i < roster->looked; i++) {
        const struct sj_slot *slot = &roster->slots[i];
        struct member *member = &roster->members[i];

        uint32_t state = slot->state;
        member->live = state == SJ_SLOT_LIVE;
        member->ticket = state == SJ_SLOT_FREE ? 0 : slot->ticket;
        member->asked = slot->asked;
        member->suspended = slot->suspended;
        member->leaving = is_admitted(roster, i)
                              ? !member->live || member->ticket != accounts->steps[i].ticket
                              : state == SJ_SLOT_ENDED;
        if (is_admitted(roster, i))
            handover |= accounts->steps[i].has_gres && member->asked != accounts->steps[i].answered;
        else
            handover |= member->live && slot->info.gres.count;
    }
    for (uint32_t turn = 0, tests = 0; tick && turn < roster->looked && tests < LIFE_TESTS_PER_TICK;
         turn++) {
        uint32_t index = roster->next_life_test++ % roster->looked;
        if (roster->members[index].live) {
            test_life(roster, index);
            tests++;
        }
    }
    return handover;
}

/* False only if the step has no such cgroup. A failed read is caught up by the next one. */
static bool read_usage(struct sj_roster *roster, uint32_t index)
{
    const struct sj_cgroup *cgroup = &roster->cgroups[index];
    struct member *member = &roster->members[index];
    struct sj_step *step = &roster->accounts->steps[index];
    int fd = member->has_fd ? member->fd : sj_cgroup_open_usage(roster->mounts, cgroup);
    uint64_t usage_ns;

    if (fd < 0)
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM;
    if (sj_cgroup_usage_ns(fd, cgroup, &usage_ns) == 0) {
        step->unpaid_ns += sj_excess(usage_ns, step->usage_ns);
        step->usage_ns = usage_ns;
    }
    if (!member->has_fd && roster->spare_fds) {
        member->fd = fd;
        member->has_fd = true;
        roster->spare_fds--;
    } else if (!member->has_fd) {
        sj_close(fd);
    }
    return true;
}

/* Slurm tells only the batch step how often its job was requeued, so runs are told apart here:
 * a second extern step starts a new account, and other steps join the newest. */
static int find_job(struct sj_accounts *accounts, const struct sj_step_info *info, uint64_t now_ns)
{
    uint32_t vacant = accounts->njobs;
    struct sj_job *newest = NULL;

    for (uint32_t i = accounts->njobs; i-- > 0;) {
        struct sj_job *job = &accounts->jobs[i];
        if (!job->used)
            vacant = i;
        else if (job->id == info->job_id && (!newest || job->began_ns > newest->began_ns))
            newest = job;
    }
    if (newest && !(newest->has_extern && info->kind == SJ_STEP_EXTERN))
        return (int)(newest - accounts->jobs);
    if (vacant == SJ_MAX_JOBS)
        return -1;
    if (newest)
        newest->superseded = true;
    accounts->njobs += vacant == accounts->njobs;
    accounts->jobs[vacant] = (struct sj_job){.used = true,
                                             .id = info->job_id,
                                             .uid = info->uid,
                                             .began_ns = now_ns,
                                             .rate.mark_ns = now_ns};
    return (int)vacant;
}

/* CPUs that seem to be held twice may be a dead step's. */
static void test_neighbours(struct sj_roster *roster, uint32_t index)
{
    const struct sj_accounts *accounts = roster->accounts;
    int tests = 0;

    for (uint32_t i = 0; i < accounts->nsteps && tests < LIFE_TESTS_PER_TICK; i++) {
        if (!accounts->steps[i].used || roster->members[i].leaving ||
            accounts->steps[i].job == accounts->steps[index].job ||
            !sj_cpuset_overlaps(&roster->cpus[i], &roster->cpus[index]))
            continue;
        test_life(roster, i);
        tests += !roster->members[i].leaving;
    }
}

static void admit(struct sj_roster *roster, uint32_t index, uint64_t now_ns)
{
    const struct sj_step_info *info = &roster->slots[index].info;
    struct sj_accounts *accounts = roster->accounts;
    int job = find_job(accounts, info, now_ns);

    if (job < 0)
        return;
    while (accounts->nsteps <= index)
        accounts->steps[accounts->nsteps++] = (struct sj_step){0};
    accounts->steps[index] = (struct sj_step){.used = true,
                                              .job = (uint16_t)job,
                                              .kind = info->kind,
                                              .has_gres = info->gres.count > 0,
                                              .ticket = roster->members[index].ticket,
                                              .rate.mark_ns = now_ns};
    accounts->jobs[job].has_extern |= info->kind == SJ_STEP_EXTERN;
    accounts->jobs[job].whole_node |= info->whole_node;
    copy_info(roster, index);
    accounts->steps[index].timed = read_usage(roster, index);
    if (accounts->jobs[job].began_ns == now_ns)
        test_neighbours(roster, index);
}

static bool mark_due(struct sj_roster *roster, uint64_t now_ns)
{
    struct sj_accounts *accounts = roster->accounts;
    bool anyone = false;

    for (uint32_t i = 0; i < accounts->njobs; i++) {
        roster->steps_of[i] = 0;
        accounts->jobs[i].suspended = false;
    }
    for (uint32_t i = 0; i < accounts->nsteps; i++) {
        const struct member *member = &roster->members[i];
        struct sj_step *step = &accounts->steps[i];
        if (!step->used)
            continue;
        roster->steps_of[step->job] += !member->leaving;
        accounts->jobs[step->job].suspended |= member->suspended && !member->leaving;
        if (!member->leaving && member->asked == step->answered)
            continue;
        anyone = step->due = true;
        accounts->jobs[step->job].due |= step->kind == SJ_STEP_EXTERN;
        step->answered = member->asked;
        step->paid_ns = now_ns;
    }
    for (uint32_t i = 0; i < accounts->njobs; i++)
        accounts->jobs[i].due |= accounts->jobs[i].used && !roster->steps_of[i];
    return anyone;
}

static bool can_wait(const struct sj_roster *roster, uint32_t index)
{
    const struct sj_step *step = &roster->accounts->steps[index];
    const struct member *member = &roster->members[index];

    return step->kind == SJ_STEP_EXTERN && step->usage_ns < DORMANT_USAGE_NS &&
           roster->steps_of[step->job] > 1 && !member->leaving && member->asked == step->answered &&
           !(roster->tick && (roster->ticks + step->job) % DORMANT_TICKS == 0);
}

bool sj_roster_update(struct sj_roster *roster, uint64_t now_ns)
{
    const struct sj_accounts *accounts = roster->accounts;

    for (uint32_t i = 0; i < roster->looked; i++) {
        bool admitted = is_admitted(roster, i);
        if (admitted && accounts->steps[i].timed && !can_wait(roster, i))
            read_usage(roster, i);
        else if (!admitted && roster->members[i].live && !roster->members[i].leaving)
            admit(roster, i, now_ns);
    }
    return mark_due(roster, now_ns);
}

void sj_roster_retire(struct sj_roster *roster)
{
    struct sj_accounts *accounts = roster->accounts;

    for (uint32_t i = 0; i < roster->looked; i++) {
        struct member *member = &roster->members[i];
        if (!member->leaving)
            continue;
        /* A meter that died before publishing may have freed the slot for its present tenant. */
        bool relet = is_admitted(roster, i) && accounts->steps[i].ticket != member->ticket;
        if (!relet)
            roster->slots[i].state = SJ_SLOT_FREE;
        accounts->steps[i] = (struct sj_step){0};
        close_usage(roster, member);
    }
    roster->running_jobs = 0;
    for (uint32_t i = 0; i < accounts->njobs; i++) {
        accounts->jobs[i].used = roster->steps_of[i] > 0;
        roster->running_jobs += accounts->jobs[i].used && !accounts->jobs[i].suspended;
    }
    while (accounts->nsteps && !accounts->steps[accounts->nsteps - 1].used)
        accounts->nsteps--;
    while (accounts->njobs && !accounts->jobs[accounts->njobs - 1].used)
        accounts->njobs--;
}
