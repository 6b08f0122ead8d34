/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How wrong each method's bills are on simulated nodes. Usage: bench_accuracy [FIRST_SEED [NODES]]
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "bench/accuracy/methods.h"

#define NODE_NS (SJ_SECOND * 2 * 3600)
#define MAX_ERRORS 200000
#define OURS PEERS

static const struct family families[] = {
    {"Intel", .amd = false},
    {"Intel never idle", .never_idle = true},
    {"Intel counting", .has_pmu = true},
    {"AMD", .amd = true},
    {"AMD never idle", .amd = true, .never_idle = true},
    {"AMD counting", .amd = true, .has_pmu = true},
};

static const char *const names[] = {"Slurm", "CEEMS", "EAR", "Kepler", "CPU time", "sjoule"};

/* How a bill that does not tell idle energy apart may be read. */
enum policy {
    HELD,   /* it includes the idle power of the job's CPUs, as sjoule's does */
    SHARED, /* it includes a share of all idle power */
    NONE,   /* it is dynamic energy alone, and the true idle share is added to it */
    POLICIES
};

enum figure {
    DYNAMIC,
    TOTAL,
    FIGURES
};

struct errors {
    size_t count;
    double of[FIGURES][MAX_ERRORS];
};

static struct errors errors[OURS + 1][POLICIES];

static void note(struct errors *list, struct bill bill, const struct truth *truth, double idle)
{
    if (list->count == MAX_ERRORS)
        return;
    list->of[DYNAMIC][list->count] =
        fabs((bill.joules - bill.idle_joules) / truth->dynamic_joules - 1);
    list->of[TOTAL][list->count++] = fabs(bill.joules / (truth->dynamic_joules + idle) - 1);
}

static void note_peer(enum peer peer, double joules, const struct truth *truth)
{
    double held = truth->idle_joules, shared = truth->shared_idle_joules;

    note(&errors[peer][HELD], (struct bill){joules, held}, truth, held);
    note(&errors[peer][SHARED], (struct bill){joules, shared}, truth, shared);
    note(&errors[peer][NONE], (struct bill){joules + held, held}, truth, held);
}

static void run_node(const struct family *family, uint64_t seed)
{
    struct world *world = world_create(family, seed);
    struct ours *ours = ours_create(family, world_cores(world));
    double joules[MAX_RUNNING][PEERS] = {0};

    for (uint64_t ns = 0; ns < NODE_NS;) {
        const struct seen *seen = world_advance(world);
        ns += seen->ns;
        ours_settle(ours, seen);
        for (int at = 0; at < MAX_RUNNING; at++) {
            const struct seen_job *job = &seen->jobs[at];
            const struct truth *truth = job->ends ? world_truth(world, job->id) : NULL;
            if (truth)
                note(&errors[OURS][HELD], ours_bill(ours, at), truth, truth->idle_joules);
            for (int peer = 0; job->id && peer < PEERS; peer++) {
                joules[at][peer] += peer_joules(peer, world, seen, job);
                if (truth) {
                    note_peer(peer, joules[at][peer], truth);
                    joules[at][peer] = 0;
                }
            }
        }
    }
    ours_destroy(ours);
    world_destroy(world);
}

static double mean(const double *values, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : INFINITY;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_errors(double *values, size_t count)
{
    qsort(values, count, sizeof(*values), compare);
    printf("\t%.1f\t%.1f", 100 * mean(values, count), 100 * values[count * 95 / 100]);
}

/* Each figure of a method is read by the policy that is kindest to it. */
static void print_method(const struct family *family, int method)
{
    static const char *const policies[POLICIES] = {"held", "shared", "none"};
    const char *chosen[FIGURES];

    printf("%-17s\t%-8s\t%zu", family->name, names[method], errors[method][HELD].count);
    for (int figure = 0; figure < FIGURES; figure++) {
        struct errors *best = errors[method];
        for (struct errors *list = best; list < errors[method] + POLICIES; list++)
            if (mean(list->of[figure], list->count) < mean(best->of[figure], best->count))
                best = list;
        print_errors(best->of[figure], best->count);
        chosen[figure] = policies[best - errors[method]];
    }
    printf("\t%s, %s\n", chosen[DYNAMIC], chosen[TOTAL]);
    for (int policy = 0; policy < POLICIES; policy++)
        errors[method][policy].count = 0;
}

int main(int argc, char **argv)
{
    uint64_t first = argc > 1 ? strtoull(argv[1], NULL, 10) : 1000;
    uint64_t nodes = argc > 2 ? sj_max(1, strtoull(argv[2], NULL, 10)) : 16;

    printf("# Errors in percent on simulated nodes; all methods but sjoule are models.\n"
           "# %-15s\tMethod  \tJobs\tDynamic\tp95\tTotal\tp95\tIdle policies\n",
           "Family");
    for (size_t i = 0; i < SJ_COUNT(families); i++) {
        for (uint64_t seed = first; seed < first + nodes; seed++)
            run_node(&families[i], seed);
        for (int method = OURS; method >= 0; method--)
            print_method(&families[i], method);
    }
    return 0;
}
