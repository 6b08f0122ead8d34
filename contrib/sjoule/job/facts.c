/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's summary in words, the same on a terminal and in a page. */
#include <stdarg.h>
#include <string.h>

#include "base/units.h"
#include "sjoule/command.h"
#include "sjoule/job/summary.h"
#include "sjoule/report/calendar.h"
#include "sjoule/runs/verdict.h"

#define MAX_STATES 16
#define LABEL_WIDTH 13

struct words summary_label(const struct summary *summary)
{
    const char *step = summary->choice->id.step;

    return words_of("%s%s%s", run_label(&summary->sum).text, *step ? "." : "", step);
}

double summary_broken_down(const struct summary *summary)
{
    double joules = 0;

    for (size_t i = 0; i < summary->choice->count; i++) {
        const struct run_usage *usage = &summary->choice->runs[i]->usage;
        joules += usage_has_breakdown(usage) ? usage->joules.value : 0;
    }
    return joules;
}

struct words summary_caveat(const struct summary *summary)
{
    const struct run *sum = &summary->sum;
    const char *opening = sum->coverage == RUN_UNMEASURED ? "Not measured"
                          : sum->coverage == RUN_PARTIAL  ? "Only partly measured"
                          : sum->reason == RUN_SHRUNK     ? "Partly estimated"
                                                          : "No full breakdown";

    if (sum->reason == RUN_RUNNING)
        return words_of("%s: it is running, and sstat gave no figures, as for another user's job.",
                        opening);
    if (sum->reason)
        return words_of("%s: %s.", opening, run_reason_text(sum->reason));
    return words_of("%s",
                    sum->coverage == RUN_ESTIMATED
                        ? "Partly estimated: readings had gaps, or idle power was not known yet."
                        : "");
}

static struct libscols_table *facts_create(void)
{
    static const struct column columns[] = {{"", SCOLS_FL_STRICTWIDTH}, {"", 0}};
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));

    scols_table_enable_noheadings(table, 1);
    scols_column_set_whint(scols_table_get_column(table, 0), LABEL_WIDTH);
    return table;
}

/* Add a clause to the fact with this label, which is the last or a new one. */
static void say(struct libscols_table *facts, const char *label, const char *format, ...)
    SJ_PRINTF(3, 4);
static void say(struct libscols_table *facts, const char *label, const char *format, ...)
{
    size_t count = scols_table_get_nlines(facts);
    struct libscols_line *row = count ? scols_table_get_line(facts, count - 1) : NULL;
    va_list args;

    va_start(args, format);
    char *clause = formatted(format, args);
    va_end(args);
    if (row && !strcmp(scols_cell_get_data(scols_line_get_cell(row, 0)), label)) {
        table_cell(row, 1, "%s, %s", scols_cell_get_data(scols_line_get_cell(row, 1)), clause);
    } else {
        table_text(row = scols_table_new_line(facts, NULL), 0, label);
        table_text(row, 1, clause);
    }
    free(clause);
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

/* Tasks that never began share a row. */
static size_t jobs_in(const struct run *run)
{
    size_t count = !*run->array_tasks;

    for (char *at = (char *)run->array_tasks; *at; at += *at != '\0') {
        unsigned long first = strtoul(at, &at, 10);
        count += 1 + (*at == '-' ? sj_excess(strtoul(at + 1, &at, 10), first) : 0);
    }
    return count;
}

static void say_states(struct libscols_table *facts, const struct summary *summary)
{
    const struct choice *choice = summary->choice;
    const struct run *sum = &summary->sum;
    const char *states[MAX_STATES];
    size_t counts[MAX_STATES] = {0}, nstates = 0, jobs = 0;

    for (size_t i = 0, at; i < choice->count; i++) {
        for (at = 0; at < nstates && strcmp(states[at], choice->runs[i]->state) != 0;)
            at++;
        if (!choice_is_last(choice, i) || at == MAX_STATES)
            continue;
        states[at] = choice->runs[i]->state;
        nstates += at == nstates;
        counts[at] += jobs_in(choice->runs[i]);
        jobs += jobs_in(choice->runs[i]);
    }
    for (size_t at = 0; jobs > 1 && at < nstates; at++)
        say(facts, sum->array_job_id.known ? "Tasks" : "Components", "%zu %s", counts[at],
            states[at]);
    if (jobs > 1)
        return;
    say(facts, "State", "%s", sum->state);
    if (sum->start && sum->end)
        say(facts, "State", sum->signal ? "signal %u" : "exit code %u",
            sum->signal ? sum->signal : sum->exit_code);
}

static void say_times(struct libscols_table *facts, const struct summary *summary)
{
    const struct run *sum = &summary->sum;

    if (!sum->start) {
        say(facts, "Submitted", "%s", time_text(sum->submit, "%F %T").text);
        return;
    }
    say(facts, "Ran", "%s to %s", time_text(sum->start, "%F %T").text,
        sum->end ? time_text(sum->end, "%F %T").text : "now");
    say(facts, "Elapsed", "%s%s", duration_words(sum->elapsed_seconds).text,
        summary->choice->count > 1 ? words_of(" in %zu runs", summary->choice->count).text : "");
    if (sum->suspended_seconds)
        say(facts, "Elapsed", "and %s suspended", duration_words(sum->suspended_seconds).text);
    if (sum->restarts.value)
        say(facts, "Elapsed", "%.0f restart%s", sum->restarts.value, plural(sum->restarts.value));
}

static void say_resources(struct libscols_table *facts, const struct summary *summary)
{
    const struct run *sum = &summary->sum;
    double core_seconds = 0;
    bool array = sum->array_job_id.known && !sum->array_task_id.known;

    /* Tasks share nodes, so their sum is no count of machines. */
    if (sum->nodes && !array)
        say(facts, "Resources", "%u node%s%s", sum->nodes, plural(sum->nodes),
            *sum->node_list
                ? words_of(strlen(sum->node_list) > 60 ? " (%.60s...)" : " (%s)", sum->node_list)
                      .text
                : "");
    if (sum->cpus)
        say(facts, "Resources", "%u CPU%s%s", sum->cpus, plural(sum->cpus),
            array ? " over all tasks" : "");
    if (sum->memory_mib.value)
        say(facts, "Resources", "%s", size_words(sum->memory_mib.value * 1048576).text);
    if (sum->gpus.value)
        say(facts, "Resources", "%.0f GPU%s", sum->gpus.value, plural(sum->gpus.value));
    if (sum->npus.value)
        say(facts, "Resources", "%.0f NPU%s", sum->npus.value, plural(sum->npus.value));
    for (size_t i = 0; i < summary->choice->count; i++)
        core_seconds +=
            (double)summary->choice->runs[i]->cpus * summary->choice->runs[i]->elapsed_seconds;
    if (sum->cpu_seconds.known && sum->end && core_seconds > 0)
        say(facts, "CPU time", "%s, %.0f%% of what it held",
            duration_words(sum->cpu_seconds.value).text,
            100 * sum->cpu_seconds.value / core_seconds);
}

struct libscols_table *job_facts(const struct summary *summary)
{
    const struct run *sum = &summary->sum;
    struct libscols_table *facts = facts_create();

    say(facts, *summary->choice->id.step ? "Step" : "Job", "%s (%s)", summary_label(summary).text,
        sum->name);
    say(facts, "User", "%s", *sum->user ? sum->user : words_of("%u", sum->uid).text);
    if (*sum->account)
        say(facts, "User", "account %s", sum->account);
    say(facts, "Cluster", "%s", sum->cluster);
    if (*sum->partition)
        say(facts, "Cluster", "partition %s", sum->partition);
    if (*sum->qos)
        say(facts, "Cluster", "QOS %s", sum->qos);
    say_states(facts, summary);
    say_times(facts, summary);
    say_resources(facts, summary);
    return facts;
}

static void say_share(struct libscols_table *facts, const char *label,
                      const struct summary *summary, int tres)
{
    double joules = summary->sum.usage.tres[tres].value, whole = summary_broken_down(summary);

    if (summary->sum.usage.tres[tres].known && whole > 0 && (joules || tres == SJ_TRES_IDLE))
        say(facts, label, "%.1f%% (%.0f J)", 100 * joules / whole, joules);
}

static void say_coverage(struct libscols_table *facts, const struct summary *summary)
{
    const struct run *sum = &summary->sum;
    struct sj_maybe metered = sum->usage.tres[SJ_TRES_METERED_SECONDS];
    bool has_parts = false;

    say(facts, "Coverage", "%s", run_coverage_name(sum->coverage));
    if (metered.known && sum->coverage == RUN_PARTIAL)
        say(facts, "Coverage", "%.0f of %.0f node-seconds metered", metered.value,
            sum->allocated_node_seconds);
    for (int part = 0; part < SJ_PARTS; part++)
        has_parts |= sum->usage.tres[part].known;
    for (int part = 0; has_parts && part < SJ_PARTS; part++) {
        bool unused =
            (part == SJ_PART_GPU && !sum->gpus.value) || (part == SJ_PART_NPU && !sum->npus.value);
        if (!sum->usage.tres[part].known && !unused)
            say(facts, "Not measured", "%s", part_title(part));
    }
}

static void say_impact(struct libscols_table *facts, const struct summary *summary)
{
    static const char *const labels[SJ_FACTORS] = {"With PUE", "CO2e", "Cost"};

    for (int factor = 0; summary->factors && factor < SJ_FACTORS; factor++) {
        struct sj_maybe figure = summary->impact.of[factor];
        if (!factors_has(summary->factors, factor))
            continue;
        struct words phrase = factor == SJ_FACTOR_PUE ? round_words(figure.value, "kWh")
                              : factor == SJ_FACTOR_CARBON
                                  ? carbon_words(figure.value)
                                  : cost_words(figure.value, factors_currency(summary->factors));
        say(facts, labels[factor], "%s (at %s)", figure.known ? phrase.text : "-",
            factors_source(summary->factors, factor));
    }
}

static void say_numa(struct libscols_table *facts, const struct run_usage *usage)
{
    static const char *const reaches[] = {"local", "same socket", "other socket", "without CPUs"};
    struct sj_maybe score = run_numa_score(usage), placement = run_placement(usage);

    say(facts, "NUMA score", score.known ? "%.2f (1 is all local)" : "not measured", score.value);
    for (size_t i = 0; i < SJ_COUNT(reaches); i++)
        if (usage->tres[SJ_TRES_NUMA_LOCAL + i].value)
            say(facts, "NUMA sampled", "%s %s",
                size_words(usage->tres[SJ_TRES_NUMA_LOCAL + i].value).text, reaches[i]);
    if (placement.known)
        say(facts, "Placement", "%.0f%% of %s lay local (an upper bound, not traffic)",
            100 * placement.value,
            size_words(usage->tres[SJ_TRES_PLACED_LOCAL].value +
                       usage->tres[SJ_TRES_PLACED_REMOTE].value)
                .text);
}

struct libscols_table *energy_facts(const struct summary *summary)
{
    const struct run *sum = &summary->sum;
    struct libscols_table *facts = facts_create();
    double joules = sum->usage.joules.value;

    if (!sum->usage.joules.known) {
        say(facts, "Energy", "not measured");
    } else {
        say(facts, "Energy", "%.0f J (%s)%s", joules,
            round_words(joules / JOULES_PER_KWH, "kWh").text, sum->end ? "" : " so far");
        if (sum->average_watts.known)
            say(facts, "Power", "%.0f W on average", sum->average_watts.value);
        if (sum->usage.peak_node_watts.known)
            say(facts, "Power", "highest reading %.0f W%s", sum->usage.peak_node_watts.value,
                sum->nodes > 1 ? " on one node" : "");
        say_share(facts, "Idle share", summary, SJ_TRES_IDLE);
        say_share(facts, "Estimated", summary, SJ_TRES_ESTIMATED);
        say_coverage(facts, summary);
        say_impact(facts, summary);
    }
    if (sum->start)
        say_numa(facts, &sum->usage);
    return facts;
}
