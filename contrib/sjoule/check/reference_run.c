/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads the node, and follows every sensor meanwhile. */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "machine/cpuinfo.h"
#include "machine/cputime.h"
#include "sjoule/check/reference.h"

/* Well within the time in which any counter wraps, and seldom enough to let idle cores sleep. */
#define POLL_NS SJ_SECOND
#define READ_NS (2 * SJ_SECOND)
#define ROUNDS_IN_UNIT 200000000

struct crew {
    uint64_t rounds;
    _Atomic int working;
    sj_bell done;
};

struct worker {
    struct crew *crew;
    pthread_t thread;
    int cpu;
    volatile double result;
};

struct follower {
    struct sj_reading last;
    uint64_t began_ns;
};

struct running {
    struct reference *run;
    const struct sj_sensors *sensors;
    struct follower *followers;
    struct sj_cputime *cputime;
    struct sj_cputime_marks marks;
    struct worker workers[SJ_MAX_CPUS];
    struct crew crew;
};

/* Integer and floating-point work in registers. Each round needs the one before, so no compiler
 * can shorten it or spread it over a vector. */
static double compute(uint64_t rounds)
{
    uint64_t a = 1, b = 2;
    double x = 1, y = 2;

    for (uint64_t i = 0; i < rounds; i++) {
        a = (a ^ a >> 29) * UINT64_C(0xBF58476D1CE4E5B9) + b;
        b = (b ^ b >> 31) * UINT64_C(0x94D049BB133111EB) + i;
        x = x * 0.75 + (double)(int32_t)a;
        y = y * 0.25 + (double)(int32_t)b;
    }
    return x + y;
}

static void *toil(void *arg)
{
    struct worker *worker = arg;
    cpu_set_t own[SJ_MAX_CPUS / CPU_SETSIZE] = {0};

    CPU_SET_S(worker->cpu, sizeof(own), own);
    sched_setaffinity(0, sizeof(own), own);
    worker->result = compute(worker->crew->rounds);
    if (--worker->crew->working == 0)
        sj_bell_ring(&worker->crew->done);
    return NULL;
}

/* A gauge tells of the time before its reading. */
static const char *advance(struct trace *trace, const struct sj_scale *scale,
                           struct sj_reading last, struct sj_reading now, enum phase phase)
{
    uint64_t span_ns = sj_excess(now.at_ns, last.at_ns), counts;
    double value = (double)now.raw * scale->micro / 1e6;

    if (now.error)
        return now.error == SJ_EASLEEP ? sj_fault_text(SJ_FAULT_ASLEEP)
                                       : sj_fault_text(SJ_FAULT_FAILED);
    if (scale->gauge) {
        trace->joules[phase] += value * (double)span_ns / 1e9;
        return value > scale->max_watts ? sj_fault_text(SJ_FAULT_JUMP) : "";
    }
    /* A wrong unit is for the judge to name, so a rise is taken however steep. */
    enum sj_fault fault = sj_counter_step(scale, last.raw, now.raw, span_ns, &counts);
    if (fault == SJ_FAULT_RESET)
        return sj_fault_text(fault);
    trace->joules[phase] += (double)counts * scale->micro / 1e6;
    trace->last_joules.value = value;
    return "";
}

static void poll_sensors(struct running *running, enum phase phase, bool first)
{
    struct sj_sampler *sampler = sj_sensors_sampler(running->sensors);

    sj_sampler_request(sampler, SJ_BATCH_ALL);
    sj_sampler_wait(sampler, SJ_BATCH_ALL, READ_NS);
    for (size_t i = 0; i < running->run->count; i++) {
        const struct sj_scale *scale = &sj_sensors_at(running->sensors, i)->scale;
        struct sj_reading now = sj_sampler_reading(sampler, i);
        struct follower *follower = &running->followers[i];
        struct trace *trace = &running->run->traces[i];
        if (first) {
            *follower = (struct follower){now, now.at_ns};
            if (phase == PHASE_IDLE)
                trace->first_joules.value = (double)now.raw * scale->micro / 1e6;
        }
        if (!*trace->fault)
            snprintf(trace->fault, sizeof(trace->fault), "%s",
                     advance(trace, scale, follower->last, now, phase));
        follower->last = now;
        if (now.at_ns > follower->began_ns)
            trace->watts[phase] =
                trace->joules[phase] * 1e9 / (double)(now.at_ns - follower->began_ns);
    }
}

/* The CPU time of all processes since the last call. */
static int busy_seconds(struct running *running, double *seconds, struct sj_error *err)
{
    static uint64_t busy_ns[SJ_MAX_CPUS];

    if (sj_cputime_read(running->cputime, &running->marks, busy_ns) < 0)
        return sj_errprintf(err, "cannot read /proc/stat: %m");
    *seconds = 0;
    SJ_FOR_EACH_CPU (cpu, &running->marks.online)
        *seconds += (double)busy_ns[cpu] / 1e9;
    return 0;
}

static double own_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static int load(struct running *running, enum phase phase, int threads, struct sj_error *err)
{
    struct crew *crew = &running->crew;
    int started = 0;

    crew->rounds = (uint64_t)running->run->work * ROUNDS_IN_UNIT;
    crew->working = threads;
    crew->done = 0;
    while (started < threads && sj_thread_start(&running->workers[started].thread, "sjoule-load",
                                                toil, &running->workers[started]) == 0)
        started++;
    if (started < threads)
        sj_errprintf(err, "cannot start %d threads: %m", threads);
    while (started == threads && crew->working) {
        sj_bell_wait(&crew->done, 0, sj_now_ns() + POLL_NS);
        poll_sensors(running, phase, false);
    }
    for (int i = 0; i < started; i++)
        pthread_join(running->workers[i].thread, NULL);
    return started == threads ? 0 : -1;
}

static int run_phase(struct running *running, enum phase phase, struct sj_error *err)
{
    struct reference *run = running->run;
    double busy = 0;

    poll_sensors(running, phase, true);
    uint64_t began_ns = sj_now_ns();
    double own = own_seconds();
    if (busy_seconds(running, &busy, err) < 0)
        return -1;
    for (int second = 0; phase == PHASE_IDLE && second < run->work; second++) {
        sleep(1);
        poll_sensors(running, phase, false);
    }
    if ((phase != PHASE_IDLE &&
         load(running, phase, phase == PHASE_ONE ? 1 : run->threads, err) < 0) ||
        busy_seconds(running, &busy, err) < 0)
        return -1;
    run->seconds[phase] = (double)(sj_now_ns() - began_ns) / 1e9;
    busy -= own_seconds() - own;
    run->other_cpus[phase] = busy > 0 ? busy / run->seconds[phase] : 0;
    return 0;
}

static struct trace trace_of(const struct sj_root *root, const struct sj_sensor *sensor)
{
    bool absolute = !sensor->scale.gauge && !sensor->from_zero;
    struct trace trace = {.kind = sensor->kind,
                          .socket = sensor->package,
                          .die = sensor->die,
                          .cpu = sensor->cpu,
                          .counted = sensor->use == SJ_USE_COUNTED || sensor->use == SJ_USE_WEIGHS,
                          .gauge = sensor->scale.gauge,
                          .rated_watts = sj_sensor_rated_watts(root, sensor),
                          .first_joules.known = absolute,
                          .last_joules.known = absolute};

    snprintf(trace.path, sizeof(trace.path), "%s", sensor->id);
    snprintf(trace.name, sizeof(trace.name), "%s", sensor->device.name);
    snprintf(trace.source, sizeof(trace.source), "%s", sj_source_name(sensor->source));
    snprintf(trace.note, sizeof(trace.note), "%s", sensor->note);
    if (!sensor->read)
        snprintf(trace.fault, sizeof(trace.fault), "is not read: %s", sensor->note);
    return trace;
}

/* Every CPU that this process may use. The last works alone, as the first takes most interrupts. */
static void hire(struct running *running, const struct sj_topology *topology)
{
    cpu_set_t allowed[SJ_MAX_CPUS / CPU_SETSIZE] = {0};
    struct reference *run = running->run;

    sched_getaffinity(0, sizeof(allowed), allowed);
    for (int cpu = SJ_MAX_CPUS - 1; cpu >= 0; cpu--) {
        const struct sj_cpu *place = sj_topology_cpu(topology, cpu);
        if (!place || !CPU_ISSET_S(cpu, sizeof(allowed), allowed))
            continue;
        if (!run->threads) {
            run->busy_socket = place->package;
            run->busy_core = place->core;
        }
        running->workers[run->threads++] = (struct worker){.crew = &running->crew, .cpu = cpu};
    }
}

static int run_phases(struct running *running, const struct sj_root *root,
                      const struct sj_topology *topology, struct sj_error *err)
{
    struct reference *run = running->run;

    gethostname(run->host, sizeof(run->host) - 1);
    snprintf(run->processor, sizeof(run->processor), "%s", sj_cpuinfo_read(root).name);
    for (size_t i = 0; i < run->count; i++)
        run->traces[i] = trace_of(root, sj_sensors_at(running->sensors, i));
    hire(running, topology);
    if (!run->threads)
        return sj_errprintf(err, "found no CPU to run on");
    for (enum phase phase = 0; phase < PHASES; phase++)
        if (run_phase(running, phase, err) < 0)
            return -1;
    return 0;
}

int reference_run(struct reference *run, const struct sj_root *root,
                  const struct sj_topology *topology, const struct sj_sensors *sensors, int work,
                  struct sj_error *err)
{
    struct running *running = calloc(1, sizeof(*running));
    size_t count = sj_sensors_count(sensors);
    int rc = sj_errprintf(err, "out of memory");

    *run = (struct reference){.build = PACKAGE_VERSION ", compiler " __VERSION__,
                              .cpus = sj_cpuset_count(sj_topology_cpus(topology)),
                              .work = work,
                              .count = count,
                              .traces = calloc(count + 1, sizeof(*run->traces))};
    if (!running)
        return -1;
    running->run = run;
    running->sensors = sensors;
    if (run->traces && (running->followers = calloc(count + 1, sizeof(*running->followers))) &&
        (running->cputime = sj_cputime_create(root, err)))
        rc = run_phases(running, root, topology, err);
    sj_cputime_destroy(running->cputime);
    free(running->followers);
    free(running);
    return rc;
}
