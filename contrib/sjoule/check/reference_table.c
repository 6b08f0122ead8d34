/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every sensor of a reference run, side by side. */
#include <string.h>

#include "sjoule/check/reference.h"
#include "sjoule/command.h"

static bool in_one_row(const struct trace *a, const struct trace *b)
{
    return a == b || (a->cpu >= 0 && b->cpu >= 0 && a->socket == b->socket &&
                      a->counted == b->counted && strcmp(a->source, b->source) == 0);
}

/* A socket's per-core counters are added up, in the row of the first. */
static void add_row(struct libscols_table *table, const struct reference *run,
                    const struct trace *first)
{
    struct trace sum = {0};
    bool good = true;
    int members = 0;

    for (const struct trace *trace = run->traces; trace < run->traces + run->count; trace++) {
        if (!in_one_row(first, trace))
            continue;
        if (trace < first)
            return;
        members++;
        good &= !*trace->fault;
        for (enum phase phase = 0; phase < PHASES; phase++) {
            sum.joules[phase] += trace->joules[phase];
            sum.watts[phase] += trace->watts[phase];
        }
    }
    struct libscols_line *row = scols_table_new_line(table, NULL);
    table_text(row, 0, sj_kind_name(first->kind));
    table_cell(row, 1, first->socket < 0 ? "-" : "%d", first->socket);
    table_text(row, 2, first->source);
    table_text(row, 3, !first->counted ? "no" : first->cpu < 0 ? "yes" : "weighs");
    for (enum phase phase = 0; phase < PHASES; phase++) {
        table_figure(row, 4 + phase, "%.1f", (struct sj_maybe){good, sum.joules[phase]});
        table_figure(row, 4 + PHASES + phase, "%.1f", (struct sj_maybe){good, sum.watts[phase]});
    }
    table_cell(row, 4 + 2 * PHASES, members > 1 ? "%s and %d more" : "%s", first->path,
               members - 1);
}

void reference_print(const struct reference *run)
{
    static const struct column columns[] = {
        {"KIND", 0},
        {"SOCKET", SCOLS_FL_RIGHT},
        {"SOURCE", 0},
        {"COUNTS", 0},
        {"IDLE-J", SCOLS_FL_RIGHT},
        {"ONE-J", SCOLS_FL_RIGHT},
        {"ALL-J", SCOLS_FL_RIGHT},
        {"IDLE-W", SCOLS_FL_RIGHT},
        {"ONE-W", SCOLS_FL_RIGHT},
        {"ALL-W", SCOLS_FL_RIGHT},
        {"PATH", 0},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));

    printf(
        "Idle for %.1f s; %d units of work on one CPU in %.1f s, and on each of %d in %.1f s.\n\n",
        run->seconds[PHASE_IDLE], run->work, run->seconds[PHASE_ONE], run->threads,
        run->seconds[PHASE_ALL]);
    for (size_t i = 0; i < run->count; i++)
        add_row(table, run, &run->traces[i]);
    table_print(table);
    putchar('\n');
    reference_print_summaries(run, 1);
}
