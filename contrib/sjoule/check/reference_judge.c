/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds the sensors of a reference run against each other. Only the figures are looked at. */
#include <math.h>
#include <string.h>

#include "sjoule/check/reference.h"

/* Two views of one counter differ only by when they are read. A gauge lags, and measures elsewhere.
 */
#define COUNTER_TOLERANCE 0.05
#define GAUGE_TOLERANCE 0.25
#define MIRROR_TOLERANCE 0.005
/* Turbo may pass the rating by a fifth, and plain arithmetic stays well below it. */
#define MOST_OF_RATING 1.5
#define LEAST_OF_RATING 0.25
/* Power supplies, regulators and fans take the rest. */
#define LEAST_SHARE_SEEN 0.6

#define LEAVE_OUT                                                                                  \
    "find which is right with a wall meter, and leave the other out of Sources in sjoule.conf"
#define REPORT "leave %s out of Sources in sjoule.conf, and report it with sjoule sensors --capture"

static const struct trace *end_of(const struct reference *run)
{
    return run->traces + run->count;
}

static double total_joules(const struct trace *trace)
{
    return trace->joules[PHASE_IDLE] + trace->joules[PHASE_ONE] + trace->joules[PHASE_ALL];
}

static bool works(const struct trace *trace)
{
    return !*trace->fault && total_joules(trace) > 0;
}

static double rise(const struct trace *trace, enum phase phase)
{
    return trace->watts[phase] - trace->watts[PHASE_IDLE];
}

static bool near(double a, double b, double tolerance)
{
    return fabs(a - b) <= tolerance * fmax(a, b);
}

struct sj_maybe reference_watts(const struct reference *run, enum sj_kind kind, enum phase phase)
{
    struct sj_maybe sum = {0};

    for (const struct trace *trace = run->traces; trace < end_of(run); trace++) {
        if (trace->kind != kind || !trace->counted)
            continue;
        if (!works(trace))
            return (struct sj_maybe){0};
        sum = sj_known(sum.value + trace->watts[phase]);
    }
    return sum;
}

const struct trace *reference_meter(const struct reference *run)
{
    const struct trace *meter = NULL;

    for (const struct trace *trace = run->traces; trace < end_of(run); trace++)
        if (trace->kind == SJ_KIND_NODE && works(trace) && (!meter || trace->counted))
            meter = trace;
    return meter;
}

static double parts_watts(const struct reference *run, enum phase phase)
{
    double sum = 0;

    for (const struct trace *trace = run->traces; trace < end_of(run); trace++)
        if (trace->counted && works(trace) && trace->kind != SJ_KIND_NODE &&
            trace->kind != SJ_KIND_CORE)
            sum += trace->watts[phase];
    return sum;
}

struct sj_maybe reference_share_seen(const struct reference *run)
{
    const struct trace *meter = reference_meter(run);

    if (!meter || rise(meter, PHASE_ALL) < COUNTER_TOLERANCE * meter->watts[PHASE_IDLE] ||
        !reference_watts(run, SJ_KIND_CPU, PHASE_ALL).known)
        return (struct sj_maybe){0};
    return sj_known((parts_watts(run, PHASE_ALL) - parts_watts(run, PHASE_IDLE)) /
                    rise(meter, PHASE_ALL));
}

double reference_disturbance(const struct reference *run)
{
    double most = fmax(run->other_cpus[PHASE_IDLE],
                       fmax(run->other_cpus[PHASE_ONE], run->other_cpus[PHASE_ALL]));

    return most > 0.25 + 0.01 * run->cpus ? most : 0;
}

static bool is_clean(const struct reference *run)
{
    return run->threads == run->cpus && reference_disturbance(run) == 0;
}

static void judge_conditions(const struct reference *run, struct findings *out)
{
    if (reference_disturbance(run) > 0) {
        finding(out, LEVEL_WARNING, "load",
                "other processes kept up to %.1f CPUs busy, and their energy is in these figures",
                reference_disturbance(run));
        finding_fix(out, "drain the node, and run this again");
    }
    if (run->threads < run->cpus) {
        finding(out, LEVEL_WARNING, "load", "only %d of %d CPUs could be loaded", run->threads,
                run->cpus);
        finding_fix(out, "run this outside any job or cpuset");
    }
}

/* Of cores' counters, only the first at fault is named. */
static void judge_life(const struct reference *run, struct findings *out)
{
    bool core_named = false;

    for (const struct trace *trace = run->traces; trace < end_of(run); trace++) {
        bool may_rest =
            (trace->cpu >= 0 && run->threads < run->cpus) || (*trace->name && trace->gauge);
        bool stopped = !*trace->fault && trace->joules[PHASE_ALL] <= 0 && !may_rest;
        if ((!stopped && !*trace->fault) || strstr(trace->note, "mirrors") ||
            (trace->cpu >= 0 && core_named))
            continue;
        core_named |= trace->cpu >= 0;
        bool matters = trace->counted && strcmp(trace->fault, sj_fault_text(SJ_FAULT_ASLEEP)) != 0;
        finding(out, matters ? LEVEL_ERROR : LEVEL_NOTE, "dead", "%s %s%s", trace->path,
                stopped ? "counted nothing under load" : trace->fault,
                trace->counted ? "" : "; it does not count");
        if (matters)
            finding_fix(out, REPORT, trace->source);
    }
}

/* What the search for sensors has dealt with already. */
static void tell_precautions(const struct reference *run, struct findings *out)
{
    for (const struct trace *trace = run->traces; trace < end_of(run); trace++) {
        if (trace->counted && works(trace) && *trace->note)
            finding(out, LEVEL_NOTE, "unit", "%s: %s", trace->path, trace->note);
        else if (trace->cpu < 0 && strstr(trace->note, "mirrors"))
            finding(out, LEVEL_NOTE, "mirror", "%s %s, and so does not count", trace->path,
                    trace->note);
    }
}

/* The factor by which a known mistake in units would be off, if the ratio is near one; else 0. */
static double unit_factor(double ratio)
{
    static const double factors[] = {2, 4, 8, 16, 1e3, 16384, 65536, 1e6};

    for (size_t i = 0; i < SJ_COUNT(factors); i++)
        if (near(fmax(ratio, 1 / ratio), factors[i], 2 * COUNTER_TOLERANCE))
            return factors[i];
    return 0;
}

static bool same_place(const struct trace *a, const struct trace *b)
{
    return a->kind == b->kind && a->socket == b->socket && a->die == b->die && a->cpu == b->cpu &&
           strcmp(a->name, b->name) == 0;
}

static void judge_pair(const struct trace *counted, const char *other, double watts,
                       double tolerance, struct findings *out)
{
    double own = counted->watts[PHASE_ALL], factor = unit_factor(own / watts);

    if (near(own, watts, tolerance)) {
        finding(out, LEVEL_OK, "agreement", "%s reads %.1f W and %s %.1f W", counted->path, own,
                other, watts);
        return;
    }
    if (factor > 0)
        finding(out, LEVEL_ERROR, "unit",
                "%s reads %.1f W and %s %.1f W: a factor of %.0f, as a wrong unit gives",
                counted->path, own, other, watts, factor);
    else
        finding(out, LEVEL_WARNING, "agreement", "%s reads %.1f W, but %s %.1f W", counted->path,
                own, other, watts);
    finding_fix(out, LEAVE_OUT);
}

/* A counter of all sockets, against the first working one of each socket. */
static double sockets_watts(const struct reference *run, enum sj_kind kind)
{
    double sum = 0;

    for (const struct trace *trace = run->traces; trace < end_of(run); trace++) {
        const struct trace *first = run->traces;
        while (first < trace && !(works(first) && same_place(first, trace)))
            first++;
        if (trace->kind == kind && trace->socket >= 0 && trace->die == 0 && works(trace) &&
            first == trace)
            sum += trace->watts[PHASE_ALL];
    }
    return sum;
}

static void judge_agreement(const struct reference *run, const struct trace *counted,
                            struct findings *out)
{
    bool compared = counted->socket < 0 && sockets_watts(run, counted->kind) > 0;

    if (compared)
        judge_pair(counted, "the sockets together", sockets_watts(run, counted->kind),
                   GAUGE_TOLERANCE, out);
    for (const struct trace *other = run->traces; other < end_of(run); other++) {
        if (other->counted || !works(other) || other->watts[PHASE_ALL] <= 0 ||
            !same_place(other, counted))
            continue;
        judge_pair(counted, other->path, other->watts[PHASE_ALL],
                   other->gauge || counted->gauge ? GAUGE_TOLERANCE : COUNTER_TOLERANCE, out);
        compared = true;
    }
    if (!compared)
        finding(out, LEVEL_NOTE, "agreement", "no second source reads what %s does", counted->path);
}

/* Equal counts since boot, give or take what accrues between two reads. */
static bool same_count(const struct trace *a, const struct trace *b)
{
    return a->cpu < 0 && a->first_joules.known && b->first_joules.known &&
           fabs(a->first_joules.value - b->first_joules.value) <= 0.02 * a->watts[PHASE_IDLE] &&
           fabs(a->last_joules.value - b->last_joules.value) <= 0.02 * a->watts[PHASE_ALL];
}

/* The other follows work that ran only where `busy` measures. */
static bool follows(const struct reference *run, const struct trace *busy,
                    const struct trace *other)
{
    bool hosts = busy->cpu >= 0 ? busy->cpu == run->busy_core
                                : busy->kind == SJ_KIND_CPU && busy->socket == run->busy_socket &&
                                      other->socket != busy->socket;
    bool alike = true;

    for (enum phase phase = 0; phase < PHASES; phase++)
        alike &= near(busy->watts[phase], other->watts[phase], MIRROR_TOLERANCE);
    return hosts && alike && is_clean(run) &&
           rise(busy, PHASE_ONE) > 4 * MIRROR_TOLERANCE * busy->watts[PHASE_ONE];
}

static void judge_mirrors(const struct reference *run, const struct trace *trace,
                          struct findings *out)
{
    for (const struct trace *other = run->traces; other < trace; other++) {
        if (!other->counted || !works(other) || other->kind != trace->kind ||
            !(same_count(trace, other) || follows(run, trace, other) || follows(run, other, trace)))
            continue;
        finding(out, LEVEL_ERROR, "mirror", "%s and %s both count, and are one counter",
                other->path, trace->path);
        finding_fix(out, REPORT, trace->source);
        return;
    }
}

/* From whichever source gives it. */
static struct sj_maybe rating_of(const struct reference *run, const struct trace *package)
{
    for (const struct trace *trace = run->traces; trace < end_of(run); trace++)
        if (same_place(trace, package) && trace->rated_watts.known)
            return trace->rated_watts;
    return (struct sj_maybe){0};
}

static void judge_package(const struct reference *run, const struct trace *package,
                          struct findings *out)
{
    struct sj_maybe rated = rating_of(run, package);
    double watts = package->watts[PHASE_ALL], cores = 0;

    if (!rated.known) {
        finding(out, LEVEL_NOTE, "tdp", "%s reads %.1f W under load, and no source gives its TDP",
                package->path, watts);
        finding_fix(out, "give it with --tdp");
    } else if (watts > MOST_OF_RATING * rated.value ||
               (watts < LEAST_OF_RATING * rated.value && run->threads == run->cpus)) {
        finding(out, watts > rated.value ? LEVEL_ERROR : LEVEL_WARNING, "tdp",
                "%s reads %.1f W under load, which is not plausible for a TDP of %.0f W",
                package->path, watts, rated.value);
        finding_fix(out, "look for a power or frequency cap; if there is none, " REPORT,
                    package->source);
    } else {
        finding(out, LEVEL_OK, "tdp", "%s reads %.0f%% of its TDP of %.0f W under load",
                package->path, 100 * watts / rated.value, rated.value);
    }
    if (is_clean(run) && rise(package, PHASE_ALL) < COUNTER_TOLERANCE * watts) {
        finding(out, LEVEL_WARNING, "flat", "%s reads %.1f W idle and %.1f W under load",
                package->path, package->watts[PHASE_IDLE], watts);
        finding_fix(out,
                    "look for idle=poll or a stuck sensor; a slow gauge needs a larger --work");
    }
    for (const struct trace *core = run->traces; core < end_of(run); core++)
        if (core->cpu >= 0 && core->counted && works(core) && core->socket == package->socket)
            cores += core->watts[PHASE_ALL];
    if (cores > watts * (1 + GAUGE_TOLERANCE)) {
        finding(out, LEVEL_WARNING, "cores",
                "the cores inside %s read %.1f W, more than its %.1f W", package->path, cores,
                watts);
        finding_fix(
            out, "set CoreWeights=no in sjoule.conf, and report it with sjoule sensors --capture");
    }
}

static void judge_meter(const struct reference *run, struct findings *out)
{
    const struct trace *meter = reference_meter(run);
    struct sj_maybe seen = reference_share_seen(run);
    double parts = parts_watts(run, PHASE_ALL);

    if (!meter) {
        finding(out, LEVEL_NOTE, "meter",
                "there is no node meter, so an error that all sources share would not show");
    } else if (parts > meter->watts[PHASE_ALL] * (1 + 2 * COUNTER_TOLERANCE)) {
        finding(out, LEVEL_ERROR, "meter",
                "the parts read %.1f W under load, more than the whole node's %.1f W in %s", parts,
                meter->watts[PHASE_ALL], meter->path);
        finding_fix(out, "if the meter is slow, give a larger --work; else " LEAVE_OUT);
    } else if (!seen.known) {
        finding(out, LEVEL_UNCHECKED, "meter",
                "%s or the packages did not rise under load, so they cannot be compared",
                meter->path);
        finding_fix(out, "run this on an empty node, with a larger --work");
    } else if (seen.value < LEAST_SHARE_SEEN) {
        finding(out, LEVEL_WARNING, "meter",
                "the parts see only %.0f%% of the %.1f W that %s rises by under load",
                100 * seen.value, rise(meter, PHASE_ALL), meter->path);
        if (meter->counted)
            finding_fix(out, "none is needed for totals, as the rest is booked as other; the "
                             "breakdown reads low");
        else
            finding_fix(out,
                        "if the meter covers this node alone, set NodeMeter=yes in sjoule.conf");
    } else {
        finding(out, LEVEL_OK, "meter",
                "the parts see %.0f%% of the rise of %s, and %.0f%% of its %.1f W under load",
                100 * seen.value, meter->path, 100 * parts / meter->watts[PHASE_ALL],
                meter->watts[PHASE_ALL]);
    }
}

void reference_judge(const struct reference *run, struct findings *findings)
{
    judge_conditions(run, findings);
    judge_life(run, findings);
    tell_precautions(run, findings);
    for (const struct trace *trace = run->traces; trace < end_of(run); trace++) {
        if (!trace->counted || !works(trace) || trace->watts[PHASE_ALL] <= 0)
            continue;
        judge_mirrors(run, trace, findings);
        if (trace->kind == SJ_KIND_CPU || trace->kind == SJ_KIND_DRAM)
            judge_agreement(run, trace, findings);
        if (trace->kind == SJ_KIND_CPU)
            judge_package(run, trace, findings);
    }
    judge_meter(run, findings);
}
