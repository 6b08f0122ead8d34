/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A reference run as it is stored. doc/checking.md describes the format. */
#include <stdlib.h>
#include <string.h>

#include "sjoule/check/reference.h"
#include "sjoule/command.h"

static json_t *json_phases(const double values[PHASES])
{
    return json_pack("{sf sf sf}", "idle", values[PHASE_IDLE], "one", values[PHASE_ONE], "all",
                     values[PHASE_ALL]);
}

static json_t *json_place(int number)
{
    return number < 0 ? json_null() : json_integer(number);
}

static json_t *json_trace(const struct trace *trace)
{
    bool good = !*trace->fault;

    return json_pack(
        "{ss so so si so ss so sb sb so so so so so}", "kind", sj_kind_name(trace->kind), "name",
        json_text_or_null(trace->name), "socket", json_place(trace->socket), "die", trace->die,
        "cpu", json_place(trace->cpu), "source", trace->source, "path", json_text(trace->path),
        "counted", trace->counted, "gauge", trace->gauge, "note", json_text_or_null(trace->note),
        "fault", json_text_or_null(trace->fault), "rated_watts", json_figure(trace->rated_watts),
        "joules", good ? json_phases(trace->joules) : json_null(), "watts",
        good ? json_phases(trace->watts) : json_null());
}

json_t *reference_to_json(const struct reference *run)
{
    json_t *sensors = json_array();

    for (size_t i = 0; i < run->count; i++)
        json_array_append_new(sensors, json_trace(&run->traces[i]));
    return json_pack("{si so so so si si si so so so}", "reference_version", REFERENCE_VERSION,
                     "host", json_text(run->host), "processor", json_text(run->processor), "build",
                     json_text(run->build), "cpus", run->cpus, "threads", run->threads, "work",
                     run->work, "seconds", json_phases(run->seconds), "other_cpus",
                     json_phases(run->other_cpus), "sensors", sensors);
}

static bool take_phases(json_t *object, double values[PHASES])
{
    return json_unpack(object, "{sF sF sF}", "idle", &values[PHASE_IDLE], "one", &values[PHASE_ONE],
                       "all", &values[PHASE_ALL]) == 0 &&
           values[PHASE_IDLE] >= 0 && values[PHASE_ONE] >= 0 && values[PHASE_ALL] >= 0;
}

static void take_text(const json_t *object, const char *key, char *text, size_t size)
{
    const char *value = json_string_value(json_object_get(object, key));

    snprintf(text, size, "%s", value ? value : "");
}

static int take_place(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);

    return json_is_integer(number) ? (int)json_integer_value(number) : -1;
}

static bool take_trace(struct trace *trace, json_t *object)
{
    const json_t *rated = json_object_get(object, "rated_watts");
    const char *kind;
    int counted, gauge;

    if (json_unpack(object, "{ss sb sb}", "kind", &kind, "counted", &counted, "gauge", &gauge) < 0)
        return false;
    *trace = (struct trace){.socket = take_place(object, "socket"),
                            .die = take_place(object, "die"),
                            .cpu = take_place(object, "cpu"),
                            .counted = counted,
                            .gauge = gauge,
                            .rated_watts = {json_is_number(rated), json_number_value(rated)}};
    while (trace->kind < SJ_KINDS && strcmp(kind, sj_kind_name(trace->kind)) != 0)
        trace->kind++;
    take_text(object, "name", trace->name, sizeof(trace->name));
    take_text(object, "source", trace->source, sizeof(trace->source));
    take_text(object, "path", trace->path, sizeof(trace->path));
    take_text(object, "note", trace->note, sizeof(trace->note));
    take_text(object, "fault", trace->fault, sizeof(trace->fault));
    return trace->kind < SJ_KINDS &&
           (*trace->fault || (take_phases(json_object_get(object, "joules"), trace->joules) &&
                              take_phases(json_object_get(object, "watts"), trace->watts)));
}

int reference_from_json(struct reference *run, json_t *document, struct sj_error *err)
{
    json_t *seconds, *others, *sensors;
    json_error_t fault;
    int version;

    *run = (struct reference){0};
    if (json_unpack(document, "{si}", "reference_version", &version) < 0)
        return sj_errprintf(err, "is not the output of sjoule check --reference --json");
    if (version > REFERENCE_VERSION)
        return sj_errprintf(err, "was made by a later sjoule");
    if (json_unpack_ex(document, &fault, 0, "{si si si so so so}", "cpus", &run->cpus, "threads",
                       &run->threads, "work", &run->work, "seconds", &seconds, "other_cpus",
                       &others, "sensors", &sensors) < 0)
        return sj_errprintf(err, "is damaged: %s", fault.text);
    if (run->threads < 1 || run->work < 1 || !take_phases(seconds, run->seconds) ||
        !take_phases(others, run->other_cpus) || run->seconds[PHASE_ONE] <= 0 ||
        run->seconds[PHASE_ALL] <= 0)
        return sj_errprintf(err, "is damaged: its work or its times are not positive numbers");
    take_text(document, "host", run->host, sizeof(run->host));
    take_text(document, "processor", run->processor, sizeof(run->processor));
    take_text(document, "build", run->build, sizeof(run->build));
    if (!(run->traces = calloc(json_array_size(sensors) + 1, sizeof(*run->traces))))
        return sj_errprintf(err, "out of memory");
    for (; run->count < json_array_size(sensors); run->count++)
        if (!take_trace(&run->traces[run->count], json_array_get(sensors, run->count)))
            return sj_errprintf(err, "is damaged in sensor %zu", run->count + 1);
    return 0;
}
