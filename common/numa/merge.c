/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adding one profile to another. */
#include <errno.h>
#include <string.h>

#include "base/units.h"
#include "numa/rows.h"

static void add_numbers(uint64_t *sums, const uint64_t *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += more[i];
}

static void take_text(char *text, const char *later, size_t size)
{
    if (later[0])
        memcpy(text, later, size);
}

static void merge_actors(struct sj_profile *profile, const struct sj_profile *later,
                         enum sj_list list)
{
    for (size_t i = 0; i < sj_profile_rows(later, list); i++) {
        const struct sj_actor *more = sj_profile_row(later, list, i);
        struct sj_actor *actor =
            sj_profile_charge(profile, list, (uint32_t)more->tid, sj_tally_bytes(&more->tally));
        actor->pid = more->pid;
        actor->tid = more->tid;
        actor->threads = (uint32_t)sj_max(actor->threads, more->threads);
        actor->has_cpu_time |= more->has_cpu_time;
        actor->cpu_ns += more->cpu_ns;
        actor->migrations += more->migrations;
        sj_tally_add(&actor->tally, &more->tally);
        take_text(actor->command, more->command, sizeof(actor->command));
        if (list == SJ_LIST_PROCESSES)
            add_numbers(actor->node_bytes, more->node_bytes, 2 * profile->geometry->count);
    }
}

/* Different threads may have been sampled in each interval. */
static void recount_threads(struct sj_profile *profile)
{
    uint16_t listed[SJ_MAX_PROCESSES] = {0};

    for (size_t i = 0; i < sj_profile_rows(profile, SJ_LIST_THREADS); i++) {
        const struct sj_actor *thread = sj_profile_row(profile, SJ_LIST_THREADS, i);
        uint16_t number = *sj_table_slot(profile->lists[SJ_LIST_PROCESSES], (uint32_t)thread->pid);
        if (!number)
            continue;
        struct sj_actor *process = sj_profile_row(profile, SJ_LIST_PROCESSES, number - 1);
        process->threads = (uint32_t)sj_max(process->threads, ++listed[number - 1]);
    }
}

static void merge_areas(struct sj_profile *profile, const struct sj_profile *later)
{
    for (size_t i = 0; i < sj_profile_rows(later, SJ_LIST_AREAS); i++) {
        struct sj_area *more = sj_profile_row(later, SJ_LIST_AREAS, i);
        struct sj_area *area = sj_profile_charge(profile, SJ_LIST_AREAS, sj_row_head(more)->key,
                                                 sj_tally_bytes(&more->tally));
        area->pid = more->pid;
        area->start = area->tally.samples ? sj_min(area->start, more->start) : more->start;
        area->end = sj_max(area->end, more->end);
        area->latency_cycles += more->latency_cycles;
        area->latency_samples += more->latency_samples;
        sj_tally_add(&area->tally, &more->tally);
        take_text(area->name, more->name, sizeof(area->name));
        add_numbers(area->node_bytes, more->node_bytes, profile->geometry->count);
    }
}

static void merge_facts(struct sj_profile *profile, const struct sj_profile *later)
{
    if (later->method != SJ_METHOD_AUTO) {
        profile->method = later->method;
        profile->period = later->period;
        profile->sample_bytes = later->sample_bytes;
    }
    profile->multiplexed |= later->multiplexed;
    profile->job_id = profile->job_id ? profile->job_id : later->job_id;
    profile->start_time = profile->start_time ? profile->start_time : later->start_time;
    profile->began_ns = profile->began_ns ? profile->began_ns : later->began_ns;
    profile->duration_ns += later->duration_ns;
    take_text(profile->host, later->host, sizeof(profile->host));
    add_numbers(profile->counts, later->counts, SJ_COUNTS);
    sj_profile_mark_partial(profile, "%s", later->partial);
    take_text(profile->unsampled, later->unsampled, sizeof(profile->unsampled));
    if (profile->total.samples)
        profile->unsampled[0] = '\0';
}

static uint64_t placed_bytes(const struct sj_profile *profile)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < profile->geometry->count; i++)
        bytes += profile->node_placed_bytes[i];
    return sj_max(bytes, profile->placed_local_bytes + profile->placed_remote_bytes);
}

static void merge_nodes(struct sj_profile *profile, const struct sj_profile *later)
{
    size_t nodes = profile->geometry->count;

    for (size_t i = 0; i < nodes * nodes; i++) {
        profile->matrix[i].samples += later->matrix[i].samples;
        profile->matrix[i].bytes += later->matrix[i].bytes;
    }
    sj_profile_total(profile);
    for (size_t i = 0; i < nodes; i++)
        profile->geometry->nodes[i].free_bytes = later->geometry->nodes[i].free_bytes;
    profile->has_cpu_time |= later->has_cpu_time;
    add_numbers(profile->node_cpu_ns, later->node_cpu_ns, nodes);
    if (later->has_placement && placed_bytes(later) >= placed_bytes(profile)) {
        profile->has_placement = true;
        profile->placed_local_bytes = later->placed_local_bytes;
        profile->placed_remote_bytes = later->placed_remote_bytes;
        memcpy(profile->node_placed_bytes, later->node_placed_bytes,
               sizeof(profile->node_placed_bytes));
    }
}

int sj_profile_merge(struct sj_profile *profile, const struct sj_profile *later,
                     struct sj_error *err)
{
    if (!sj_geometry_same_nodes(profile->geometry, later->geometry)) {
        errno = EINVAL;
        return sj_errprintf(err, "the profiles are of machines with different NUMA nodes");
    }
    if (profile->method != SJ_METHOD_AUTO && later->method != SJ_METHOD_AUTO &&
        (profile->method == SJ_METHOD_FAULTS) != (later->method == SJ_METHOD_FAULTS)) {
        errno = EINVAL;
        return sj_errprintf(err, "first touches cannot be added to traffic");
    }
    merge_nodes(profile, later);
    merge_facts(profile, later);
    merge_actors(profile, later, SJ_LIST_PROCESSES);
    merge_actors(profile, later, SJ_LIST_THREADS);
    recount_threads(profile);
    merge_areas(profile, later);
    for (int list = 0; list < SJ_LISTS; list++)
        profile->overflowed[list] |= later->overflowed[list];
    sj_timeline_merge(&profile->scores, &later->scores);
    sj_timeline_merge(&profile->watts, &later->watts);
    return 0;
}
