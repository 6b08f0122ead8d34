/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of a job's summary: its parts, its runs and its steps. */
#include <string.h>

#include "base/units.h"
#include "sjoule/command.h"
#include "sjoule/job/summary.h"
#include "sjoule/report/calendar.h"
#include "sjoule/runs/verdict.h"

struct item {
    size_t order;
    const struct run *run;
    const struct run_step *step; /* NULL for the run itself */
};

const char *part_title(enum sj_part part)
{
    static const char *const titles[SJ_PARTS] = {"CPU", "DRAM", "GPU", "NPU", "rest of node"};

    return titles[part];
}

static void add_part(struct libscols_table *table, const char *title, double joules, double whole)
{
    struct libscols_line *row = scols_table_new_line(table, NULL);

    table_text(row, 0, title);
    table_cell(row, 1, "%.0f", joules);
    table_figure(row, 2, "%.1f%%",
                 whole > 0 ? sj_known(100 * joules / whole) : (struct sj_maybe){0});
}

struct libscols_table *parts_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"PART", 0}, {"JOULES", SCOLS_FL_RIGHT}, {"SHARE", SCOLS_FL_RIGHT}};
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));
    const struct run_usage *usage = &summary->sum.usage;
    double rest = usage->joules.value;

    for (int part = 0; part < SJ_PARTS; part++) {
        if (usage->tres[part].known)
            add_part(table, part_title(part), usage->tres[part].value, usage->joules.value);
        rest -= usage->tres[part].value;
    }
    if (rest > 0 && scols_table_get_nlines(table))
        add_part(table, "not broken down", rest, usage->joules.value);
    return table;
}

static const struct run_usage *usage_of(const struct item *item)
{
    return item->step ? &item->step->usage : &item->run->usage;
}

static int by_order(const void *a, const void *b)
{
    size_t left = ((const struct item *)a)->order, right = ((const struct item *)b)->order;

    return (left > right) - (left < right);
}

static int by_energy(const void *a, const void *b)
{
    double left = usage_of(a)->joules.value, right = usage_of(b)->joules.value;

    return left == right ? by_order(a, b) : left < right ? 1 : -1;
}

static void add_item(struct libscols_table *table, const struct item *item)
{
    struct libscols_line *row = scols_table_new_line(table, NULL);
    const struct run_usage *usage = usage_of(item);
    struct run run = *item->run;
    struct sj_maybe idle = usage->tres[SJ_TRES_IDLE];

    if (item->step)
        run_become_step(&run, item->step, time(NULL));
    idle = idle.known && usage->joules.value > 0 ? sj_known(100 * idle.value / usage->joules.value)
                                                 : (struct sj_maybe){0};
    table_cell(row, 0, "%s%s%s", run_label(&run).text, item->step ? "." : "",
               item->step ? item->step->id : "");
    table_text(row, 1, run.name);
    table_text(row, 2, run.state);
    table_text(row, 3, run.start ? time_text(run.start, "%F %T").text : "");
    table_cell(row, 4, "%u", run.nodes);
    table_text(row, 5, duration_words(run.elapsed_seconds).text);
    table_figure(row, 6, "%.0f", usage->joules);
    table_figure(row, 7, "%.0f", run.average_watts);
    table_figure(row, 8, "%.0f%%", idle);
    table_figure(row, 9, "%.2f", run_numa_score(usage));
    table_text(row, 10,
               run.reason && !usage->joules.known ? run_reason_name(run.reason)
                                                  : run_coverage_name(run.coverage));
}

/* Releases the items. */
static struct libscols_table *items_table(const struct summary *summary, const char *title,
                                          struct item *items, size_t count, size_t *left_out)
{
    const struct column columns[] = {
        {title, 0},
        {"NAME", 0},
        {"STATE", 0},
        {"START", summary->sum.restarts.value ? 0 : SCOLS_FL_HIDDEN},
        {"NODES", SCOLS_FL_RIGHT},
        {"ELAPSED", SCOLS_FL_RIGHT},
        {"JOULES", SCOLS_FL_RIGHT},
        {"WATTS", SCOLS_FL_RIGHT},
        {"IDLE", SCOLS_FL_RIGHT},
        {"NUMA",
         SCOLS_FL_RIGHT | (run_numa_score(&summary->sum.usage).known ? 0 : SCOLS_FL_HIDDEN)},
        {"COVERAGE", 0},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));

    *left_out = summary->all ? 0 : sj_excess(count, SUMMARY_ROWS);
    if (*left_out) {
        qsort(items, count, sizeof(*items), by_energy);
        qsort(items, count = SUMMARY_ROWS, sizeof(*items), by_order);
    }
    for (size_t i = 0; i < count; i++)
        add_item(table, &items[i]);
    free(items);
    return table;
}

struct libscols_table *runs_table(const struct summary *summary, size_t *left_out)
{
    size_t count = summary->choice->count > 1 ? summary->choice->count : 0;
    struct item *items = allocate(count, sizeof(*items));

    for (size_t i = 0; i < count; i++)
        items[i] = (struct item){i, summary->choice->runs[i], NULL};
    return items_table(summary, "RUN", items, count, left_out);
}

/* An array's tasks have a row each already. */
struct libscols_table *steps_table(const struct summary *summary, size_t *left_out)
{
    bool wanted =
        summary->all || !summary->sum.array_job_id.known || summary->sum.array_task_id.known;
    struct item *items = NULL;
    size_t count = 0;

    for (size_t i = 0; wanted && i < summary->choice->count; i++) {
        const struct run *run = summary->choice->runs[i];
        for (size_t at = 0; at < run->nsteps; at++) {
            /* It holds the whole job, so beside the others it would count twice. */
            if (!strcmp(run->steps[at].id, "extern"))
                continue;
            items = grow_by_one(items, count, sizeof(*items));
            items[count] = (struct item){count, run, &run->steps[at]};
            count++;
        }
    }
    return items_table(summary, "STEP", items, count, left_out);
}
