/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile's matrix as a heat map. */
#include "sjoule/numa/heat_map.h"

#include <math.h>

#include "base/units.h"
#include "sjoule/html.h"
#include "sjoule/numa/figures.h"

/* Past this many nodes a cell holds its share alone, and the rest shows on hovering. */
#define ROOMY_NODES 8

static const char style[] =
    "<style>\n"
    ".heat{overflow-x:auto}.heat table{border-collapse:separate;border-spacing:2px}\n"
    ".heat th{padding:.2em .4em;white-space:nowrap}\n"
    ".heat td{width:6.2em;height:4.1em;padding:0;text-align:center;white-space:nowrap;"
    "border-radius:4px;line-height:1.25;background:var(--tile);color:var(--faint)}\n"
    ".heat small{display:block;font-size:.78em}\n"
    ".heat .dense td{width:3.9em;min-width:3em;height:2.5em;font-size:.85em}\n"
    ".heat .edge{border-left:6px solid var(--paper)}\n"
    ".heat tr.edge>*{border-top:6px solid var(--paper)}\n"
    ".key{display:inline-block;width:4em;height:.8em;border-radius:2px;margin-right:.3em}\n"
    "</style>\n";

struct shade {
    const char *name;
    double pale[3], deep[3];
};

/* Blue and orange, which colour-blind readers can tell apart. */
static const struct shade shades[] = {
    {"local", {222, 236, 247}, {0, 84, 147}},
    {"remote", {254, 236, 214}, {176, 62, 0}},
};

static struct words colour_of(const struct shade *shade, double heat)
{
    long rgb = 0;

    for (int i = 0; i < 3; i++)
        rgb = rgb << 8 | lround(shade->pale[i] + heat * (shade->deep[i] - shade->pale[i]));
    return words_of("#%06lx", rgb);
}

/* A gap sets sockets apart, where a socket has several nodes. */
static const char *edge_of(const struct sj_geometry *geometry, size_t node)
{
    const struct sj_geometry_node *nodes = geometry->nodes;

    return node > 1 && nodes[0].socket == nodes[1].socket &&
                   nodes[node].socket != nodes[node - 1].socket
               ? " class=edge"
               : "";
}

static void draw_cell(FILE *out, const struct sj_profile *profile, size_t from, size_t to,
                      uint64_t most)
{
    const struct sj_geometry *geometry = profile->geometry;
    uint64_t bytes = profile->matrix[from * geometry->count + to].bytes;
    double heat = ratio_of((double)bytes, (double)most).value;
    double percent = 100 * share_of(profile, bytes).value;
    struct sj_maybe distance = distance_of(geometry, from, to);
    struct words far =
        distance.known ? words_of("distance %.0f", distance.value) : (struct words){""};
    struct words amount = words_of("%s%s", amount_words(profile, bytes).text,
                                   !is_first_touch(profile)          ? ""
                                   : touches_of(profile, bytes) == 1 ? " touch"
                                                                     : " touches");

    fprintf(out, "<td%s title='CPUs of node %d, memory of node %d: %s, %.2f%%%s%s'",
            edge_of(geometry, to), geometry->nodes[from].id, geometry->nodes[to].id, amount.text,
            percent, distance.known ? ", " : "", far.text);
    if (bytes)
        fprintf(out, " style='background:%s;color:%s'><b>%s</b>",
                colour_of(&shades[from != to], heat).text, heat > 0.65 ? "#fff" : "#111",
                percent < 0.05 ? "&lt;0.1%" : words_of("%.1f%%", percent).text);
    else
        fputs(">0", out);
    if (geometry->count <= ROOMY_NODES)
        fprintf(out, "<small>%s</small><small>%s</small>", bytes ? amount.text : "", far.text);
    fputs("</td>\n", out);
}

static void draw_key(FILE *out, const struct sj_profile *profile, uint64_t most)
{
    fputs("<p class=note>", out);
    for (size_t i = 0; i < SJ_COUNT(shades); i++)
        fprintf(out,
                "<span class=key style='background:linear-gradient(90deg,%s,%s)'></span>%s &ensp;",
                colour_of(&shades[i], 0).text, colour_of(&shades[i], 1).text, shades[i].name);
    fprintf(out, "Share of all %s, from 0 to %.1f%%.%s</p>\n",
            is_first_touch(profile) ? "first touches, which are no traffic" : "sampled traffic",
            100 * share_of(profile, most).value,
            profile->geometry->count > ROOMY_NODES ? " Point at a cell for amount and distance."
                                                   : "");
}

void numa_heat_map(FILE *out, const struct sj_profile *profile)
{
    const struct sj_geometry *geometry = profile->geometry;
    size_t count = geometry->count;
    uint64_t most = 0;

    if (!profile->total.samples) {
        html_element(out, "p class=note", "No access to memory was sampled.");
        return;
    }
    for (size_t i = 0; i < count * count; i++)
        most = sj_max(most, profile->matrix[i].bytes);
    fprintf(out,
            "%s<div class=heat><table%s>\n<tr><th><th colspan=%zu>Memory of node (DST)</tr>\n"
            "<tr><th>CPUs of node (SRC)",
            style, count > ROOMY_NODES ? " class=dense" : "", count);
    for (size_t to = 0; to < count; to++)
        fprintf(out, "<th scope=col%s>%d", edge_of(geometry, to), geometry->nodes[to].id);
    fputs("</tr>\n", out);
    for (size_t from = 0; from < count; from++) {
        if (geometry->nodes[from].socket < 0 && !sj_profile_node_tally(profile, (int)from).samples)
            continue;
        fprintf(out, "<tr%s><th scope=row style='text-align:right'>%d</th>\n",
                edge_of(geometry, from), geometry->nodes[from].id);
        for (size_t to = 0; to < count; to++)
            draw_cell(out, profile, from, to, most);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
    draw_key(out, profile, most);
}
