/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's summary for a terminal, and as JSON. */
#include "sjoule/job/summary.h"
#include "sjoule/runs/line.h"

static void print_after_gap(struct libscols_table *table, size_t left_out)
{
    if (scols_table_get_nlines(table))
        putchar('\n');
    table_print(table);
    if (left_out)
        printf("%zu more, with less energy; --all shows them.\n", left_out);
}

void summary_print(const struct summary *summary)
{
    struct libscols_table *table = job_facts(summary);
    struct words caveat = summary_caveat(summary);
    size_t left_out;

    table_print(table);
    print_after_gap(energy_facts(summary), 0);
    if (*caveat.text)
        printf("\n%s\n", caveat.text);
    print_after_gap(parts_table(summary), 0);
    table = runs_table(summary, &left_out);
    print_after_gap(table, left_out);
    table = steps_table(summary, &left_out);
    print_after_gap(table, left_out);
}

static json_t *step_json(const struct run_step *step)
{
    json_t *object = json_pack(
        "{ss so ss so sI sI sI so so sI sI}", "step", step->id, "name", json_text(step->name),
        "state", step->state, "node_list", json_text_or_null(step->node_list), "nodes",
        (json_int_t)step->nodes, "cpus", (json_int_t)step->cpus, "tasks", (json_int_t)step->tasks,
        "start", step->start ? json_integer(step->start) : json_null(), "end",
        step->end ? json_integer(step->end) : json_null(), "exit_code", (json_int_t)step->exit_code,
        "signal", (json_int_t)step->signal);

    run_usage_to_json(object, &step->usage);
    return object;
}

static json_t *runs_json(const struct choice *choice)
{
    json_t *runs = json_array();

    for (size_t i = 0; i < choice->count; i++) {
        json_t *run = run_to_json(choice->runs[i]), *steps = json_array();
        for (size_t at = 0; at < choice->runs[i]->nsteps; at++)
            json_array_append_new(steps, step_json(&choice->runs[i]->steps[at]));
        json_object_set_new(run, "steps", steps);
        json_array_append_new(runs, run);
    }
    return runs;
}

static void add_details(json_t *object, const struct summary *summary)
{
    static const char *const names[SJ_FACTORS] = {"facility_kwh", "co2e_kg", "cost"};
    struct sj_maybe kwh = summary->sum.usage.joules;

    kwh.value /= JOULES_PER_KWH;
    json_object_set_new(object, "kwh", json_figure(kwh));
    for (int factor = 0; factor < SJ_FACTORS; factor++)
        json_object_set_new(object, names[factor], json_figure(summary->impact.of[factor]));
    json_object_set_new(
        object, "currency",
        json_text_or_null(summary->factors ? factors_currency(summary->factors) : ""));
    json_object_set_new(object, "runs", runs_json(summary->choice));
}

int summary_print_json(const struct summary *summary)
{
    json_t *object = run_to_json(&summary->sum);

    if (*summary->choice->id.step)
        json_object_set_new(object, "step", json_string(summary->choice->id.step));
    if (summary->all)
        add_details(object, summary);
    return print_json(object);
}
