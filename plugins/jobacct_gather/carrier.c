/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting a step's totals on one of its tasks. */
#include "jobacct_gather/carrier.h"

#include <errno.h>
#include <signal.h>

#include "slurm/tres.h"

#define ABSENT INFINITE64

/* Slurm's interface passes no context, and a slurmstepd runs one step. */
static struct {
    pid_t newest_pid;
    enum {
        UNCHECKED,
        SOUND,
        FOREIGN
    } layout;
    int positions[SJ_TRES_COUNT]; /* in Slurm's arrays; -1 where the site lists no such TRES */
    uint32_t peak_watts;
} step;

void sj_carrier_expect(pid_t pid)
{
    step.newest_pid = pid;
}

/* No pointer is followed until the numbers on both sides of them have been found in place. */
static bool is_as_expected(const struct slurm_jobacct *task)
{
    return slurm_xsize((void *)task) == sizeof(*task) && task->pid == step.newest_pid &&
           task->tres_count == g_tres_count && task->tres_count > SLURM_TRES_ENERGY_AT &&
           task->tres_ids && task->tres_ids[SLURM_TRES_ENERGY_AT] == SLURM_TRES_ENERGY_ID;
}

static void check_layout(const struct slurm_jobacct *newest)
{
    step.layout = is_as_expected(newest) ? SOUND : FOREIGN;
    /* Not as an error, which would go to the job's output too. */
    if (step.layout == FOREIGN)
        slurm_info("sjoule: Slurm's record of a task is not as expected, so sjoule's TRES stay "
                   "empty; build sjoule against this Slurm's headers");
    for (int tres = 0; tres < SJ_TRES_COUNT; tres++)
        step.positions[tres] = sj_tres_position(tres);
}

static void set(struct slurm_tres_usage *usage, int position, uint64_t total, uint64_t peak)
{
    usage->tot[position] = total;
    usage->max[position] = usage->min[position] = peak;
}

/* With record NULL, the task carries nothing. */
static void load(struct slurm_jobacct *task, const struct sj_record *record)
{
    bool carries = record && record->measured;
    uint64_t joules = carries ? record->joules : ABSENT;

    task->energy = (acct_gather_energy_t){0};
    if (carries) {
        task->energy.consumed_energy = record->joules;
        task->energy.current_watts = record->watts;
        task->energy.ave_watts = record->mean_watts;
    }
    set(&task->in, SLURM_TRES_ENERGY_AT, joules, joules);
    set(&task->out, SLURM_TRES_ENERGY_AT, carries ? record->watts : ABSENT,
        carries ? step.peak_watts : ABSENT);
    for (int tres = 0; tres < SJ_TRES_COUNT; tres++) {
        uint64_t value = record && record->tres[tres].known ? record->tres[tres].value : ABSENT;
        if (step.positions[tres] >= 0)
            set(&task->in, step.positions[tres], value, value);
    }
}

struct choice {
    struct slurm_jobacct *oldest, *next_oldest;
};

/* The list runs from the newest task to the oldest. */
static int unload(void *task, void *arg)
{
    struct choice *choice = arg;

    if (step.layout == UNCHECKED)
        check_layout(task);
    if (step.layout == FOREIGN)
        return -1;
    load(task, NULL);
    *choice = (struct choice){task, choice->oldest};
    return 0;
}

/* A task is polled once more between its reaping and its removal, and what it carries then is
 * added to the step for good. So only the last one may carry anything out. An extern step's own
 * task is the exception: Slurm removes it last, although it ends first. */
static bool leaves_early(const struct slurm_jobacct *task, bool whole_job)
{
    return !whole_job && kill(task->pid, 0) < 0 && errno == ESRCH;
}

void sj_carrier_load(void *task_list, const struct sj_record *record)
{
    struct choice choice = {0};

    slurm_list_for_each(task_list, unload, &choice);
    if (!choice.oldest)
        return;
    if (record->watts > step.peak_watts)
        step.peak_watts = record->watts;
    bool hand_on = choice.next_oldest && leaves_early(choice.oldest, record->whole_job);
    load(hand_on ? choice.next_oldest : choice.oldest, record);
}
