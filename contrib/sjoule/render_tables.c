/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A snapshot as the tables of sjoule top. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "sjoule/command.h"
#include "sjoule/names.h"
#include "sjoule/render.h"

#define RIGHT SCOLS_FL_RIGHT

struct scene {
    FILE *out;
    const struct sj_snapshot *snapshot;
    struct name names[SJ_MAX_CHANNELS];
};

static void print_below(FILE *out, struct libscols_table *table)
{
    if (scols_table_get_nlines(table))
        fputc('\n', out);
    scols_table_set_stream(table, out);
    table_print(table);
}

static void show_node(const struct scene *scene)
{
    static const struct column columns[] = {
        {"NODE", 0},     {"POWER", RIGHT},  {"ENERGY", RIGHT},
        {"JOBS", RIGHT}, {"SYSTEM", RIGHT}, {"UNALLOCATED", RIGHT},
    };
    const struct sj_snapshot *snapshot = scene->snapshot;
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));
    struct libscols_line *row = scols_table_new_line(table, NULL);

    table_text(row, 0, snapshot->node);
    table_figure(row, 1, "%.0f W", snapshot->total.watts);
    table_figure(row, 2, "%.0f J", snapshot->total.joules);
    table_figure(row, 3, "%.0f J", snapshot->jobs_joules);
    table_figure(row, 4, "%.0f J", snapshot->system_joules);
    table_figure(row, 5, "%.0f J", snapshot->unallocated_joules);
    scols_table_set_stream(table, scene->out);
    table_print(table);
    if (!*snapshot->node)
        fputs("No figures from slurmd: no jobs, and joules count from this command's start.\n",
              scene->out);
    if (!snapshot->nsensors)
        fputs("No sensor is being read; 'sjoule sensors' says why.\n", scene->out);
}

static const char *note_on(const struct sj_snapshot_sensor *sensor)
{
    if (sensor->failing)
        return "failing";
    if (sensor->asleep)
        return "asleep";
    return sensor->counted ? "" : "not counted";
}

static void add_health(struct libscols_line *row, size_t column, const struct sj_health *health)
{
    const struct sj_maybe *celsius = health->celsius;

    if (health->fan_percent.known)
        table_figure(row, column, "%.0f%%", health->fan_percent);
    else
        table_figure(row, column, "%.0f rpm", health->fan_rpm);
    if (celsius[0].known && celsius[1].known)
        table_cell(row, column + 1, "%.0f/%.0f C", celsius[0].value, celsius[1].value);
    else
        table_figure(row, column + 1, "%.0f C", celsius[celsius[1].known]);
}

static void show_devices(const struct scene *scene)
{
    static const struct column columns[] = {
        {"DEVICE", 0},    {"PRODUCT", 0}, {"BOARD", 0},      {"FAN", RIGHT}, {"TEMP", RIGHT},
        {"POWER", RIGHT}, {"CAP", RIGHT}, {"ENERGY", RIGHT}, {"NOTE", 0},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));

    for (uint32_t i = 0; i < scene->snapshot->nsensors; i++) {
        const struct sj_snapshot_sensor *sensor = &scene->snapshot->sensors[i];
        if (group_of(sensor) != GROUP_DEVICE)
            continue;
        struct libscols_line *row = scols_table_new_line(table, NULL);
        table_text(row, 0, scene->names[i].text);
        if (*sensor->device.product)
            table_text(row, 1, sensor->device.product);
        else
            table_figure(row, 1, "id %.0f", sensor->health.product_id);
        table_text(row, 2, sensor->device.board);
        add_health(row, 3, &sensor->health);
        table_figure(row, 5, "%.1f W", sensor->figure.watts);
        table_figure(row, 6, "%.0f W", sensor->health.cap_watts);
        table_figure(row, 7, "%.0f J", sensor->figure.joules);
        table_cell(row, 8, "%s", note_on(sensor));
    }
    print_below(scene->out, table);
}

static void show_group(const struct scene *scene, enum group group, const char *title)
{
    const struct column columns[] = {
        {title, 0}, {"SOURCE", 0}, {"POWER", RIGHT}, {"ENERGY", RIGHT}, {"NOTE", 0},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));

    for (uint32_t i = 0; i < scene->snapshot->nsensors; i++) {
        const struct sj_snapshot_sensor *sensor = &scene->snapshot->sensors[i];
        if (group_of(sensor) != group)
            continue;
        struct libscols_line *row = scols_table_new_line(table, NULL);
        table_text(row, 0, scene->names[i].text);
        table_text(row, 1, sj_source_name(sensor->source));
        table_figure(row, 2, "%.0f W", sensor->figure.watts);
        table_figure(row, 3, "%.0f J", sensor->figure.joules);
        table_cell(row, 4, "%s", note_on(sensor));
    }
    print_below(scene->out, table);
}

static void show_processes(const struct scene *scene, const struct sj_root *root)
{
    static const struct column columns[] = {{"DEVICE", 0}, {"PID", RIGHT}, {"PROCESS", 0}};
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));

    for (uint32_t i = 0; i < scene->snapshot->nsensors; i++) {
        const struct sj_health *health = &scene->snapshot->sensors[i].health;
        for (uint32_t owner = 0; owner < health->nowners; owner++) {
            struct libscols_line *row = scols_table_new_line(table, NULL);
            table_text(row, 0, scene->names[i].text);
            table_cell(row, 1, "%d", health->owners[owner]);
            table_text(row, 2, process_name(root, health->owners[owner]).text);
        }
    }
    print_below(scene->out, table);
}

static void add_job(struct libscols_table *table, const struct scene *scene,
                    const struct sj_snapshot_job *job)
{
    struct libscols_line *row = scols_table_new_line(table, NULL);
    struct name user = user_name(job->uid);
    char devices[64 * sizeof(struct name)] = "";
    size_t length = 0;

    for (uint32_t i = 0; i < scene->snapshot->nsensors; i++)
        if (job_pays_for(job, i))
            length += (size_t)snprintf(devices + length, sizeof(devices) - length, "%s%s",
                                       length ? " " : "", scene->names[i].text);
    table_cell(row, 0, "%" PRIu32, job->id);
    if (*user.text)
        table_text(row, 1, user.text);
    else
        table_cell(row, 1, "%" PRIu32, job->uid);
    table_text(row, 2, job_state(job));
    table_figure(row, 3, "%.0f W", job->figure.watts);
    table_figure(row, 4, "%.0f J", job->figure.joules);
    table_text(row, 5, devices);
}

static int hungriest_first(const void *first, const void *second, void *jobs)
{
    const struct sj_snapshot_job *a = (struct sj_snapshot_job *)jobs + *(const uint32_t *)first;
    const struct sj_snapshot_job *b = (struct sj_snapshot_job *)jobs + *(const uint32_t *)second;

    if (a->figure.watts.value != b->figure.watts.value)
        return a->figure.watts.value > b->figure.watts.value ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void show_jobs(const struct scene *scene)
{
    static const struct column columns[] = {
        {"JOB", 0}, {"USER", 0}, {"STATE", 0}, {"POWER", RIGHT}, {"ENERGY", RIGHT}, {"DEVICES", 0},
    };
    const struct sj_snapshot *snapshot = scene->snapshot;
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));
    uint32_t order[SJ_MAX_JOBS], count = snapshot->njobs;

    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), hungriest_first, (void *)snapshot->jobs);
    for (uint32_t i = 0; i < count; i++)
        add_job(table, scene, &snapshot->jobs[order[i]]);
    print_below(scene->out, table);
}

void render_tables(FILE *out, const struct sj_snapshot *snapshot, const struct sj_root *root)
{
    struct scene scene = {.out = out, .snapshot = snapshot};

    name_sensors(snapshot, scene.names);
    show_node(&scene);
    show_devices(&scene);
    show_processes(&scene, root);
    show_group(&scene, GROUP_SOCKET, "SOCKET");
    show_group(&scene, GROUP_METER, "METER");
    show_jobs(&scene);
}
