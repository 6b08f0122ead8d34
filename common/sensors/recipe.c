/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a sensor and its health from text files. */
#include "sensors/recipe.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "sensors/accelerator.h"

#define TEXT_BYTES 4096
#define WORD_BYTES 32
#define SEPARATORS " \t\r,"
#define MAX_MICROWATTS 1e18

/* After those of the figures. */
enum file {
    OWN = SJ_FIGURES,
    STATUS,
    FILES
};

struct reader {
    struct sj_recipe recipe; /* first, so that it too is the context */
    int fds[FILES];          /* or -1 */
};

static bool word_at(const char *text, unsigned index, char word[WORD_BYTES])
{
    size_t length = 0;

    for (unsigned i = 0; i <= index; i++) {
        text += length + strspn(text + length, SEPARATORS);
        length = strcspn(text, SEPARATORS "\n");
    }
    snprintf(word, WORD_BYTES, "%.*s", (int)length, text);
    return length && length < WORD_BYTES;
}

static bool number_at(const char *text, unsigned index, double *value)
{
    char word[WORD_BYTES], *end;

    if (!word_at(text, index, word) || word[strspn(word, "-.0123456789")])
        return false;
    *value = strtod(word, &end);
    return !*end;
}

static bool take_raw(const struct sj_recipe *recipe, const char *text, uint64_t *raw)
{
    char word[WORD_BYTES];
    double counts;

    if (!(recipe->gauge_watts > 0))
        return word_at(text, recipe->index, word) && sj_parse_u64(word, raw);
    if (!number_at(text, recipe->index, &counts) || counts < 0)
        return false;
    double microwatts = counts * recipe->gauge_watts * 1e6 + 0.5;
    *raw = (uint64_t)(microwatts < MAX_MICROWATTS ? microwatts : MAX_MICROWATTS);
    return true;
}

static int open_file(const struct sj_sensor *sensor, size_t which)
{
    const struct sj_recipe *recipe = sensor->context;

    if (which == OWN)
        return sj_root_open(sensor->root, "%s", sensor->id);
    if (which == STATUS)
        return sj_root_open(sensor->root, "%s/" SJ_POWER_STATUS, recipe->device);
    return sj_root_open(sensor->root, "%.*s/%s", sj_folder_length(sensor->id), sensor->id,
                        recipe->figures[which].field.file);
}

/* Opening costs several reads, so an attribute stays open for as long as it exists. Those of a
 * driver that was unloaded give ENODEV. The text is empty on failure. */
static int read_file(const struct sj_sensor *sensor, size_t which, char text[TEXT_BYTES])
{
    struct reader *reader = sensor->context;
    int *fd = &reader->fds[which];
    struct stat status;
    bool linked = *fd >= 0 && fstat(*fd, &status) == 0 && status.st_nlink;
    ssize_t length = linked ? pread(*fd, text, TEXT_BYTES - 1, 0) : -1;

    if (!linked || (length < 0 && errno == ENODEV)) {
        sj_close(*fd);
        *fd = open_file(sensor, which);
        length = *fd < 0 ? -1 : read(*fd, text, TEXT_BYTES - 1);
    }
    text[length < 0 ? 0 : length] = '\0';
    if (length < 0 || !reader->recipe.in_sysfs) {
        sj_close(*fd);
        *fd = -1;
    }
    return length < 0 ? -1 : 0;
}

static void close_files(void *context)
{
    const struct reader *reader = context;

    for (size_t i = 0; i < FILES; i++)
        sj_close(reader->fds[i]);
}

static struct sj_maybe read_figure(const struct sj_sensor *sensor, const char *own, size_t which)
{
    const struct sj_recipe *recipe = sensor->context;
    const struct sj_recipe_figure *figure = &recipe->figures[which];
    char other[TEXT_BYTES];
    double value;

    if (*figure->field.file)
        read_file(sensor, which, other);
    if (!number_at(*figure->field.file ? other : own, figure->field.index, &value))
        return (struct sj_maybe){0};
    return sj_known(value * figure->scale);
}

static void read_pids(const struct sj_root *root, const char *path, struct sj_health *health)
{
    char text[TEXT_BYTES];
    uint64_t pid;

    sj_root_text(root, path, text, sizeof(text));
    for (const char *at = text; sj_scan_u64(&at, &pid) && *at++ == '\n';)
        sj_health_add_owner(health, pid);
}

static struct sj_maybe within(struct sj_maybe figure, double low, double high)
{
    return figure.known && figure.value >= low && figure.value <= high ? figure
                                                                       : (struct sj_maybe){0};
}

static struct sj_health health_of(const struct sj_sensor *sensor, const struct sj_maybe *figures)
{
    const struct sj_recipe *recipe = sensor->context;
    struct sj_maybe cap =
        figures[SJ_FIGURE_CAP].known ? figures[SJ_FIGURE_CAP] : sj_known(recipe->cap_watts);
    struct sj_health health = {
        .watts = within(figures[SJ_FIGURE_WATTS], 0, sensor->scale.max_watts),
        .cap_watts = within(cap, 0.001, sensor->scale.max_watts), /* 0 is no cap */
        .celsius = {within(figures[SJ_FIGURE_CELSIUS], -100, 300),
                    within(figures[SJ_FIGURE_CELSIUS_2], -100, 300)},
        .fan_rpm = within(figures[SJ_FIGURE_FAN], 0, 1e5),
        .product_id = figures[SJ_FIGURE_PRODUCT],
    };

    sj_health_add_owner(&health, (uint64_t)within(figures[SJ_FIGURE_PID], 1, INT32_MAX).value);
    if (*recipe->pids)
        read_pids(sensor->root, recipe->pids, &health);
    return health;
}

static int read_recipe(const struct sj_sensor *sensor, struct sj_reading *reading)
{
    const struct sj_recipe *recipe = sensor->context;
    struct sj_maybe figures[SJ_FIGURES] = {0};
    char own[TEXT_BYTES];

    if (*recipe->device)
        read_file(sensor, STATUS, own);
    if (*recipe->device && sj_status_is_asleep(own)) {
        errno = SJ_EASLEEP;
        return -1;
    }
    if (read_file(sensor, OWN, own) < 0)
        return -1;
    bool whole = take_raw(recipe, own, &reading->raw);
    for (size_t i = 0; i < SJ_FIGURES && whole; i++) {
        if (!recipe->figures[i].field.set)
            continue;
        figures[i] = read_figure(sensor, own, i);
        whole = figures[i].known || *recipe->figures[i].field.file;
    }
    if (!whole) {
        errno = EINVAL;
        return -1;
    }
    reading->health = health_of(sensor, figures);
    return 0;
}

void sj_recipe_file(struct sj_recipe *recipe, enum sj_figure figure, double scale,
                    const char *format, ...)
{
    struct sj_recipe_figure *slot = &recipe->figures[figure];
    va_list args;

    *slot = (struct sj_recipe_figure){.field.set = true, .scale = scale};
    va_start(args, format);
    vsnprintf(slot->field.file, sizeof(slot->field.file), format, args);
    va_end(args);
}

void sj_sensor_attach_recipe(const struct sj_probe *probe, struct sj_sensor *sensor,
                             const struct sj_recipe *recipe)
{
    struct reader reader = {.recipe = *recipe};

    memset(reader.fds, -1, sizeof(reader.fds));
    sensor->close = close_files;
    sensor->scale.gauge = recipe->gauge_watts > 0;
    sensor->scale.zero_is_real = sensor->scale.gauge && sj_is_accelerator(sensor);
    sj_sensor_attach_context(probe, sensor, read_recipe, &reader, sizeof(reader));
}
