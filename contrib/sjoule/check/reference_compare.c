/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why one node reads lower than another for the same work. */
#include <math.h>
#include <string.h>

#include "sjoule/check/reference.h"
#include "sjoule/command.h"

/* Energy is that of the packages, which every node has. The rest is listed apart. */
enum figure {
    IDLE_WATTS,
    ONE_SECONDS,
    ONE_WATTS,
    ONE_JOULES,
    ALL_SECONDS,
    ALL_WATTS,
    ALL_JOULES,
    ACTIVE_JOULES,
    DRAM_WATTS,
    NODE_WATTS,
    SHARE_SEEN,
    FIGURES
};

static const struct {
    const char *key, *title, *format;
} figures[FIGURES] = {
    [IDLE_WATTS] = {"idle_watts", "IDLE-W", "%.1f"},
    [ONE_SECONDS] = {"one_seconds_per_unit", "ONE-S/U", "%.3f"},
    [ONE_WATTS] = {"one_watts", "ONE-W", "%.1f"},
    [ONE_JOULES] = {"one_joules_per_unit", "ONE-J/U", "%.1f"},
    [ALL_SECONDS] = {"all_seconds_per_unit", "ALL-S/U", "%.4f"},
    [ALL_WATTS] = {"all_watts", "ALL-W", "%.1f"},
    [ALL_JOULES] = {"all_joules_per_unit", "ALL-J/U", "%.2f"},
    [ACTIVE_JOULES] = {"active_joules_per_unit", "ACTIVE-J/U", "%.2f"},
    [DRAM_WATTS] = {"dram_watts", "DRAM-W", "%.1f"},
    [NODE_WATTS] = {"node_watts", "NODE-W", "%.1f"},
    [SHARE_SEEN] = {"share_seen", "SEEN", "%.2f"},
};

struct summary {
    struct sj_maybe of[FIGURES];
};

static struct sj_maybe times(struct sj_maybe figure, double factor)
{
    return (struct sj_maybe){figure.known, figure.value * factor};
}

static struct summary summarize(const struct reference *run)
{
    const struct trace *meter = reference_meter(run);
    struct sj_maybe idle = reference_watts(run, SJ_KIND_CPU, PHASE_IDLE),
                    one = reference_watts(run, SJ_KIND_CPU, PHASE_ONE),
                    all = reference_watts(run, SJ_KIND_CPU, PHASE_ALL);
    double one_seconds = run->seconds[PHASE_ONE] / run->work,
           all_seconds = run->seconds[PHASE_ALL] / run->work / run->threads;

    return (struct summary){{
        [IDLE_WATTS] = idle,
        [ONE_SECONDS] = sj_known(one_seconds),
        [ONE_WATTS] = one,
        [ONE_JOULES] = times(one, one_seconds),
        [ALL_SECONDS] = sj_known(all_seconds),
        [ALL_WATTS] = all,
        [ALL_JOULES] = times(all, all_seconds),
        [ACTIVE_JOULES] = {all.known, (all.value - idle.value) * all_seconds},
        [DRAM_WATTS] = reference_watts(run, SJ_KIND_DRAM, PHASE_ALL),
        [NODE_WATTS] = {meter, meter ? meter->watts[PHASE_ALL] : 0},
        [SHARE_SEEN] = reference_share_seen(run),
    }};
}

static const char *source_of(const struct reference *run)
{
    for (size_t i = 0; i < run->count; i++)
        if (run->traces[i].kind == SJ_KIND_CPU && run->traces[i].counted)
            return run->traces[i].source;
    return "";
}

json_t *reference_summaries(const struct reference *runs, size_t count)
{
    json_t *rows = json_array();

    for (const struct reference *run = runs; run < runs + count; run++) {
        struct summary summary = summarize(run);
        json_t *row = json_pack("{so so so si}", "host", json_text(run->host), "processor",
                                json_text_or_null(run->processor), "source",
                                json_text_or_null(source_of(run)), "threads", run->threads);
        for (size_t i = 0; i < FIGURES; i++)
            json_object_set_new(row, figures[i].key, json_figure(summary.of[i]));
        json_array_append_new(rows, row);
    }
    return rows;
}

void reference_print_summaries(const struct reference *runs, size_t count)
{
    enum {
        LEADING = 4
    };
    struct column columns[LEADING + FIGURES] = {
        {"HOST", 0}, {"PROCESSOR", 0}, {"SOURCE", 0}, {"CPUS", SCOLS_FL_RIGHT}};

    for (size_t i = 0; i < FIGURES; i++)
        columns[LEADING + i] = (struct column){figures[i].title, SCOLS_FL_RIGHT};
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));
    for (const struct reference *run = runs; run < runs + count; run++) {
        struct libscols_line *row = scols_table_new_line(table, NULL);
        struct summary summary = summarize(run);
        table_text(row, 0, run->host);
        table_text(row, 1, run->processor);
        table_text(row, 2, source_of(run));
        table_cell(row, 3, "%d", run->threads);
        for (size_t i = 0; i < FIGURES; i++)
            table_figure(row, LEADING + i, figures[i].format, summary.of[i]);
    }
    table_print(table);
    puts("U is a unit of work. W and J are the packages'; ACTIVE leaves idle power out.\n"
         "SEEN is the share of the node meter's rise that the parts show.\n");
}

static void compare_energy(const struct reference *base, const struct reference *run,
                           struct findings *out)
{
    struct summary theirs = summarize(base), ours = summarize(run);
    const struct sj_maybe *a = ours.of, *b = theirs.of;

    if (!a[ALL_JOULES].known || b[ALL_JOULES].value <= 0) {
        finding(out, LEVEL_UNCHECKED, "energy",
                "%s cannot be compared with %s: one has no working package counter", run->host,
                base->host);
        return;
    }
    finding(out, LEVEL_NOTE, "energy",
            "%s reads %.2f times the joules of %s for the same work on all CPUs: %.2f times the "
            "time at %.2f times the watts. "
            "Of the difference of %+.1f W, %+.1f W is idle power and %+.1f W comes with the load",
            run->host, a[ALL_JOULES].value / b[ALL_JOULES].value, base->host,
            a[ALL_SECONDS].value / b[ALL_SECONDS].value, a[ALL_WATTS].value / b[ALL_WATTS].value,
            a[ALL_WATTS].value - b[ALL_WATTS].value, a[IDLE_WATTS].value - b[IDLE_WATTS].value,
            a[ALL_WATTS].value - a[IDLE_WATTS].value - b[ALL_WATTS].value + b[IDLE_WATTS].value);
    if (!a[SHARE_SEEN].known || !b[SHARE_SEEN].known) {
        finding(out, LEVEL_NOTE, "meter",
                "without a node meter on both %s and %s, counters that read low cannot be told "
                "from a node that draws less",
                run->host, base->host);
        finding_fix(out, "read the BMC or a PDU during the idle and the last phase of each run");
    } else {
        bool alike = fabs(a[SHARE_SEEN].value - b[SHARE_SEEN].value) <= 0.1;
        finding(out, alike ? LEVEL_OK : LEVEL_WARNING, "meter",
                "the counters see %.0f%% of the node meter's rise on %s and %.0f%% on %s, so %s",
                100 * a[SHARE_SEEN].value, run->host, 100 * b[SHARE_SEEN].value, base->host,
                alike ? "what differs is the power drawn"
                      : "part of the difference is in the counters");
        if (!alike)
            finding_fix(out,
                        "where a meter covers one node alone, set NodeMeter=yes in sjoule.conf");
    }
}

static void compare_domains(const struct reference *base, const struct reference *run,
                            struct findings *out)
{
    static const enum sj_kind kinds[] = {SJ_KIND_DRAM, SJ_KIND_GPU, SJ_KIND_NPU, SJ_KIND_NODE};

    for (size_t i = 0; i < SJ_COUNT(kinds); i++) {
        struct sj_maybe ours = reference_watts(run, kinds[i], PHASE_ALL),
                        theirs = reference_watts(base, kinds[i], PHASE_ALL);
        if (ours.known != theirs.known)
            finding(out, LEVEL_NOTE, "domains",
                    "jobs' totals include %s (%.1f W under load) on %s, and not on %s",
                    sj_kind_name(kinds[i]), ours.value + theirs.value,
                    (ours.known ? run : base)->host, (ours.known ? base : run)->host);
    }
}

void reference_compare(const struct reference *runs, size_t count, struct findings *findings)
{
    for (const struct reference *run = runs; run < runs + count; run++) {
        if (reference_disturbance(run) > 0 || run->threads < run->cpus) {
            finding(findings, LEVEL_WARNING, "load",
                    "the run on %s did not have the node to itself", run->host);
            finding_fix(findings, "drain the node, and run it again");
        }
        if (run == runs)
            continue;
        if (strcmp(run->build, runs->build) != 0)
            finding(findings, LEVEL_NOTE, "build",
                    "%s and %s ran different builds of sjoule, which can change the time that work "
                    "takes",
                    run->host, runs->host);
        compare_energy(runs, run, findings);
        compare_domains(runs, run, findings);
    }
}
