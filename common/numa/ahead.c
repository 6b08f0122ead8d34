/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decoding ahead, through a ring of parcels. */
#include "numa/ahead.h"

#include <sched.h>
#include <stdlib.h>

#include "base/thread.h"

#define LEAST_BYTES (1U << 20)
/* A thread that had to wait is woken only for half a ring, as waking costs as much as a parcel. */
#define PARCELS 32

struct sj_ahead {
    const struct sj_perffile *file;
    struct sj_spe *spe;
    pthread_t thread;
    bool lent; /* the oldest parcel is with the caller */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t made, used;
    bool ended; /* by either side */
    struct sj_parcel parcels[PARCELS];
};

/* Add to `made` or `used`, and wait while the ring holds `stuck` parcels. Returns what it holds. */
static size_t advance(struct sj_ahead *ahead, size_t *mark, bool step, size_t stuck)
{
    pthread_mutex_lock(&ahead->lock);
    *mark += step;
    if (step && ahead->made - ahead->used == PARCELS / 2)
        pthread_cond_signal(&ahead->changed);
    while (ahead->made - ahead->used == stuck && !ahead->ended)
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    size_t held = ahead->made - ahead->used;
    pthread_mutex_unlock(&ahead->lock);
    return held;
}

static void end(struct sj_ahead *ahead)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->ended = true;
    pthread_cond_signal(&ahead->changed);
    pthread_mutex_unlock(&ahead->lock);
}

/* False once nobody takes parcels any more. */
static bool decode_chunk(struct sj_ahead *ahead, struct sj_bytes data, uint64_t midr)
{
    for (const uint8_t *chunk = data.at; data.left;) {
        struct sj_parcel *parcel = &ahead->parcels[ahead->made % PARCELS];
        parcel->chunk = chunk;
        parcel->counts = (struct sj_spe_counts){0};
        parcel->count =
            sj_spe_decode(ahead->spe, &data, midr, parcel->samples, SJ_BATCH, &parcel->counts);
        parcel->last = !data.left;
        if (advance(ahead, &ahead->made, true, PARCELS) == PARCELS)
            return false;
    }
    return true;
}

static void *run(void *arg)
{
    struct sj_ahead *ahead = arg;
    struct sj_bytes data = ahead->file->data;
    struct sj_file_record record;
    struct sj_chunk chunk;

    while (sj_perffile_next(&data, &record))
        if (record.header.type == SJ_RECORD_AUXTRACE && sj_perffile_chunk(&record, &chunk) &&
            !decode_chunk(ahead, record.aux, sj_perffile_spe(ahead->file, chunk.cpu).midr))
            break;
    end(ahead);
    return NULL;
}

static void destroy(struct sj_ahead *ahead)
{
    pthread_cond_destroy(&ahead->changed);
    pthread_mutex_destroy(&ahead->lock);
    sj_spe_destroy(ahead->spe);
    free(ahead);
}

static bool has_one_cpu(void)
{
    cpu_set_t cpus;

    return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 && CPU_COUNT(&cpus) == 1;
}

struct sj_ahead *sj_ahead_start(const struct sj_perffile *file)
{
    bool pays = file->spe && file->data.left >= LEAST_BYTES && !has_one_cpu();
    struct sj_ahead *ahead = pays ? calloc(1, sizeof(*ahead)) : NULL;

    if (!ahead)
        return NULL;
    ahead->file = file;
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->changed, NULL);
    if ((ahead->spe = sj_spe_create()) &&
        sj_thread_start(&ahead->thread, "sjoule-decode", run, ahead) == 0)
        return ahead;
    destroy(ahead);
    return NULL;
}

void sj_ahead_stop(struct sj_ahead *ahead)
{
    if (!ahead)
        return;
    end(ahead);
    pthread_join(ahead->thread, NULL);
    destroy(ahead);
}

const struct sj_parcel *sj_ahead_next(struct sj_ahead *ahead, const uint8_t *chunk)
{
    while (ahead) {
        bool any = advance(ahead, &ahead->used, ahead->lent, 0);
        const struct sj_parcel *parcel = &ahead->parcels[ahead->used % PARCELS];
        ahead->lent = any && parcel->chunk <= chunk;
        if (!ahead->lent)
            break;
        if (parcel->chunk == chunk)
            return parcel;
    }
    return NULL;
}
