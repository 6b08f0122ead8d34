/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The channels of an accelerator's hwmon folder. Only names and labels are looked at. */
#include "sensors/board.h"

#include <string.h>

#include "base/text.h"
#include "sensors/accelerator.h"
#include "sensors/recipe.h"

static void find_cap(const struct sj_probe *probe, const struct sj_board *board, int channel,
                     struct sj_recipe *recipe)
{
    static const char *const limits[] = {"cap", "max"};
    const int channels[] = {channel, 1};

    for (size_t i = 0; i < SJ_COUNT(channels) * SJ_COUNT(limits); i++) {
        int number = channels[i / SJ_COUNT(limits)];
        const char *limit = limits[i % SJ_COUNT(limits)];
        if (sj_root_exists(probe->root, "%s/power%d_%s", board->folder, number, limit)) {
            sj_recipe_file(recipe, SJ_FIGURE_CAP, 1e-6, "power%d_%s", number, limit);
            return;
        }
    }
}

static struct sj_recipe health_recipe(const struct sj_probe *probe, const struct sj_board *board)
{
    struct sj_names heat = sj_root_list(probe->root, "temp[0-9]*_input", "%s", board->folder);
    struct sj_recipe recipe = {.in_sysfs = true};

    for (size_t i = 0; i < sj_min(heat.count, 2); i++)
        sj_recipe_file(&recipe, SJ_FIGURE_CELSIUS + i, 1e-3, "%s", heat.names[i]);
    sj_names_free(&heat);
    if (sj_root_exists(probe->root, "%s/fan1_input", board->folder))
        sj_recipe_file(&recipe, SJ_FIGURE_FAN, 1, "fan1_input");
    snprintf(recipe.device, sizeof(recipe.device), "%s", board->parent);
    snprintf(recipe.pids, sizeof(recipe.pids), "%s", board->pids);
    return recipe;
}

static bool is_whole(const struct sj_probe *probe, const struct sj_board *board, const char *type,
                     int channel)
{
    char label[64];

    return sj_root_line(probe->root, label, sizeof(label), "%s/%s%d_label", board->folder, type,
                        channel) == 0 &&
           (strcmp(label, "card") == 0 || strcasestr(label, "total"));
}

static void add_channel(struct sj_probe *probe, const struct sj_board *board, const char *file,
                        struct sj_recipe recipe)
{
    bool gauge = *file == 'p';
    const char *type = gauge ? "power" : "energy";
    char path[SJ_PATH_BYTES];
    int channel;

    if (!sj_after_number(file, type, &channel))
        return;
    recipe.gauge_watts = gauge ? 1e-6 : 0;
    find_cap(probe, board, channel, &recipe);
    snprintf(path, sizeof(path), "%s/%s", board->folder, file);
    enum sj_rank rank = is_whole(probe, board, type, channel) ? SJ_RANK_BOARD : SJ_RANK_CHANNEL;
    struct sj_sensor *sensor = sj_probe_add_device(probe, rank, board->kind, &board->device, path);
    if (board->in_package)
        sj_sensor_only_show(sensor, "inside the CPU package");
    sj_sensor_attach_recipe(probe, sensor, &recipe);
}

void sj_probe_add_board(struct sj_probe *probe, const struct sj_board *board)
{
    /* A counter misses nothing between two reads, and an average less than a sample does. */
    static const char *const patterns[] = {"energy[0-9]*_input", "power[0-9]*_average",
                                           "power[0-9]*_input"};
    struct sj_recipe recipe = health_recipe(probe, board);
    struct sj_board keyed = *board;

    if (!sj_root_target(probe->root, board->parent, keyed.device.key, sizeof(keyed.device.key)))
        snprintf(keyed.device.key, sizeof(keyed.device.key), "%s", board->folder);
    for (size_t i = 0; i < SJ_COUNT(patterns); i++) {
        struct sj_names files = sj_root_list(probe->root, patterns[i], "%s", board->folder);
        for (size_t file = 0; file < files.count; file++)
            add_channel(probe, &keyed, files.names[file], recipe);
        sj_names_free(&files);
    }
}
