/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report for people: the same parts in the terminal and on a page. */
#include <time.h>

#include "base/units.h"
#include "sjoule/chart.h"
#include "sjoule/html.h"
#include "sjoule/numa/heat_map.h"
#include "sjoule/numa/remarks.h"
#include "sjoule/numa/tables.h"

struct layout {
    const struct numa_report *report;
    struct numa_top top;
    FILE *page; /* NULL for the terminal */
    bool brief;
};

enum style {
    HOST,
    HEADING,
    PLAIN,
    WARNING,
    NOTE
};

static void say(const struct layout *layout, enum style style, const char *text)
{
    static const char *const tags[] = {
        [HOST] = "h2 style='font-size:1.4em;border-top:2px solid var(--rule);padding-top:.8em'",
        [HEADING] = "h2",
        [PLAIN] = "p style='margin:.15em 0'",
        [WARNING] = "p class=warning",
        [NOTE] = "p class=note",
    };

    if (!*text || (style == NOTE && layout->brief))
        return;
    if (layout->page) {
        html_element(layout->page, tags[style], "%s", text);
        return;
    }
    /* A table shows control characters as escapes. */
    struct libscols_table *table = table_create(&(struct column){"", 0}, 1);
    scols_table_enable_noheadings(table, 1);
    table_cell(scols_table_new_line(table, NULL), 0, style == HOST ? "== %s" : "%s", text);
    if (style <= HEADING)
        putchar('\n');
    table_print(table);
}

static void show(const struct layout *layout, struct libscols_table *table)
{
    if (layout->page)
        html_table(layout->page, table);
    else
        table_print(table);
}

static struct html_tile tile_of(const char *label, const char *format, double value)
{
    struct html_tile tile = {.label = label};

    snprintf(tile.value, sizeof(tile.value), format, value);
    return tile;
}

static void headline(const struct layout *layout, const struct numa_report *report)
{
    struct numa_whole whole = whole_of(report);
    bool touches = whole.method == SJ_METHOD_FAULTS;
    const char *score = touches ? "First-touch score" : "NUMA score";
    struct html_tile tiles[4];
    size_t count = 0;

    if (!layout->page) {
        if (whole.score.known)
            printf("%s: %.2f (1 is all local, 0 all at the greatest distance)\n", score,
                   whole.score.value);
        return;
    }
    if (whole.method != SJ_METHOD_AUTO) {
        tiles[count++] = tile_of(score, whole.score.known ? "%.2f" : "-", whole.score.value);
        tiles[count++] =
            tile_of(touches ? "Remote first touches" : "Remote accesses",
                    whole.remote_share.known ? "%.1f%%" : "-", 100 * whole.remote_share.value);
        tiles[count++] =
            tile_of(touches ? "Samples" : "Samples from memory", "%.0f", (double)whole.samples);
    }
    if (whole.placed_share.known)
        tiles[count++] = tile_of("Memory placed locally", "%.1f%%", 100 * whole.placed_share.value);
    html_tiles(layout->page, tiles, count);
}

static void say_when(const struct layout *layout, const struct sj_profile *profile)
{
    struct words words = *profile->host ? words_of("Host %s, ", profile->host) : (struct words){""};
    time_t start = (time_t)profile->start_time;
    char date[48];
    struct tm tm;

    words = words_of("%s%zu NUMA node%s", words.text, profile->geometry->count,
                     profile->geometry->count == 1 ? "" : "s");
    if (profile->duration_ns >= 50 * SJ_MS)
        words = words_of("%s, %.1f s", words.text, (double)profile->duration_ns / SJ_SECOND);
    if (start && localtime_r(&start, &tm) && strftime(date, sizeof(date), "%F %T %Z", &tm))
        words = words_of("%s, %s", words.text, date);
    say(layout, PLAIN, words_of("%s.", words.text).text);
}

static void show_remarks(const struct layout *layout, const struct sj_profile *profile)
{
    struct words advice = advice_remark(profile);

    if (*profile->partial)
        say(layout, WARNING, words_of("Partial: %s", profile->partial).text);
    say(layout, WARNING, no_score_remark(profile).text);
    say(layout, WARNING, coverage_remark(profile).text);
    if (*advice.text)
        say(layout, WARNING, words_of("Advice: %s", advice.text).text);
    say_when(layout, profile);
    if (!layout->brief || is_first_touch(profile))
        say(layout, profile->method == SJ_METHOD_AUTO ? WARNING : PLAIN,
            method_remark(profile).text);
    say(layout, PLAIN, samples_remark(profile).text);
    say(layout, PLAIN, placement_remark(profile).text);
}

static void show_matrix(const struct layout *layout, const struct sj_profile *profile)
{
    say(layout, HEADING,
        is_first_touch(profile) ? "First touches between nodes" : "Traffic between nodes");
    if (layout->page) {
        numa_heat_map(layout->page, profile);
        return;
    }
    table_print(matrix_table(profile));
    say(layout, NOTE,
        words_of("SRC is the CPU's node, DST the memory's. A cell is %s|distance|share%s.",
                 is_first_touch(profile) ? "touches" : "traffic",
                 profile->geometry->count > WIDE_MATRIX_NODES ? ", from top to bottom" : "")
            .text);
}

static void show_scores(const struct layout *layout, const struct sj_profile *profile)
{
    struct chart_point points[SJ_TIMELINE_SLOTS];

    if (!layout->page || !profile->scored || !profile->scores.count)
        return;
    for (unsigned i = 0; i < profile->scores.count; i++)
        points[i].figure = slot_of(profile, &profile->scores, i, &points[i].seconds);
    say(layout, HEADING, "Score over time");
    chart_line(layout->page, "1 is all local, 0 all at the greatest distance", 1, points,
               profile->scores.count);
}

static void show_nodes(const struct layout *layout, const struct sj_profile *profile)
{
    say(layout, HEADING, "Nodes");
    show(layout, nodes_table(profile));
    if (profile->total.samples)
        say(layout, NOTE,
            words_of("%s by the node's CPUs: LMA local, RMA(Die) same socket, RMA(Skt) other "
                     "socket%s.",
                     is_first_touch(profile) ? "First touches" : "Traffic",
                     profile->total.bytes[SJ_REACH_OTHER] ? ", RMA(Mem) nodes without CPUs" : "")
                .text);
    if (profile->has_placement)
        say(layout, NOTE, "PLACED is anonymous and shared memory, at the peak that was seen.");
}

/* False if the list is empty. */
static bool begin_list(const struct layout *layout, const struct sj_profile *profile,
                       enum sj_list list, const char *title)
{
    size_t rows = sj_profile_rows(profile, list);

    if (rows)
        say(layout, HEADING,
            words_of(rows > layout->top.processes ? "%s, %u of %zu" : "%s", title,
                     layout->top.processes, rows)
                .text);
    if (profile->overflowed[list])
        say(layout, NOTE, "There were too many to keep: light ones are missing or counted short.");
    return rows;
}

static void show_profile(const struct layout *layout, const struct sj_profile *profile)
{
    show_remarks(layout, profile);
    if (profile->total.samples) {
        show_matrix(layout, profile);
        show_scores(layout, profile);
    }
    show_nodes(layout, profile);
    if (begin_list(layout, profile, SJ_LIST_PROCESSES, "Top processes and threads")) {
        show(layout, processes_table(profile, layout->top));
        say(layout, NOTE, "MIGRATED is moves between nodes|threads. NODES is where the memory is.");
    }
    if (begin_list(layout, profile, SJ_LIST_AREAS, "Hottest memory areas")) {
        show(layout, areas_table(profile, layout->top));
        if (!is_first_touch(profile))
            say(layout, NOTE, "LATENCY is the mean, in cycles.");
    }
}

/* The score, else the local share of placement, else more than either. */
static double locality_of(const struct sj_profile *profile)
{
    struct sj_maybe score = score_of(profile, &profile->total), placed = placed_share_of(profile);

    return score.known ? score.value : placed.known ? placed.value : 2;
}

static bool is_among_worst(const struct numa_report *report, size_t index)
{
    double own = locality_of(report->profiles[index]);
    size_t worse = 0;

    for (size_t i = 0; i < report->count && worse < MAX_HOSTS_IN_FULL; i++) {
        double other = locality_of(report->profiles[i]);
        worse += other < own || (other == own && i < index);
    }
    return worse < MAX_HOSTS_IN_FULL;
}

static void show_report(struct layout *layout)
{
    const struct numa_report *report = layout->report;

    layout->top = numa_top_or_few(layout->top);
    headline(layout, report);
    if (report->count == 1) {
        show_profile(layout, report->profiles[0]);
        return;
    }
    say(layout, HEADING, words_of("%zu hosts", report->count).text);
    show(layout, hosts_table(report));
    if (report->count > MAX_HOSTS_IN_FULL)
        say(layout, NOTE, "The least local hosts follow in full; --node shows any other.");
    for (size_t i = 0; i < report->count; i++) {
        if (!is_among_worst(report, i))
            continue;
        say(layout, HOST, report->profiles[i]->host);
        headline(layout, &(struct numa_report){.count = 1, .profiles = &report->profiles[i]});
        show_profile(layout, report->profiles[i]);
    }
}

void numa_print_text(const struct numa_report *report, struct numa_top top, unsigned interval)
{
    struct layout layout = {report, top, NULL, interval != 0};

    say(&layout, PLAIN,
        words_of(interval ? "== NUMA report of %s, interval %u" : "== NUMA summary of %s",
                 report->subject, interval)
            .text);
    show_report(&layout);
    if (interval)
        putchar('\n');
}

void numa_print_html(FILE *out, const struct numa_report *report, struct numa_top top)
{
    html_begin(out, words_of("NUMA report of %s", report->subject).text);
    fputs("<style>.scroll{font-size:.88em}.scroll th,.scroll td{padding:.25em .55em}</style>\n",
          out);
    show_report(&(struct layout){report, top, out, false});
    html_end(out);
}
