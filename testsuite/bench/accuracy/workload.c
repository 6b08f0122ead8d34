/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Seeded jobs. */
#include "bench/accuracy/workload.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"

double between(struct dice *dice, double low, double high)
{
    return low + (high - low) * erand48(dice->state);
}

double scatter(struct dice *dice, double deviation)
{
    return 1 + deviation * (between(dice, -1, 1) + between(dice, -1, 1) + between(dice, -1, 1));
}

static bool chance(struct dice *dice, double share)
{
    return between(dice, 0, 1) < share;
}

static const struct phase kinds[] = {
    {.duty = 1, .ipc = 2.6, .vector = 0.8, .bytes = 0.15},  /* dense linear algebra */
    {.duty = 1, .ipc = 2.4, .vector = 0.05, .bytes = 0.03}, /* scalar code that fits the caches */
    {.duty = 1, .ipc = 1.4, .vector = 0.3, .bytes = 0.5},   /* a typical solver */
    {.duty = 1, .ipc = 0.6, .vector = 0.3, .bytes = 3.0},   /* streaming through memory */
    {.duty = 1, .ipc = 0.3, .vector = 0, .bytes = 1.5},     /* chasing pointers */
    {.duty = 0.4, .ipc = 1.0, .vector = 0, .bytes = 0.4},   /* scripts and file I/O */
};

static struct phase draw_phase(struct dice *dice, double most_seconds)
{
    const size_t count = SJ_COUNT(kinds);
    struct phase phase = kinds[(size_t)between(dice, 0, (double)count)];

    phase.seconds = between(dice, 0.1, 1) * most_seconds;
    phase.ipc *= scatter(dice, 0.2);
    phase.vector *= between(dice, 0.6, 1.2);
    phase.bytes *= scatter(dice, 0.25);
    phase.heat = scatter(dice, 0.07);
    return phase;
}

struct workload workload_draw(struct dice *dice, int node_cores)
{
    struct workload job = {
        .cores = (int)exp(between(dice, 0, log(node_cores / 2.0))),
        .threads = chance(dice, 0.35) ? 2 : 1,
        .seconds = chance(dice, 0.25) ? between(dice, 1, 20) : 30 * exp(between(dice, 0, 4)),
        .limit_ghz = chance(dice, 0.12) ? between(dice, 1.5, 2.2) : INFINITY,
    };
    bool waits = chance(dice, 0.05); /* an interactive session */

    job.memory_gb = job.cores * exp(between(dice, -1.5, 1.4));
    for (int i = 0; i < PHASES; i++) {
        job.phases[i] = draw_phase(dice, i ? 15 : 120);
        job.phases[i].duty *= waits ? 0.05 : 1;
    }
    return job;
}
