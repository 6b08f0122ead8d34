/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pool that has one thread while all is well, and one more for each read that drags. */
#include "sensors/sampler.h"

#include <errno.h>
#include <stdlib.h>

#include "base/thread.h"
#include "sensors/probe.h"

#define MAX_WORKERS 64
/* A waiter that sees no end after this long sends another worker past the read that drags. */
#define SLICE_NS (20 * SJ_MS)
#define SLUGGISH_NS (2 * SJ_MS)
#define LANES 4

struct cell {
    struct sj_reading reading;
    uint64_t began_ns; /* of the read that is out; else 0 */
    bool wanted;       /* requested and not begun */
    bool awaited;      /* requested and not finished */
    bool sluggish;
    uint8_t lane;
};

/* One for each batch. Lower lanes are served first. */
struct lane {
    size_t next; /* no cell before this one is wanted */
    size_t wanted, awaited;
};

struct sj_sampler {
    pthread_mutex_t lock;
    pthread_cond_t work, done;
    struct sj_sensor *sensors;
    size_t count;
    struct lane lanes[LANES];
    int workers, idle;
    bool closing, abandoned;
    struct cell cells[];
};

static uint8_t lane_of(const struct sj_sensor *sensor)
{
    unsigned batch = SJ_BATCH_REST;

    if (sensor->use == SJ_USE_COUNTED)
        batch = sensor->slow ? SJ_BATCH_SLOW : SJ_BATCH_QUICK;
    else if (sensor->use == SJ_USE_SHOWN)
        batch = SJ_BATCH_SLOW;
    else if (sensor->use == SJ_USE_WEIGHS)
        batch = SJ_BATCH_CORES;
    return (uint8_t)__builtin_ctz(batch);
}

static void free_sensors(struct sj_sensor *sensors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sj_sensor_release(&sensors[i]);
    free(sensors);
}

static void free_sampler(struct sj_sampler *sampler)
{
    free_sensors(sampler->sensors, sampler->count);
    pthread_cond_destroy(&sampler->work);
    pthread_cond_destroy(&sampler->done);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler);
}

struct sj_sampler *sj_sampler_create(struct sj_sensor *sensors, size_t count)
{
    struct sj_sampler *sampler = calloc(1, sizeof(*sampler) + count * sizeof(struct cell));
    pthread_condattr_t monotonic;

    if (!sampler) {
        free_sensors(sensors, count);
        return NULL;
    }
    pthread_mutex_init(&sampler->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&sampler->work, &monotonic);
    pthread_cond_init(&sampler->done, &monotonic);
    pthread_condattr_destroy(&monotonic);
    sampler->sensors = sensors;
    sampler->count = count;
    return sampler;
}

static void wait_until(struct sj_sampler *sampler, uint64_t deadline_ns)
{
    struct timespec deadline = sj_timespec(deadline_ns);

    pthread_cond_timedwait(&sampler->done, &sampler->lock, &deadline);
}

void sj_sampler_destroy(struct sj_sampler *sampler)
{
    uint64_t deadline_ns = sj_now_ns() + 200 * SJ_MS;

    if (!sampler)
        return;
    pthread_mutex_lock(&sampler->lock);
    sampler->closing = true;
    pthread_cond_broadcast(&sampler->work);
    while (sampler->workers && sj_now_ns() < deadline_ns)
        wait_until(sampler, deadline_ns);
    bool abandoned = sampler->abandoned = sampler->workers > 0;
    pthread_mutex_unlock(&sampler->lock);
    if (!abandoned)
        free_sampler(sampler);
}

static struct lane *first_wanted(struct sj_sampler *sampler)
{
    for (struct lane *lane = sampler->lanes; lane < sampler->lanes + LANES; lane++)
        if (lane->wanted)
            return lane;
    return NULL;
}

static void *work(void *arg);

/* See that some thread is free for what is wanted. */
static void staff(struct sj_sampler *sampler)
{
    pthread_t thread;

    if (!first_wanted(sampler))
        return;
    if (sampler->idle) {
        pthread_cond_signal(&sampler->work);
    } else if (sampler->workers < MAX_WORKERS &&
               sj_thread_start(&thread, "sjoule-sensor", work, sampler) == 0) {
        pthread_detach(thread);
        sampler->workers++;
        sampler->idle++;
    }
}

/* Returns when the read ended, which saves the next one a look at the clock. */
static uint64_t read_next(struct sj_sampler *sampler, struct lane *lane, uint64_t now_ns)
{
    while (!sampler->cells[lane->next].wanted ||
           &sampler->lanes[sampler->cells[lane->next].lane] != lane)
        lane->next++;
    struct cell *cell = &sampler->cells[lane->next];
    const struct sj_sensor *sensor = &sampler->sensors[lane->next];
    struct sj_reading reading = {0};

    cell->wanted = false;
    cell->began_ns = now_ns;
    lane->wanted--;
    sampler->idle--;
    if (cell->sluggish)
        staff(sampler);
    pthread_mutex_unlock(&sampler->lock);
    if (sensor->read(sensor, &reading) < 0)
        reading.error = errno ? errno : EIO;
    reading.at_ns = sj_now_ns();
    pthread_mutex_lock(&sampler->lock);
    sampler->idle++;
    cell->reading = reading;
    cell->sluggish = sensor->slow && reading.at_ns - cell->began_ns > SLUGGISH_NS;
    cell->began_ns = 0;
    if (cell->awaited && --sampler->lanes[cell->lane].awaited == 0)
        pthread_cond_broadcast(&sampler->done);
    cell->awaited = false;
    return reading.at_ns;
}

static void *work(void *arg)
{
    struct sj_sampler *sampler = arg;

    pthread_mutex_lock(&sampler->lock);
    for (uint64_t now_ns = sj_now_ns(); !sampler->closing;) {
        struct lane *lane = first_wanted(sampler);
        if (lane) {
            now_ns = read_next(sampler, lane, now_ns);
        } else {
            pthread_cond_wait(&sampler->work, &sampler->lock);
            now_ns = sj_now_ns();
        }
    }
    bool last = --sampler->workers == 0 && sampler->abandoned;
    pthread_cond_broadcast(&sampler->done);
    pthread_mutex_unlock(&sampler->lock);
    if (last)
        free_sampler(sampler);
    return NULL;
}

static void forget_request(struct sj_sampler *sampler, struct cell *cell)
{
    sampler->lanes[cell->lane].wanted -= cell->wanted;
    sampler->lanes[cell->lane].awaited -= cell->awaited;
    cell->wanted = cell->awaited = false;
}

void sj_sampler_request(struct sj_sampler *sampler, unsigned batches)
{
    pthread_mutex_lock(&sampler->lock);
    for (size_t i = 0; i < sampler->count; i++) {
        struct cell *cell = &sampler->cells[i];
        uint8_t number = lane_of(&sampler->sensors[i]);
        struct lane *lane = &sampler->lanes[number];
        if (!(batches >> number & 1) || !sampler->sensors[i].read)
            continue;
        forget_request(sampler, cell);
        cell->lane = number;
        if (cell->began_ns)
            continue;
        cell->wanted = cell->awaited = true;
        lane->next = lane->wanted++ ? sj_min(lane->next, i) : i;
        lane->awaited++;
    }
    staff(sampler);
    pthread_mutex_unlock(&sampler->lock);
}

static bool awaiting(const struct sj_sampler *sampler, unsigned batches)
{
    for (unsigned i = 0; i < LANES; i++)
        if (batches >> i & 1 && sampler->lanes[i].awaited)
            return true;
    return false;
}

bool sj_sampler_wait(struct sj_sampler *sampler, unsigned batches, uint64_t timeout_ns)
{
    uint64_t now_ns = sj_now_ns(), deadline_ns = now_ns + timeout_ns, slice_ns = now_ns + SLICE_NS;

    pthread_mutex_lock(&sampler->lock);
    while (awaiting(sampler, batches) && now_ns < deadline_ns) {
        wait_until(sampler, sj_min(deadline_ns, slice_ns));
        if ((now_ns = sj_now_ns()) >= slice_ns) {
            staff(sampler);
            slice_ns = now_ns + SLICE_NS;
        }
    }
    bool finished = !awaiting(sampler, batches);
    pthread_mutex_unlock(&sampler->lock);
    return finished;
}

struct sj_reading sj_sampler_reading(struct sj_sampler *sampler, size_t index)
{
    const struct cell *cell = &sampler->cells[index];

    pthread_mutex_lock(&sampler->lock);
    struct sj_reading reading = cell->reading;
    if ((cell->began_ns || cell->wanted) && (!sampler->sensors[index].slow || !reading.at_ns))
        reading.error = ETIMEDOUT;
    pthread_mutex_unlock(&sampler->lock);
    return reading;
}

void sj_sampler_close_unused(struct sj_sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    for (size_t i = 0; i < sampler->count; i++) {
        struct sj_sensor *sensor = &sampler->sensors[i];
        if (1U << lane_of(sensor) != SJ_BATCH_REST || sampler->cells[i].began_ns)
            continue;
        forget_request(sampler, &sampler->cells[i]);
        sj_sensor_release(sensor);
    }
    pthread_mutex_unlock(&sampler->lock);
}

bool sj_sampler_stuck(struct sj_sampler *sampler)
{
    bool stuck = false;

    pthread_mutex_lock(&sampler->lock);
    uint64_t now_ns = sj_now_ns();
    for (size_t i = 0; i < sampler->count; i++)
        stuck |= sampler->cells[i].began_ns && now_ns - sampler->cells[i].began_ns > SJ_SECOND;
    pthread_mutex_unlock(&sampler->lock);
    return stuck;
}
