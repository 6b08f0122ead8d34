/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running jobs on two simulated sockets, and what the counters make of it. */
#include "bench/accuracy/world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "bench/accuracy/chip.h"

#define STEPS_A_SECOND 10
#define STEP_SECONDS (1.0 / STEPS_A_SECOND)
#define TICK_NS (10 * SJ_MS)
#define QUIET_SECONDS 20 /* before the first job, on a node that has them */
#define MAX_JOBS 20000
#define RESTING_CORE_WATTS 0.05

struct running {
    struct workload work;
    double age_seconds;
    double sensor_bias;  /* AMD's core counters are themselves a model, which errs by workload */
    double seen_traffic; /* the share that counts as misses: not write-backs, nor all prefetches */
    int cores_on[SOCKETS];
};

struct world {
    const struct family *family;
    struct dice dice;
    struct chip chip;
    long steps;
    struct workload next; /* at the head of the queue */
    double next_start_seconds, mean_gap_seconds;
    struct running running[MAX_RUNNING + 1]; /* the last is the system's daemons */
    int holder[MAX_CORES];                   /* 1 + an index of `running` */
    double unticked_ns[MAX_CORES * THREADS];
    struct seen seen;
    uint32_t njobs;
    struct truth truths[MAX_JOBS];
};

struct world *world_create(const struct family *family, uint64_t seed)
{
    struct world *world = calloc(1, sizeof(*world));

    if (!world)
        abort();
    seed *= UINT64_C(0x9e3779b97f4a7c15);
    world->family = family;
    world->dice = (struct dice){{seed >> 16, seed >> 32, seed >> 48}};
    world->chip = chip_draw(&world->dice, family->amd);
    world->next = workload_draw(&world->dice, world_cores(world));
    world->next_start_seconds = family->never_idle ? 0 : QUIET_SECONDS;
    world->mean_gap_seconds = family->never_idle ? 0 : between(&world->dice, 0, 60);
    world->running[MAX_RUNNING] = (struct running){
        .work = {.threads = 1, .limit_ghz = INFINITY, .phases = {{1, 0.02, 0.8, 0, 0.5, 1}}},
        .cores_on = {1, 0},
    };
    return world;
}

void world_destroy(struct world *world)
{
    free(world);
}

int world_cores(const struct world *world)
{
    return SOCKETS * world->chip.cores;
}

const struct truth *world_truth(const struct world *world, uint32_t id)
{
    return id <= world->njobs ? &world->truths[id - 1] : NULL;
}

double world_idle_watts(const struct world *world, enum sj_part part)
{
    return world->chip.idle_watts[part];
}

static int free_cores(const struct world *world)
{
    int count = 0;

    for (int core = 0; core < world_cores(world); core++)
        count += !world->holder[core];
    return count;
}

static bool can_start(const struct world *world)
{
    return (double)world->steps * STEP_SECONDS >= world->next_start_seconds &&
           world->next.cores <= free_cores(world) && world->njobs < MAX_JOBS;
}

/* On the first free cores, so a job may lie on both sockets. */
static void start_next(struct world *world)
{
    int at = 0;

    while (world->seen.jobs[at].id)
        at++;
    struct running *job = &world->running[at];
    struct seen_job *seen = &world->seen.jobs[at];
    *job = (struct running){world->next, .sensor_bias = scatter(&world->dice, 0.04) - 1};
    job->seen_traffic = between(&world->dice, 0.4, 1);
    *seen = (struct seen_job){.id = ++world->njobs, .memory_gb = job->work.memory_gb};
    for (int core = 0, left = job->work.cores; left; core++) {
        if (world->holder[core])
            continue;
        world->holder[core] = at + 1;
        job->cores_on[core / world->chip.cores]++;
        for (int thread = 0; thread < THREADS; thread++)
            sj_cpuset_add(&seen->cpus, core * THREADS + thread);
        left--;
    }
    world->next = workload_draw(&world->dice, world_cores(world));
    world->next_start_seconds += world->mean_gap_seconds * between(&world->dice, 0, 2);
}

static const struct phase *phase_of(const struct running *job)
{
    double cycle_seconds = 0;
    const struct phase *phase = job->work.phases;

    for (int i = 0; i < PHASES; i++)
        cycle_seconds += phase[i].seconds;
    for (double at = fmod(job->age_seconds, cycle_seconds); at > phase->seconds; phase++)
        at -= phase->seconds;
    return phase;
}

static void count_core(struct world *world, int core, const struct load *load,
                       const struct running *job)
{
    double busy_ns = load->phase->duty * STEP_SECONDS * 1e9;
    double instructions =
        load->awake * STEP_SECONDS * 1e9 * load->ghz * load->ipc / job->work.threads;

    world->seen.core_joules[core] += load->core_watts * (1 + job->sensor_bias) * STEP_SECONDS;
    for (int cpu = core * THREADS; cpu < core * THREADS + job->work.threads; cpu++) {
        double *counts = world->seen.counts[cpu];
        world->unticked_ns[cpu] += busy_ns;
        counts[SJ_COUNT_CYCLES] += busy_ns * load->ghz;
        counts[SJ_COUNT_INSTRUCTIONS] += instructions;
        counts[SJ_COUNT_MISSES] += instructions * load->phase->bytes * job->seen_traffic / 64;
    }
}

static void run_socket(struct world *world, int socket, double joules[SJ_SOCKET_PARTS])
{
    struct load loads[MAX_RUNNING + 1], *load_of[MAX_RUNNING + 1];
    int count = 0, first = socket * world->chip.cores;

    for (int at = 0; at <= MAX_RUNNING; at++) {
        const struct running *job = &world->running[at];
        load_of[at] = job->cores_on[socket] ? &loads[count++] : NULL;
        if (load_of[at])
            *load_of[at] = (struct load){&job->work, phase_of(job), .cores = job->cores_on[socket]};
    }
    chip_run(&world->chip, loads, count);
    for (int at = 0; at <= MAX_RUNNING; at++) {
        const struct load *load = load_of[at];
        for (int part = 0; load && part < SJ_SOCKET_PARTS; part++) {
            double caused = load->watts[part] * load->cores * STEP_SECONDS;
            joules[part] += caused;
            if (at < MAX_RUNNING)
                world->truths[world->seen.jobs[at].id - 1].dynamic_joules += caused;
        }
        if (load && at < MAX_RUNNING)
            world->seen.jobs[at].cpu_ns += (uint64_t)(load->cores * load->job->threads *
                                                      load->phase->duty * STEP_SECONDS * 1e9);
    }
    for (int core = first; core < first + world->chip.cores; core++) {
        int at = world->holder[core] - 1;
        world->seen.core_joules[core] += RESTING_CORE_WATTS * STEP_SECONDS;
        if (at >= 0)
            count_core(world, core, load_of[at], &world->running[at]);
    }
    if (load_of[MAX_RUNNING])
        count_core(world, first + (int)(world->steps / 7 % world->chip.cores), load_of[MAX_RUNNING],
                   &world->running[MAX_RUNNING]);
}

/* True if a job has ended. */
static bool age_jobs(struct world *world)
{
    const double *watts = world->chip.idle_watts;
    double idle_joules = SOCKETS * (watts[SJ_PART_CPU] + watts[SJ_PART_DRAM]) * STEP_SECONDS;
    int held = world_cores(world) - free_cores(world);
    bool any = false;

    for (int at = 0; at < MAX_RUNNING; at++) {
        struct running *job = &world->running[at];
        struct seen_job *seen = &world->seen.jobs[at];
        if (!seen->id)
            continue;
        struct truth *truth = &world->truths[seen->id - 1];
        truth->idle_joules += idle_joules * job->work.cores / world_cores(world);
        truth->shared_idle_joules += idle_joules * job->work.cores / held;
        job->age_seconds += STEP_SECONDS;
        any |= seen->ends = job->age_seconds >= job->work.seconds;
    }
    return any;
}

static void begin_interval(struct world *world)
{
    struct seen *seen = &world->seen;

    memset(seen, 0, offsetof(struct seen, jobs));
    for (int core = 0; core < world_cores(world); core++)
        if (world->holder[core] && seen->jobs[world->holder[core] - 1].ends)
            world->holder[core] = 0;
    for (int at = 0; at < MAX_RUNNING; at++) {
        seen->jobs[at].cpu_ns = 0;
        if (seen->jobs[at].ends) {
            seen->jobs[at] = (struct seen_job){0};
            world->running[at] = (struct running){0};
        }
    }
    while (can_start(world))
        start_next(world);
}

static void read_counters(struct world *world, double joules[SOCKETS][SJ_SOCKET_PARTS])
{
    struct seen *seen = &world->seen;

    for (int socket = 0; socket < SOCKETS; socket++)
        for (int part = 0; part < SJ_SOCKET_PARTS; part++)
            seen->uj[socket][part] =
                (uint64_t)((1e6 * joules[socket][part] +
                            (double)sj_energy_uj(world->chip.idle_watts[part], seen->ns)) *
                           scatter(&world->dice, 0.01));
    for (int core = 0; core < world_cores(world); core++)
        seen->core_joules[core] *= scatter(&world->dice, 0.02);
    for (int cpu = 0; cpu < world_cores(world) * THREADS; cpu++) {
        seen->busy_ns[cpu] = (uint64_t)(world->unticked_ns[cpu] + 1) / TICK_NS * TICK_NS;
        world->unticked_ns[cpu] -= (double)seen->busy_ns[cpu];
    }
}

const struct seen *world_advance(struct world *world)
{
    double joules[SOCKETS][SJ_SOCKET_PARTS] = {0};
    bool ended;

    begin_interval(world);
    do {
        for (int socket = 0; socket < SOCKETS; socket++)
            run_socket(world, socket, joules[socket]);
        ended = age_jobs(world);
        world->seen.ns += SJ_SECOND / STEPS_A_SECOND;
        world->seen.tick = ++world->steps % STEPS_A_SECOND == 0;
    } while (!ended && !world->seen.tick && !can_start(world));
    read_counters(world, joules);
    return &world->seen;
}
