/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report as JSON. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "sjoule/command.h"
#include "sjoule/numa/remarks.h"

#define JSON_VERSION 1

static json_t *number_if(bool known, uint64_t number)
{
    return json_figure((struct sj_maybe){known, (double)number});
}

static json_t *id_json(int id)
{
    return number_if(id >= 0, (uint64_t)id);
}

static json_t *method_json(enum sj_method method)
{
    return method == SJ_METHOD_AUTO ? json_null() : json_string(sj_method_name(method));
}

static const char *measures(enum sj_method method)
{
    return method == SJ_METHOD_AUTO     ? "placement"
           : method == SJ_METHOD_FAULTS ? "first touch"
                                        : "traffic";
}

/* Traffic and first touches have different keys, so that neither passes for the other. */
static void set_amount(json_t *object, const char *prefix, const struct sj_profile *profile,
                       uint64_t bytes)
{
    if (is_first_touch(profile))
        json_object_set_new(object, words_of("%stouches", prefix).text,
                            json_figure(sj_known(touches_of(profile, bytes))));
    else
        json_object_set_new(object, words_of("%sbytes", prefix).text,
                            number_if(sj_profile_has_traffic(profile), bytes));
}

static json_t *with_tally(json_t *object, const struct sj_profile *profile,
                          const struct sj_tally *tally)
{
    static const char *const prefixes[SJ_REACHES] = {"local_", "die_", "socket_", "other_"};

    json_object_update_new(object,
                           json_pack("{so so so so}", "memory_samples",
                                     number_if(profile->method != SJ_METHOD_AUTO, tally->samples),
                                     "score", json_figure(score_of(profile, tally)), "share",
                                     json_figure(share_of(profile, sj_tally_bytes(tally))),
                                     "remote_share", json_figure(remote_share_of(tally))));
    for (enum sj_reach reach = 0; reach < SJ_REACHES; reach++)
        set_amount(object, prefixes[reach], profile, tally->bytes[reach]);
    return object;
}

static json_t *by_node_json(const struct sj_profile *profile, const uint64_t *node_bytes)
{
    json_t *nodes = json_array();

    for (size_t i = 0; i < profile->geometry->count; i++) {
        if (!node_bytes[i])
            continue;
        json_t *node = json_pack("{si}", "node", profile->geometry->nodes[i].id);
        set_amount(node, "", profile, node_bytes[i]);
        json_array_append_new(nodes, node);
    }
    return nodes;
}

static json_t *actor_json(const struct sj_profile *profile, const struct sj_actor *actor,
                          const char *id_key)
{
    return with_tally(json_pack("{so so so so}", id_key, id_json(actor->tid), "command",
                                json_text_or_null(actor->command), "migrations",
                                number_if(true, actor->migrations), "busy_cpus",
                                json_figure(cpus_of(profile, actor->has_cpu_time, actor->cpu_ns))),
                      profile, &actor->tally);
}

static void add_processes(json_t *list, const struct sj_profile *profile, struct numa_top top)
{
    const void **processes = ranked_rows(profile, SJ_LIST_PROCESSES);
    const void **threads = ranked_rows(profile, SJ_LIST_THREADS);

    for (size_t i = 0; i < top.processes && processes[i]; i++) {
        const struct sj_actor *process = processes[i];
        json_t *object = actor_json(profile, process, "pid"), *own = json_array();

        for (size_t j = 0; threads[j] && json_array_size(own) < top.threads; j++)
            if (((const struct sj_actor *)threads[j])->pid == process->pid)
                json_array_append_new(own, actor_json(profile, threads[j], "tid"));
        json_object_update_new(
            object,
            json_pack("{so so so sI so}", "host", json_text_or_null(profile->host), "memory_nodes",
                      by_node_json(profile, process->node_bytes), "cpu_nodes",
                      by_node_json(profile, process->node_bytes + profile->geometry->count),
                      "thread_count", (json_int_t)process->threads, "threads", own));
        json_array_append_new(list, object);
    }
    free(processes);
    free(threads);
}

static json_t *areas_json(const struct sj_profile *profile, struct numa_top top)
{
    const void **areas = ranked_rows(profile, SJ_LIST_AREAS);
    json_t *list = json_array();

    for (size_t i = 0; i < top.processes && areas[i]; i++) {
        const struct sj_area *area = areas[i];
        json_t *object = json_pack("{so so so so so so}", "pid", id_json(area->pid), "start",
                                   json_sprintf("%#" PRIx64, area->start), "size_bytes",
                                   number_if(true, sj_excess(area->end, area->start)), "mapping",
                                   json_text_or_null(area->name), "latency_cycles",
                                   json_figure(latency_of(area)), "memory_nodes",
                                   by_node_json(profile, area->node_bytes));
        json_array_append_new(list, with_tally(object, profile, &area->tally));
    }
    free(areas);
    return list;
}

static json_t *matrix_json(const struct sj_profile *profile)
{
    const struct sj_geometry *geometry = profile->geometry;
    json_t *cells = json_array();

    for (size_t i = 0; profile->total.samples && i < geometry->count * geometry->count; i++) {
        size_t from = i / geometry->count, to = i % geometry->count;
        json_t *cell = json_pack("{si si so so so}", "src", geometry->nodes[from].id, "dst",
                                 geometry->nodes[to].id, "distance",
                                 json_figure(distance_of(geometry, from, to)), "memory_samples",
                                 number_if(true, profile->matrix[i].samples), "share",
                                 json_figure(share_of(profile, profile->matrix[i].bytes)));
        set_amount(cell, "", profile, profile->matrix[i].bytes);
        json_array_append_new(cells, cell);
    }
    return cells;
}

static json_t *nodes_json(const struct sj_profile *profile)
{
    json_t *list = json_array();

    for (size_t i = 0; i < profile->geometry->count; i++) {
        const struct sj_geometry_node *node = &profile->geometry->nodes[i];
        struct sj_tally tally = sj_profile_node_tally(profile, (int)i);
        json_t *object = json_pack(
            "{si so so so so so}", "node", node->id, "socket", id_json(node->socket),
            "memory_bytes", number_if(node->total_bytes, node->total_bytes), "free_bytes",
            number_if(node->total_bytes, node->free_bytes), "placed_bytes",
            number_if(profile->has_placement, profile->node_placed_bytes[i]), "busy_cpus",
            json_figure(cpus_of(profile, profile->has_cpu_time, profile->node_cpu_ns[i])));
        json_array_append_new(list, with_tally(object, profile, &tally));
    }
    return list;
}

static json_t *scores_json(const struct sj_profile *profile)
{
    json_t *list = json_array();

    for (unsigned i = 0; profile->scored && i < profile->scores.count; i++) {
        double seconds;
        struct sj_maybe score = slot_of(profile, &profile->scores, i, &seconds);
        if (score.known)
            json_array_append_new(
                list, json_pack("{sf so}", "seconds", seconds, "score", json_figure(score)));
    }
    return list;
}

static json_t *counts_json(const struct sj_profile *profile)
{
    static const char *const keys[SJ_COUNTS] = {"taken", "unresolved", "lost",
                                                "gaps",  "collisions", "damaged"};

    if (profile->method == SJ_METHOD_AUTO)
        return json_null();
    json_t *counts = json_pack("{so sb}", "period", number_if(profile->period, profile->period),
                               "multiplexed", profile->multiplexed);
    for (enum sj_count count = 0; count < SJ_COUNTS; count++)
        json_object_set_new(counts, keys[count], number_if(true, profile->counts[count]));
    return counts;
}

static json_t *placement_json(const struct sj_profile *profile)
{
    struct sj_maybe share = placed_share_of(profile);

    if (!profile->has_placement)
        return json_null();
    return json_pack("{so so so}", "local_bytes",
                     number_if(share.known, profile->placed_local_bytes), "remote_bytes",
                     number_if(share.known, profile->placed_remote_bytes), "local_share",
                     json_figure(share));
}

static json_t *host_json(const struct sj_profile *profile, struct numa_top top)
{
    const bool *overflowed = profile->overflowed;
    json_t *host = json_pack(
        "{so so ss so so so so so}", "host", json_text_or_null(profile->host), "method",
        method_json(profile->method), "measures", measures(profile->method), "start_time",
        number_if(profile->start_time, profile->start_time), "seconds",
        json_figure((struct sj_maybe){profile->duration_ns, (double)profile->duration_ns / 1e9}),
        "not_sampled", json_text_or_null(profile->unsampled), "partial",
        json_text_or_null(profile->partial), "advice",
        json_text_or_null(advice_remark(profile).text));

    json_object_update_new(with_tally(host, profile, &profile->total),
                           json_pack("{so so sb so so so so}", "sampling", counts_json(profile),
                                     "placement", placement_json(profile), "rows_dropped",
                                     overflowed[SJ_LIST_PROCESSES] || overflowed[SJ_LIST_THREADS] ||
                                         overflowed[SJ_LIST_AREAS],
                                     "matrix", matrix_json(profile), "nodes", nodes_json(profile),
                                     "areas", areas_json(profile, top), "scores",
                                     scores_json(profile)));
    json_object_del(host, "share");
    return host;
}

json_t *numa_json(const struct numa_report *report, struct numa_top top)
{
    struct numa_whole whole = whole_of(report);
    json_t *processes = json_array(), *hosts = json_array();
    uint32_t job_id = report->profiles[0]->job_id;

    if (report->count > MAX_HOSTS_IN_FULL)
        top = numa_top_or_few(top);
    for (size_t i = 0; i < report->count; i++) {
        add_processes(processes, report->profiles[i], top);
        json_array_append_new(hosts, host_json(report->profiles[i], top));
    }
    return json_pack("{si so so so ss sb so so so so so so}", "version", JSON_VERSION, "subject",
                     json_text(report->subject), "job_id", number_if(job_id, job_id), "method",
                     method_json(whole.method), "measures", measures(whole.method), "partial",
                     whole.partial, "memory_samples", number_if(true, whole.samples), "score",
                     json_figure(whole.score), "remote_share", json_figure(whole.remote_share),
                     "placed_local_share", json_figure(whole.placed_share), "processes", processes,
                     "hosts", hosts);
}
