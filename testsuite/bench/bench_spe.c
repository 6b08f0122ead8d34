/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an SPE recording to a report, against perf and against reading the file. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/units.h"
#include "bench/measure.h"
#include "support/recording.h"

#define MILLION 14706 /* repeats, of 68 records */

/* Of a million records, unless they say otherwise. */
static const struct {
    const char *name;
    struct recording recording;
} cases[] = {
    {"padded", {.repeat = MILLION}},
    {"padded, 10 million", {.repeat = 10 * MILLION}},
    {"unpadded", {.repeat = MILLION, .padding = PADDING_NONE, .reordered = true}},
    {"unpadded, 10 million", {.repeat = 10 * MILLION, .padding = PADDING_NONE, .reordered = true}},
    {"3,000 threads over 3 TB", {.repeat = MILLION, .threads = 1000, .scattered = true}},
    {"a switch for 2 records", {.repeat = MILLION, .switches = true}},
    {"random padding", {.repeat = MILLION, .padding = PADDING_RANDOM}},
};

static double run_case(size_t index, const char *sjoule, const struct tree *tree)
{
    const char *path = tree_file(tree, "/perf.data");
    struct recording recording = cases[index].recording;
    char goal[64];
    size_t size;

    recording.midr = MIDR_NEOVERSE_N1;
    void *data = recording_make(recording, &size);
    if (sj_replace_file(path, data, size, 0600, NULL) < 0)
        err(1, "%s", path);
    free(data);
    struct cost ours = command_cost(
        (const char *[]){sjoule, "numa", "--input", path, "--root", tree->path, NULL}, 7);
    struct cost perf = command_cost((const char *[]){"perf", "report", "-i", path, "--stdio",
                                                     "--itrace=M", "--mem-mode", "-s", "mem", NULL},
                                    recording.repeat > MILLION ? 1 : 3);
    struct cost cat = command_cost((const char *[]){"cat", path, NULL}, 3);
    snprintf(goal, sizeof(goal), "SPE, %s, 10x perf report", cases[index].name);
    judge(perf.wall_ms >= 10 * ours.wall_ms, goal,
          "%.1fx (%.0f against %.0f ms; %.1fx in CPU time; %.1fx as long as cat)",
          perf.wall_ms / ours.wall_ms, ours.wall_ms, perf.wall_ms, perf.cpu_ms / ours.cpu_ms,
          ours.wall_ms / cat.wall_ms);
    return ours.wall_ms;
}

int main(int argc, char **argv)
{
    struct tree tree = tree_create();
    double ms[SJ_COUNT(cases)];

    recording_add_machine(&tree);
    for (size_t i = 0; i < SJ_COUNT(cases); i++)
        ms[i] = run_case(i, argc > 1 ? argv[1] : "sjoule", &tree);
    judge_growth("numa --input, 1 to 10 million records", ms[0], ms[1]);
    tree_remove(&tree);
    return 0;
}
