/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counting samples, and what follows from the counts. */
#include "numa/profile.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/units.h"
#include "numa/rows.h"

#define UNMAPPED_AREA_SHIFT 30
#define PAGE_MASK UINT64_C(4095)

static int plan_routes(struct sj_profile *profile)
{
    size_t count = profile->geometry->count;
    double *costs = calloc(count * count, sizeof(*costs));

    if (!costs)
        return -1;
    profile->scored = sj_geometry_costs(profile->geometry, costs);
    for (size_t i = 0; i < count * count; i++)
        profile->routes[i] = (struct sj_route){
            costs[i], sj_geometry_reach(profile->geometry, (int)(i / count), (int)(i % count))};
    free(costs);
    return 0;
}

struct sj_profile *sj_profile_create(const struct sj_geometry *geometry)
{
    struct sj_profile *profile = calloc(1, sizeof(*profile));
    size_t cells = geometry->count * geometry->count, per_node = geometry->count * sizeof(uint64_t);

    if (!profile || !(profile->geometry = malloc(sizeof(*geometry))))
        goto fail;
    *profile->geometry = *geometry;
    profile->geometry->ranges = NULL;
    profile->geometry->nranges = 0;
    profile->matrix = calloc(cells, sizeof(*profile->matrix));
    profile->routes = calloc(cells, sizeof(*profile->routes));
    struct sj_table **lists = profile->lists;
    lists[SJ_LIST_PROCESSES] =
        sj_table_create(sizeof(struct sj_actor) + 2 * per_node, SJ_MAX_PROCESSES, NULL);
    lists[SJ_LIST_THREADS] = sj_table_create(sizeof(struct sj_actor), SJ_MAX_THREADS, NULL);
    lists[SJ_LIST_AREAS] = sj_table_create(sizeof(struct sj_area) + per_node, SJ_MAX_AREAS, NULL);
    if (profile->matrix && profile->routes && lists[SJ_LIST_PROCESSES] && lists[SJ_LIST_THREADS] &&
        lists[SJ_LIST_AREAS] && plan_routes(profile) == 0)
        return profile;
fail:
    sj_profile_destroy(profile);
    return NULL;
}

void sj_profile_destroy(struct sj_profile *profile)
{
    if (!profile)
        return;
    for (int list = 0; list < SJ_LISTS; list++)
        sj_table_destroy(profile->lists[list]);
    sj_geometry_destroy(profile->geometry);
    free(profile->matrix);
    free(profile->routes);
    free(profile);
}

/* A sample, as each tally takes it. */
struct access {
    enum sj_reach reach;
    uint64_t bytes;
    double cost;
};

static inline void count(struct sj_tally *tally, struct access access)
{
    tally->samples++;
    tally->bytes[access.reach] += access.bytes;
    tally->cost += access.cost;
}

static inline struct sj_actor *count_actor(struct sj_profile *profile, enum sj_list list, int pid,
                                           int tid, struct access access)
{
    struct sj_actor *actor = sj_profile_charge(profile, list, (uint32_t)tid, access.bytes);

    actor->pid = pid;
    actor->tid = tid;
    count(&actor->tally, access);
    return actor;
}

static inline struct sj_area *count_area(struct sj_profile *profile, const struct sj_sample *sample,
                                         const struct sj_mapping *mapping, struct access access)
{
    uint64_t page = sample->address & ~PAGE_MASK;
    struct sj_mapping where = mapping
                                  ? *mapping
                                  : (struct sj_mapping){page, sj_max(page, page + PAGE_MASK + 1),
                                                        page >> UNMAPPED_AREA_SHIFT};
    uint64_t key = where.id + (uint64_t)sample->pid * UINT64_C(0xD6E8FEB86659FD93);
    struct sj_area *area = sj_profile_charge(profile, SJ_LIST_AREAS, key, access.bytes);

    if (!area->tally.samples) {
        area->pid = sample->pid;
        area->start = where.start;
    }
    area->start = sj_min(area->start, where.start);
    area->end = sj_max(area->end, where.end);
    area->latency_cycles += sample->latency;
    area->latency_samples += sample->latency != 0;
    area->node_bytes[sample->node] += access.bytes;
    count(&area->tally, access);
    return area;
}

struct sj_entry sj_profile_add(struct sj_profile *profile, const struct sj_sample *sample,
                               const struct sj_mapping *mapping)
{
    size_t nodes = profile->geometry->count, to = (size_t)sample->node;
    size_t from = (size_t)sj_geometry_cpu_node(profile->geometry, sample->cpu);
    struct sj_entry entry = {0};

    if (from >= nodes || to >= nodes) {
        profile->counts[SJ_COUNT_UNRESOLVED]++;
        return entry;
    }
    struct sj_route route = profile->routes[from * nodes + to];
    double bytes = (double)(int64_t)(sample->bytes & INT64_MAX); /* one instruction on x86 */
    struct access access = {route.reach, sample->bytes, route.cost * bytes};

    profile->matrix[from * nodes + to].samples++;
    profile->matrix[from * nodes + to].bytes += access.bytes;
    count(&profile->total, access);
    if (profile->scored && sample->time_ns && route.reach != SJ_REACH_OTHER)
        sj_timeline_add(&profile->scores, sample->time_ns, 1 - route.cost, bytes);
    if (sample->pid < 0)
        return entry;
    entry.process = count_actor(profile, SJ_LIST_PROCESSES, sample->pid, sample->pid, access);
    entry.process->node_bytes[to] += access.bytes;
    entry.process->node_bytes[nodes + from] += access.bytes;
    if (sample->tid >= 0) {
        entry.thread = count_actor(profile, SJ_LIST_THREADS, sample->pid, sample->tid, access);
        /* Once threads are dropped, a new row may be an old thread. */
        if (entry.thread->tally.samples == 1 && !profile->overflowed[SJ_LIST_THREADS])
            entry.process->threads++;
    }
    if (!entry.process->threads)
        entry.process->threads = 1;
    if (sample->address)
        entry.area = count_area(profile, sample, mapping, access);
    return entry;
}

struct sj_actor *sj_profile_process(const struct sj_profile *profile, int pid)
{
    return sj_table_find(profile->lists[SJ_LIST_PROCESSES], (uint32_t)pid);
}

struct sj_actor *sj_profile_thread(const struct sj_profile *profile, int tid)
{
    return sj_table_find(profile->lists[SJ_LIST_THREADS], (uint32_t)tid);
}

size_t sj_profile_rows(const struct sj_profile *profile, enum sj_list list)
{
    return profile->lists[list]->count;
}

void *sj_profile_row(const struct sj_profile *profile, enum sj_list list, size_t index)
{
    return sj_table_row(profile->lists[list], index);
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_actors(const void *a, const void *b)
{
    const struct sj_actor *left = *(const void *const *)a, *right = *(const void *const *)b;
    int order = compare(sj_tally_bytes(&right->tally), sj_tally_bytes(&left->tally));

    return order ? order : compare((uint32_t)left->tid, (uint32_t)right->tid);
}

static int compare_areas(const void *a, const void *b)
{
    const struct sj_area *left = *(const void *const *)a, *right = *(const void *const *)b;
    int order = compare(sj_tally_bytes(&right->tally), sj_tally_bytes(&left->tally));

    if (!order)
        order = compare((uint32_t)left->pid, (uint32_t)right->pid);
    return order ? order : compare(left->start, right->start);
}

const void **sj_profile_ranked(const struct sj_profile *profile, enum sj_list list)
{
    size_t rows = sj_profile_rows(profile, list);
    const void **ranked = calloc(rows + 1, sizeof(*ranked));

    if (!ranked)
        return NULL;
    for (size_t i = 0; i < rows; i++)
        ranked[i] = sj_profile_row(profile, list, i);
    qsort(ranked, rows, sizeof(*ranked), list == SJ_LIST_AREAS ? compare_areas : compare_actors);
    return ranked;
}

bool sj_profile_score(const struct sj_profile *profile, const struct sj_tally *tally, double *score)
{
    uint64_t bytes = sj_tally_bytes(tally) - tally->bytes[SJ_REACH_OTHER];

    if (!profile->scored || !bytes)
        return false;
    *score = tally->cost < (double)bytes ? 1 - tally->cost / (double)bytes : 0;
    return true;
}

void sj_tally_add(struct sj_tally *tally, const struct sj_tally *more)
{
    tally->samples += more->samples;
    for (int reach = 0; reach < SJ_REACHES; reach++)
        tally->bytes[reach] += more->bytes[reach];
    tally->cost += more->cost;
}

struct sj_tally sj_profile_node_tally(const struct sj_profile *profile, int node)
{
    size_t nodes = profile->geometry->count;
    struct sj_tally tally = {0};

    for (size_t i = (size_t)node * nodes; i < ((size_t)node + 1) * nodes; i++) {
        tally.samples += profile->matrix[i].samples;
        tally.bytes[profile->routes[i].reach] += profile->matrix[i].bytes;
        tally.cost += profile->routes[i].cost * (double)profile->matrix[i].bytes;
    }
    return tally;
}

void sj_profile_total(struct sj_profile *profile)
{
    profile->total = (struct sj_tally){0};
    for (size_t node = 0; node < profile->geometry->count; node++) {
        struct sj_tally tally = sj_profile_node_tally(profile, (int)node);
        sj_tally_add(&profile->total, &tally);
    }
}

bool sj_profile_has_traffic(const struct sj_profile *profile)
{
    return profile->method != SJ_METHOD_AUTO && profile->method != SJ_METHOD_FAULTS &&
           profile->total.samples;
}

void sj_profile_mark_partial(struct sj_profile *profile, const char *format, ...)
{
    va_list arguments;

    if (profile->partial[0])
        return;
    va_start(arguments, format);
    vsnprintf(profile->partial, sizeof(profile->partial), format, arguments);
    va_end(arguments);
}
