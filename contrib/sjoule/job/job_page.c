/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's summary as one page. */
#include "sjoule/chart.h"
#include "sjoule/html.h"
#include "sjoule/job/summary.h"

#define MAX_TILES 8

static const char style[] =
    "<style>.facts{display:flex;flex-wrap:wrap;gap:1em 2.5em;align-items:start}"
    ".facts table{flex:1 1 24em}.facts th{text-align:left;vertical-align:baseline;"
    "white-space:nowrap;padding:.15em 1em .15em 0;width:6.5em}"
    ".facts td{overflow-wrap:anywhere;vertical-align:baseline}</style>\n";

struct tiles {
    struct html_tile at[MAX_TILES];
    size_t count;
};

static void add_tile(struct tiles *tiles, const char *label, bool known, struct words value)
{
    struct html_tile *tile = &tiles->at[tiles->count];

    tile->label = label;
    snprintf(tile->value, sizeof(tile->value), "%s", value.text);
    tiles->count += known;
}

static void print_tiles(const struct summary *summary)
{
    const struct run_usage *usage = &summary->sum.usage;
    const struct sj_maybe *impact = summary->impact.of;
    struct sj_maybe watts = summary->sum.average_watts, score = run_numa_score(usage);
    double whole = summary_broken_down(summary);
    struct tiles tiles = {0};

    add_tile(&tiles, summary->sum.end ? "Energy" : "Energy so far", usage->joules.known,
             usage->joules.value < JOULES_PER_KWH / 10
                 ? joules_words(usage->joules.value)
                 : round_words(usage->joules.value / JOULES_PER_KWH, "kWh"));
    add_tile(&tiles, "Average power", watts.known, words_of("%.0f W", watts.value));
    add_tile(&tiles, "Idle share", usage->tres[SJ_TRES_IDLE].known && whole > 0,
             words_of("%.0f%%", 100 * usage->tres[SJ_TRES_IDLE].value / whole));
    add_tile(&tiles, "CO2e", impact[SJ_FACTOR_CARBON].known,
             carbon_words(impact[SJ_FACTOR_CARBON].value));
    if (impact[SJ_FACTOR_PRICE].known)
        add_tile(&tiles, "Cost", true,
                 cost_words(impact[SJ_FACTOR_PRICE].value, factors_currency(summary->factors)));
    add_tile(&tiles, "NUMA score", score.known, words_of("%.2f", score.value));
    html_tiles(stdout, tiles.at, tiles.count);
}

static void print_facts(struct libscols_table *facts)
{
    puts("<table>");
    for (size_t i = 0; i < scols_table_get_nlines(facts); i++) {
        struct libscols_line *row = scols_table_get_line(facts, i);
        puts("<tr>");
        html_element(stdout, "th", "%s", scols_cell_get_data(scols_line_get_cell(row, 0)));
        html_element(stdout, "td", "%s", scols_cell_get_data(scols_line_get_cell(row, 1)));
        puts("</tr>");
    }
    puts("</table>");
    scols_unref_table(facts);
}

static void print_breakdown(const struct summary *summary)
{
    const struct run_usage *usage = &summary->sum.usage;
    struct libscols_table *table = parts_table(summary);
    double scale = usage->joules.value < JOULES_PER_KWH ? 1 : JOULES_PER_KWH;
    struct chart_bar bars[SJ_PARTS];
    size_t count = 0;

    for (int part = 0; part < SJ_PARTS; part++)
        if (usage->tres[part].known)
            bars[count++] =
                (struct chart_bar){part_title(part), {sj_known(usage->tres[part].value / scale)}};
    if (count) {
        html_element(stdout, "h2", "Breakdown");
        chart_bars(stdout, scale > 1 ? "kWh" : "joules", NULL, 1, bars, count);
    }
    html_table(stdout, table);
}

static void print_items(const char *title, struct libscols_table *table, size_t left_out)
{
    if (scols_table_get_nlines(table))
        html_element(stdout, "h2", "%s", title);
    html_table(stdout, table);
    if (left_out)
        html_element(stdout, "p class=note", "%zu more, with less energy; --all shows them.",
                     left_out);
}

void summary_print_page(const struct summary *summary, const char *profile_directory)
{
    struct words caveat = summary_caveat(summary);
    const char *gap;
    size_t left_out;

    html_begin(stdout, words_of("Energy of job %s", summary_label(summary).text).text);
    fputs(style, stdout);
    print_tiles(summary);
    if (*caveat.text)
        html_element(stdout, "p class=warning", "%s", caveat.text);
    for (size_t i = 0; summary->factors && (gap = factors_gap(summary->factors, i)); i++)
        html_element(stdout, "p class=warning", "%s", gap);
    puts("<div class=facts>");
    print_facts(job_facts(summary));
    print_facts(energy_facts(summary));
    puts("</div>");
    print_breakdown(summary);
    profiles_print(stdout, summary, profile_directory);
    struct libscols_table *table = runs_table(summary, &left_out);
    print_items("Runs", table, left_out);
    table = steps_table(summary, &left_out);
    print_items("Steps", table, left_out);
    html_end(stdout);
}
