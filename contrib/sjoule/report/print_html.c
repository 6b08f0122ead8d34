/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A statement as one page, with charts. */

#include "base/units.h"
#include "sjoule/chart.h"
#include "sjoule/command.h"
#include "sjoule/html.h"
#include "sjoule/report/fields.h"
#include "sjoule/report/print.h"

#define MAX_BARS 15
#define UNSPLIT FIGURES

/* What the bars of a chart are stacked from. */
struct stack {
    const char *unit, *names[CHART_MAX_PARTS];
    enum figure figures[CHART_MAX_PARTS];
    size_t count;
    double divisor;
};

static void add_tiles(const struct statement *statement)
{
    const char *currency = factors_currency(statement->factors);
    const struct {
        enum figure figure;
        const char *label, *unit;
    } wanted[] = {{FIGURE_JOULES, "Measured energy", "kWh"},
                  {FIGURE_IMPACT + SJ_FACTOR_PUE, "Facility energy", "kWh"},
                  {FIGURE_IMPACT + SJ_FACTOR_CARBON, "Emissions", "kg CO₂e"},
                  {FIGURE_IMPACT + SJ_FACTOR_PRICE, "Cost", currency},
                  {FIGURE_JOBS, "Jobs", ""}};
    struct html_tile tiles[SJ_COUNT(wanted)];
    size_t count = 0;

    for (size_t i = 0; i < SJ_COUNT(wanted); i++) {
        const struct field *field = field_of(statement, wanted[i].figure);
        if (!field)
            continue;
        struct sj_maybe total = field_value(field, &statement->total);
        int decimals =
            total.value >= 1000 && field->decimals == 3 ? 0 : field_decimals(statement, field);
        tiles[count] = (struct html_tile){wanted[i].label, "-"};
        if (total.known)
            snprintf(tiles[count].value, sizeof(tiles->value), "%.*f %s", decimals, total.value,
                     wanted[i].unit);
        count++;
    }
    html_tiles(stdout, tiles, count);
}

/* UNSPLIT is the energy of jobs whose breakdown is not known. */
static struct sj_maybe figure_of(const struct figures *figures, enum figure figure)
{
    struct sj_maybe rest = figures->of[figure == UNSPLIT ? FIGURE_JOULES : figure];

    for (int part = 0; figure == UNSPLIT && part < SJ_PARTS; part++)
        rest.value -= figures->of[FIGURE_PARTS + part].value;
    return rest;
}

static struct stack energy_stack(const struct statement *statement)
{
    static const char *const names[] = {"CPU", "DRAM", "GPU", "NPU", "Other", "No breakdown"};
    struct stack stack = {.unit = "kWh", .divisor = JOULES_PER_KWH};

    if (statement->of_nodes)
        return (struct stack){"kWh",
                              {"Jobs", "System", "Unallocated"},
                              {FIGURE_JOBS_JOULES, FIGURE_SYSTEM_JOULES, FIGURE_UNALLOCATED_JOULES},
                              3,
                              JOULES_PER_KWH};
    for (int part = 0; part <= SJ_PARTS; part++) {
        enum figure figure = part < SJ_PARTS ? FIGURE_PARTS + part : UNSPLIT;
        if (figure_of(&statement->total, figure).value > 0 || (figure == UNSPLIT && !stack.count)) {
            stack.names[stack.count] = names[part];
            stack.figures[stack.count++] = figure;
        }
    }
    return stack;
}

static void draw(const struct stack *stack, struct row *const *rows, size_t count,
                 __typeof__(chart_bars) *chart)
{
    struct chart_bar *bars = allocate(count, sizeof(*bars));

    for (size_t i = 0; i < count; i++) {
        bars[i].label = *rows[i]->keys[0] ? rows[i]->keys[0] : "-";
        for (size_t part = 0; part < stack->count; part++) {
            bars[i].parts[part] = figure_of(&rows[i]->figures, stack->figures[part]);
            bars[i].parts[part].value /= stack->divisor;
        }
    }
    chart(stdout, stack->unit, stack->names, stack->count, bars, count);
    free(bars);
}

/* By the first key alone, the largest first, and the smallest as one. */
static void chart_groups(const struct statement *statement)
{
    struct stack energy = energy_stack(statement);
    struct groups groups = {0};
    struct row *rows[MAX_BARS], others = {0};
    char label[32];

    for (size_t i = 0; i < statement->groups.count; i++) {
        const struct row *row = statement->groups.rows[i];
        figures_add(&groups_row(&groups, (const char *[MAX_KEYS]){row->keys[0]})->figures,
                    &row->figures);
    }
    groups_sort(&groups, true);
    size_t count = sj_min(groups.count, MAX_BARS);
    for (size_t i = 0; i < groups.count; i++) {
        bool folded = groups.count > MAX_BARS && i >= MAX_BARS - 1;
        rows[sj_min(i, MAX_BARS - 1)] = folded ? &others : groups.rows[i];
        if (folded)
            figures_add(&others.figures, &groups.rows[i]->figures);
    }
    snprintf(label, sizeof(label), "%zu others", groups.count - count + 1);
    others.keys[0] = label;
    html_element(stdout, "h2", "Energy by %s",
                 statement->keys[0] == KEY_QOS ? "QOS" : key_name(statement->keys[0]));
    draw(&energy, rows, count, chart_bars);
    groups_free(&groups);
}

static void chart_timeline(const struct statement *statement)
{
    const struct groups *timeline = &statement->timeline;
    const char *period = key_name(statement->timeline_key);
    struct stack energy = energy_stack(statement);
    struct stack carbon = {"kg CO₂e", {""}, {FIGURE_IMPACT + SJ_FACTOR_CARBON}, 1, 1};

    if (timeline->count < 2 && statement->keys[0] < KEY_DAY)
        return;
    html_element(stdout, "h2", "Energy by %s", period);
    draw(&energy, timeline->rows, timeline->count, chart_columns);
    if (statement->total.of[carbon.figures[0]].value > 0) {
        html_element(stdout, "h2", "Emissions by %s", period);
        draw(&carbon, timeline->rows, timeline->count, chart_columns);
    }
}

int print_statement_html(const struct statement *statement)
{
    const struct sj_maybe *total = statement->total.of;
    bool complete = total[FIGURE_MEASURED].value == total[FIGURE_JOBS].value;

    html_begin(stdout, statement_title(statement).text);
    html_element(stdout, "p", "%s", statement_range(statement).text);
    add_tiles(statement);
    html_element(stdout, complete ? "p" : "p class=warning", "%s.",
                 statement_coverage(statement).text);
    for (size_t i = 0; i < statement->nwarnings; i++)
        html_element(stdout, "p class=warning", "%s.", statement->warnings[i]);
    if (total[FIGURE_JOULES].known) {
        if (statement->keys[0] < KEY_DAY)
            chart_groups(statement);
        chart_timeline(statement);
    }
    if (statement->groups.count)
        html_element(stdout, "h2", "Figures");
    html_table(stdout, statement_table(statement));
    html_element(stdout, "p class=note", "Source: %s", statement->source);
    for (int i = 0; i < SJ_FACTORS; i++)
        if (*statement_factor(statement, i).text)
            html_element(stdout, "p class=note", "%s", statement_factor(statement, i).text);
    html_end(stdout);
    return EXIT_SUCCESS;
}
