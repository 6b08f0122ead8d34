/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A snapshot as the document of sjoule top --json. */
#include "sensors/sensors.h"
#include "sjoule/command.h"
#include "sjoule/names.h"
#include "sjoule/render.h"

static json_t *json_processes(const struct sj_health *health, const struct sj_root *root)
{
    json_t *list = json_array();

    for (uint32_t i = 0; i < health->nowners; i++)
        json_array_append_new(
            list, json_pack("{si so}", "pid", health->owners[i], "name",
                            json_text_or_null(process_name(root, health->owners[i]).text)));
    return list;
}

static json_t *json_device(const struct sj_snapshot_sensor *sensor, const struct sj_root *root)
{
    const struct sj_health *health = &sensor->health;

    return json_pack(
        "{so so so so sb so s[oo] so so so}", "key", json_text_or_null(sensor->device.key),
        "product", json_text_or_null(sensor->device.product), "product_id",
        json_figure(health->product_id), "board", json_text_or_null(sensor->device.board), "asleep",
        sensor->asleep, "cap_watts", json_figure(health->cap_watts), "celsius",
        json_figure(health->celsius[0]), json_figure(health->celsius[1]), "fan_rpm",
        json_figure(health->fan_rpm), "fan_percent", json_figure(health->fan_percent), "processes",
        json_processes(health, root));
}

static json_t *json_sensor(const struct sj_snapshot_sensor *sensor, const char *name,
                           const struct sj_root *root)
{
    json_t *object =
        json_pack("{ss ss ss sb sb sI so so}", "name", name, "kind", sj_kind_name(sensor->kind),
                  "source", sj_source_name(sensor->source), "counted", sensor->counted, "failing",
                  sensor->failing, "errors", (json_int_t)sensor->errors, "watts",
                  json_figure(sensor->figure.watts), "joules", json_figure(sensor->figure.joules));
    json_t *more = NULL;

    if (group_of(sensor) == GROUP_DEVICE)
        more = json_device(sensor, root);
    else if (group_of(sensor) == GROUP_SOCKET)
        more = json_pack("{si si}", "socket", sensor->package, "die", sensor->die);
    json_object_update(object, more);
    json_decref(more);
    return object;
}

static json_t *json_job(const struct sj_snapshot_job *job, const struct name *names, uint32_t count)
{
    json_t *parts = json_object(), *devices = json_array();

    for (enum sj_part part = 0; part < SJ_PARTS; part++)
        json_object_set_new(parts, sj_part_name(part), json_figure(job->part_joules[part]));
    for (uint32_t i = 0; i < count; i++)
        if (job_pays_for(job, i))
            json_array_append_new(devices, json_string(names[i].text));
    return json_pack("{sI sI so ss so so so so}", "job_id", (json_int_t)job->id, "uid",
                     (json_int_t)job->uid, "user", json_text_or_null(user_name(job->uid).text),
                     "state", job_state(job), "watts", json_figure(job->figure.watts), "joules",
                     json_figure(job->figure.joules), "part_joules", parts, "devices", devices);
}

json_t *render_json(const struct sj_snapshot *snapshot, const struct sj_root *root)
{
    json_t *groups[GROUPS] = {json_array(), json_array(), json_array()};
    json_t *jobs = *snapshot->node ? json_array() : json_null();
    struct name names[SJ_MAX_CHANNELS];

    name_sensors(snapshot, names);
    for (uint32_t i = 0; i < snapshot->nsensors; i++)
        json_array_append_new(groups[group_of(&snapshot->sensors[i])],
                              json_sensor(&snapshot->sensors[i], names[i].text, root));
    for (uint32_t i = 0; i < snapshot->njobs; i++)
        json_array_append_new(jobs, json_job(&snapshot->jobs[i], names, snapshot->nsensors));
    return json_pack("{so so so so so so so so so so}", "node", json_text_or_null(snapshot->node),
                     "watts", json_figure(snapshot->total.watts), "joules",
                     json_figure(snapshot->total.joules), "jobs_joules",
                     json_figure(snapshot->jobs_joules), "system_joules",
                     json_figure(snapshot->system_joules), "unallocated_joules",
                     json_figure(snapshot->unallocated_joules), "devices", groups[GROUP_DEVICE],
                     "sockets", groups[GROUP_SOCKET], "meters", groups[GROUP_METER], "jobs", jobs);
}
