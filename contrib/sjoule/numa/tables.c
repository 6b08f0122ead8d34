/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of a report. */
#include "sjoule/numa/tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define RIGHT SCOLS_FL_RIGHT

/* Filled from left to right. */
struct row {
    struct libscols_line *line;
    size_t column;
};

static void put(struct row *row, const char *text)
{
    table_text(row->line, row->column++, text);
}

static void put_figure(struct row *row, const char *format, double scale, struct sj_maybe figure)
{
    figure.value *= scale;
    table_figure(row->line, row->column++, format, figure);
}

static void put_size(struct row *row, bool known, uint64_t bytes)
{
    put(row, known ? size_words((double)bytes).text : "");
}

/* RMA(Die), RMA(Skt), RMA(Mem), LMA and %RMA. */
static void put_reaches(struct row *row, const struct sj_profile *profile,
                        const struct sj_tally *tally)
{
    static const enum sj_reach order[] = {SJ_REACH_DIE, SJ_REACH_SOCKET, SJ_REACH_OTHER,
                                          SJ_REACH_LOCAL};

    for (size_t i = 0; i < SJ_COUNT(order); i++)
        put(row, amount_words(profile, tally->bytes[order[i]]).text);
    put_figure(row, "%.1f", 100, remote_share_of(tally));
}

/* The heaviest three, as in "2:75% 0:25%". */
static void put_nodes(struct row *row, const struct sj_profile *profile, const uint64_t *node_bytes,
                      const struct sj_tally *tally)
{
    const struct sj_geometry *geometry = profile->geometry;
    uint64_t left[SJ_MAX_NODES];
    struct words words = {""};

    memcpy(left, node_bytes, geometry->count * sizeof(*left));
    for (int shown = 0; shown <= 3; shown++) {
        size_t node = heaviest_of(left, geometry->count);
        double percent = 100 * ratio_of((double)left[node], (double)sj_tally_bytes(tally)).value;
        if (percent < 0.5)
            break;
        words = words_of(shown == 3 ? "%s%s..." : "%s%s%d:%.0f%%", words.text, shown ? " " : "",
                         geometry->nodes[node].id, percent);
        left[node] = 0;
    }
    put(row, words.text);
}

static int shown_if(bool shown)
{
    return shown ? RIGHT : SCOLS_FL_HIDDEN;
}

static const char *share_title(const struct sj_profile *profile)
{
    return is_first_touch(profile) ? "TOUCHES" : "ACCESS";
}

struct libscols_table *hosts_table(const struct numa_report *report)
{
    static const struct column columns[] = {
        {"HOST", 0},     {"METHOD", 0},      {"SCORE", RIGHT}, {"SAMPLES", RIGHT},
        {"LOST", RIGHT}, {"TRAFFIC", RIGHT}, {"%RMA", RIGHT},  {"%PLACED LOCAL", RIGHT},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));

    for (size_t i = 0; i < report->count; i++) {
        const struct sj_profile *profile = report->profiles[i];
        struct row row = {scols_table_new_line(table, NULL), 0};
        bool sampled = profile->method != SJ_METHOD_AUTO;

        put(&row, words_of("%s%s", profile->host, *profile->partial ? " (partial)" : "").text);
        put(&row, is_first_touch(profile) ? "first touch"
                  : sampled               ? sj_method_name(profile->method)
                                          : "");
        put_figure(&row, "%.2f", 1, score_of(profile, &profile->total));
        put_figure(&row, "%.0f", 1, (struct sj_maybe){sampled, (double)profile->total.samples});
        put_figure(&row, "%.0f", 1,
                   (struct sj_maybe){sampled, (double)profile->counts[SJ_COUNT_LOST]});
        put_size(&row, sj_profile_has_traffic(profile), sj_tally_bytes(&profile->total));
        put_figure(&row, "%.1f", 100, remote_share_of(&profile->total));
        put_figure(&row, "%.1f", 100, placed_share_of(profile));
    }
    return table;
}

static void add_matrix_row(struct libscols_table *table, const struct sj_profile *profile,
                           size_t from)
{
    const struct sj_geometry *geometry = profile->geometry;
    bool wide = geometry->count > WIDE_MATRIX_NODES;
    struct row rows[3];

    for (int i = 0; i < (wide ? 3 : 1); i++) {
        rows[i] = (struct row){scols_table_new_line(table, NULL), 0};
        put(&rows[i], i ? " " : words_of("SRC_%d", geometry->nodes[from].id).text);
    }
    for (size_t to = 0; to < geometry->count; to++) {
        uint64_t bytes = profile->matrix[from * geometry->count + to].bytes;
        struct words amount = amount_words(profile, bytes);
        struct sj_maybe distance = distance_of(geometry, from, to);
        struct words far = words_of(distance.known ? "%.0f" : "-", distance.value);
        struct words share = words_of("%.2f%%", 100 * share_of(profile, bytes).value);

        if (wide) {
            put(&rows[0], amount.text);
            put(&rows[1], far.text);
            put(&rows[2], share.text);
        } else {
            put(&rows[0], words_of("  %s|%s|%6s", amount.text, far.text, share.text).text);
        }
    }
}

struct libscols_table *matrix_table(const struct sj_profile *profile)
{
    const struct sj_geometry *geometry = profile->geometry;
    struct libscols_table *table = table_create(&(struct column){" ", 0}, 1);

    for (size_t to = 0; to < geometry->count; to++)
        scols_table_new_column(table, words_of("DST_%d", geometry->nodes[to].id).text, 0, RIGHT);
    for (size_t from = 0; from < geometry->count; from++)
        if (sj_profile_node_tally(profile, (int)from).samples ||
            (geometry->count <= WIDE_MATRIX_NODES && geometry->nodes[from].socket >= 0))
            add_matrix_row(table, profile, from);
    return table;
}

struct libscols_table *nodes_table(const struct sj_profile *profile)
{
    int sampled = shown_if(profile->total.samples);
    const struct column columns[] = {
        {"NID", RIGHT},
        {"RMA(Die)", sampled},
        {"RMA(Skt)", sampled},
        {"RMA(Mem)", shown_if(profile->total.bytes[SJ_REACH_OTHER])},
        {"LMA", sampled},
        {"%RMA", sampled},
        {"PLACED", shown_if(profile->has_placement)},
        {"MEM(all)", RIGHT},
        {"MEM(free)", RIGHT},
        {"%MEM", RIGHT},
        {"%CPU", RIGHT},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));

    for (size_t i = 0; i < profile->geometry->count; i++) {
        const struct sj_geometry_node *node = &profile->geometry->nodes[i];
        struct sj_tally tally = sj_profile_node_tally(profile, (int)i);
        struct row row = {scols_table_new_line(table, NULL), 0};

        put(&row, words_of("%d", node->id).text);
        put_reaches(&row, profile, &tally);
        put_size(&row, true, profile->node_placed_bytes[i]);
        put_size(&row, node->total_bytes, node->total_bytes);
        put_size(&row, node->total_bytes, node->free_bytes);
        put_figure(&row, "%.1f", 100,
                   ratio_of((double)sj_excess(node->total_bytes, node->free_bytes),
                            (double)node->total_bytes));
        put_figure(&row, "%.1f", 100,
                   cpus_of(profile, profile->has_cpu_time, profile->node_cpu_ns[i]));
    }
    return table;
}

static struct libscols_line *add_actor(struct libscols_table *table, struct libscols_line *parent,
                                       const struct sj_profile *profile,
                                       const struct sj_actor *actor)
{
    struct row row = {scols_table_new_line(table, parent), 0};

    put(&row, actor->tid < 0 ? "" : words_of("%d", actor->tid).text);
    put_figure(&row, "%.2f", 1, score_of(profile, &actor->tally));
    put_figure(&row, "%.2f%%", 100, share_of(profile, sj_tally_bytes(&actor->tally)));
    put_reaches(&row, profile, &actor->tally);
    put(&row,
        words_of(parent ? "%" PRIu64 : "%" PRIu64 "|%u", actor->migrations, actor->threads).text);
    put_figure(&row, "%.1f", 100, cpus_of(profile, actor->has_cpu_time, actor->cpu_ns));
    if (parent)
        put(&row, " ");
    else
        put_nodes(&row, profile, actor->node_bytes, &actor->tally);
    put(&row, actor->command);
    return row.line;
}

struct libscols_table *processes_table(const struct sj_profile *profile, struct numa_top top)
{
    const struct column columns[] = {
        {"PID", SCOLS_FL_TREE},
        {"SCORE", RIGHT},
        {share_title(profile), RIGHT},
        {"RMA(Die)", RIGHT},
        {"RMA(Skt)", RIGHT},
        {"RMA(Mem)", shown_if(profile->total.bytes[SJ_REACH_OTHER])},
        {"LMA", RIGHT},
        {"%RMA", RIGHT},
        {"MIGRATED", RIGHT},
        {"%CPU", RIGHT},
        {"NODES", 0},
        {"COMMAND", 0},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));
    const void **processes = ranked_rows(profile, SJ_LIST_PROCESSES);
    const void **threads = ranked_rows(profile, SJ_LIST_THREADS);

    for (size_t i = 0; i < top.processes && processes[i]; i++) {
        const struct sj_actor *process = processes[i];
        struct libscols_line *line = add_actor(table, NULL, profile, process);
        uint32_t left = process->threads > 1 ? top.threads : 0;

        for (size_t j = 0; left && threads[j]; j++) {
            const struct sj_actor *thread = threads[j];
            if (thread->pid == process->pid && add_actor(table, line, profile, thread))
                left--;
        }
    }
    free(processes);
    free(threads);
    return table;
}

struct libscols_table *areas_table(const struct sj_profile *profile, struct numa_top top)
{
    const struct column columns[] = {
        {"PID", 0},      {"ADDRESS", RIGHT},
        {"SIZE", RIGHT}, {share_title(profile), RIGHT},
        {"%RMA", RIGHT}, {"LATENCY", shown_if(!is_first_touch(profile))},
        {"NODES", 0},    {"MAPPING", 0},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));
    const void **areas = ranked_rows(profile, SJ_LIST_AREAS);

    for (size_t i = 0; i < top.processes && areas[i]; i++) {
        const struct sj_area *area = areas[i];
        struct row row = {scols_table_new_line(table, NULL), 0};

        put(&row, area->pid < 0 ? "" : words_of("%d", area->pid).text);
        put(&row, words_of("%" PRIx64, area->start).text);
        put_size(&row, true, sj_excess(area->end, area->start));
        put_figure(&row, "%.2f%%", 100, share_of(profile, sj_tally_bytes(&area->tally)));
        put_figure(&row, "%.1f", 100, remote_share_of(&area->tally));
        put_figure(&row, "%.0f", 1, latency_of(area));
        put_nodes(&row, profile, area->node_bytes, &area->tally);
        put(&row, area->name);
    }
    free(areas);
    return table;
}
