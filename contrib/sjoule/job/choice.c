/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which runs a job id means. */
#include "sjoule/job/choice.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "sjoule/command.h"
#include "sjoule/runs/database.h"
#include "sjoule/runs/verdict.h"

/* The components of a job may be submitted some seconds apart. */
#define SUBMIT_SECONDS 60
#define MAX_NUMBER (UINT32_MAX - 2)

static bool scan_number(const char **text, uint64_t *number)
{
    return isdigit((unsigned char)**text) && sj_scan_u64(text, number) && *number <= MAX_NUMBER;
}

static bool scan_step(const char **text, char *step, size_t size)
{
    static const char *const names[] = {"batch", "extern", "interactive", NULL};
    uint64_t number;

    for (const char *const *name = names; *name; name++) {
        if (!strncasecmp(*text, *name, strlen(*name))) {
            *text += snprintf(step, size, "%s", *name);
            return true;
        }
    }
    return scan_number(text, &number) && snprintf(step, size, "%u", (unsigned)number) > 0;
}

bool job_id_parse(struct job_id *id, const char *text)
{
    uint64_t number;

    text += strspn(text, " \t");
    if (!scan_number(&text, &number) || !number)
        return false;
    *id = (struct job_id){.number = (uint32_t)number};
    if (*text == '_' || *text == '+') {
        struct sj_maybe *index = *text++ == '_' ? &id->task : &id->offset;
        if (!scan_number(&text, &number))
            return false;
        *index = sj_known((double)number);
    }
    if (*text == '.' && (text++, !scan_step(&text, id->step, sizeof(id->step))))
        return false;
    return !text[strspn(text, " \t\r\n")];
}

static bool is(struct sj_maybe figure, double value)
{
    return figure.known && figure.value == value;
}

static bool could_mean(const struct job_id *id, const struct run *run)
{
    if (id->task.known)
        return is(run->array_job_id, id->number) && is(run->array_task_id, id->task.value);
    if (id->offset.known)
        return is(run->het_job_id, id->number) && is(run->het_job_offset, id->offset.value);
    return run->job_id == id->number || is(run->array_job_id, id->number) ||
           is(run->het_job_id, id->number);
}

int choice_offer(const struct run *run, void *arg)
{
    struct choice *choice = arg;

    if (could_mean(&choice->id, run)) {
        choice->runs = grow_by_one(choice->runs, choice->count, sizeof(struct run *));
        choice->runs[choice->count++] = or_exit(run_copy(run));
    }
    return 0;
}

static int by_id(const void *a, const void *b)
{
    const struct run *left = *(struct run *const *)a, *right = *(struct run *const *)b;
    double keys[] = {left->array_task_id.known ? left->array_task_id.value : UINT32_MAX,
                     right->array_task_id.known ? right->array_task_id.value : UINT32_MAX,
                     left->job_id,
                     right->job_id,
                     (double)left->submit,
                     (double)right->submit};

    for (size_t i = 0; i < 6; i += 2)
        if (keys[i] != keys[i + 1])
            return keys[i] < keys[i + 1] ? -1 : 1;
    return 0;
}

bool choice_is_last(const struct choice *choice, size_t index)
{
    return index + 1 == choice->count ||
           choice->runs[index + 1]->job_id != choice->runs[index]->job_id;
}

/* When the newest job was first submitted. The row that has the id itself knows best. */
static time_t newest_submit(const struct choice *choice)
{
    time_t newest[2] = {0};

    for (size_t i = 0; i < choice->count; i++) {
        const struct run *run = choice->runs[i], *earlier = i ? choice->runs[i - 1] : NULL;
        time_t *submit = &newest[run->job_id == choice->id.number];
        bool follows = earlier && earlier->job_id == run->job_id &&
                       (run->restarts.value > 0 || earlier->reason == RUN_RESIZED ||
                        !strcmp(earlier->state, "REQUEUED"));
        if (!follows && run->submit > *submit)
            *submit = run->submit;
    }
    return newest[1] ? newest[1] : newest[0];
}

static void drop_nulls(struct choice *choice)
{
    size_t kept = 0;

    for (size_t i = 0; i < choice->count; i++)
        if (choice->runs[i])
            choice->runs[kept++] = choice->runs[i];
    choice->count = kept;
}

static void drop(struct choice *choice, size_t index)
{
    free(choice->runs[index]);
    choice->runs[index] = NULL;
}

void choice_settle(struct choice *choice)
{
    if (!choice->count)
        return;
    qsort(choice->runs, choice->count, sizeof(struct run *), by_id);
    time_t submit = newest_submit(choice);
    for (size_t i = 0; i < choice->count; i++)
        if (choice->runs[i]->submit + SUBMIT_SECONDS < submit)
            drop(choice, i);
    drop_nulls(choice);
}

int choice_ask(struct choice *choice, const char *cluster, struct sj_error *err)
{
    struct runs_db *db = runs_db_open(err);

    if (!db)
        return -1;
    int result = runs_of_job(db, cluster, choice->id.number, choice->id.task, RUNS_STEPS,
                             choice_offer, choice, err);
    runs_db_close(db);
    choice_settle(choice);
    return result;
}

void choice_narrow(struct choice *choice)
{
    size_t length = strlen(choice->id.step);

    for (size_t i = 0; i < choice->count; i++) {
        struct run *run = choice->runs[i];
        const struct run_step *step = run->steps, *end = step + run->nsteps;
        while (step < end && (strcspn(step->id, "+") != length ||
                              strncmp(step->id, choice->id.step, length) != 0))
            step++;
        if (step < end)
            run_become_step(run, step, time(NULL));
        else
            drop(choice, i);
    }
    drop_nulls(choice);
}

void choice_clear(struct choice *choice)
{
    while (choice->count)
        drop(choice, --choice->count);
    free(choice->runs);
    choice->runs = NULL;
}
