/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Live figures come from sstat itself. libslurm can fetch them, but only as a private struct, and
 * only by loading the jobacct_gather plugin, whose symbols it does not export. */
#include "sjoule/job/live.h"

#include <slurm/slurm.h>
#include <string.h>
#include <sys/wait.h>

#include "base/text.h"
#include "sjoule/command.h"
#include "sjoule/runs/site.h"
#include "sjoule/runs/verdict.h"

#define JOBS_PER_CALL 500
#define NOT_FOUND 127

enum column_at {
    STEP,
    JOULES,
    IN_TOTAL,
    OUT_MAX,
    COLUMNS
};

static struct sj_maybe figure_of(const char *text)
{
    uint64_t value;

    return sj_scan_u64(&text, &value) ? slurm_figure(value) : (struct sj_maybe){0};
}

/* From a text such as "cpu=00:00:01,energy=1200,ic/joules_cpu=900". */
static struct sj_maybe named_figure(const char *text, const char *type, const char *name)
{
    char key[64];
    size_t length = (size_t)snprintf(key, sizeof(key), "%s%s=", type, name);

    for (; text; text = strchr(text, ',')) {
        text += *text == ',';
        if (!strncasecmp(text, key, length))
            return figure_of(text + length);
    }
    return (struct sj_maybe){0};
}

static struct run_step *step_named(struct run *const *runs, size_t count, const char *name)
{
    uint64_t job_id;

    if (!sj_scan_u64(&name, &job_id) || *name++ != '.')
        return NULL;
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; runs[i]->job_id == job_id && at < runs[i]->nsteps; at++)
            if (!strcmp(runs[i]->steps[at].id, name))
                return &runs[i]->steps[at];
    return NULL;
}

static void take_line(struct run *const *runs, size_t count, char *line)
{
    char *columns[COLUMNS];

    for (int i = 0; i < COLUMNS; i++)
        if (!(columns[i] = strsep(&line, "|")))
            return;
    struct run_step *step = step_named(runs, count, columns[STEP]);
    if (!step || step->has_usage)
        return;
    step->has_usage = true;
    step->usage.joules = figure_of(columns[JOULES]);
    step->usage.peak_node_watts = named_figure(columns[OUT_MAX], "", "energy");
    for (int tres = 0; tres < SJ_TRES_COUNT; tres++)
        step->usage.tres[tres] = named_figure(columns[IN_TOTAL], "ic/", sj_tres_name(tres));
    usage_drop_unmeasured(&step->usage);
}

static bool has_extern(const struct run *run)
{
    for (size_t i = 0; i < run->nsteps; i++)
        if (run->steps[i].number == SLURM_EXTERN_CONT)
            return true;
    return false;
}

/* Only numbers go into it. */
static char *command_for(struct run *const *runs, size_t count, bool every_step)
{
    char *command = NULL;
    size_t size;
    FILE *out = or_exit(open_memstream(&command, &size));

    fputs("sstat -anP --noconvert -o JobID,ConsumedEnergyRaw,TRESUsageInTot,TRESUsageOutMax -j",
          out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%c%u%s", i ? ',' : ' ', runs[i]->job_id,
                every_step || !has_extern(runs[i]) ? "" : ".extern");
    fputs(" 2>/dev/null", out);
    fclose(out);
    return or_exit(command);
}

static void judge(struct run *run)
{
    struct evidence evidence = {0};

    for (size_t i = 0; i < run->nsteps; i++)
        evidence_add(&evidence, &run->steps[i]);
    run_judge_so_far(run, &evidence, time(NULL));
    run->cpu_seconds = (struct sj_maybe){0};
}

static int fill(struct run *const *runs, size_t count, bool every_step, struct sj_error *err)
{
    char *command = command_for(runs, count, every_step), *line = NULL;
    FILE *in = popen(command, "re"); /* NOLINT(cert-env33-c) */
    size_t size = 0;

    free(command);
    if (!in)
        return sj_errprintf(err, "cannot run sstat for live figures: %m");
    while (getline(&line, &size, in) > 0)
        take_line(runs, count, line);
    free(line);
    int status = pclose(in);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND)
        return sj_errprintf(err, "live figures need sstat, which is not in PATH");
    for (size_t i = 0; i < count; i++)
        judge(runs[i]);
    return 0;
}

int live_fill(struct choice *choice, struct sj_error *err)
{
    bool every_step =
        *choice->id.step || !choice->runs[0]->array_job_id.known || choice->count == 1;
    struct run *runs[JOBS_PER_CALL];
    size_t count = 0;

    for (size_t i = 0; i < choice->count; i++) {
        if (choice->runs[i]->reason == RUN_RUNNING)
            runs[count++] = choice->runs[i];
        if (count == JOBS_PER_CALL || (count && i + 1 == choice->count)) {
            if (fill(runs, count, every_step, err) < 0)
                return -1;
            count = 0;
        }
    }
    return 0;
}
