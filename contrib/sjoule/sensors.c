/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule sensors: what was found, what counts, and why the rest does not. */
#include "sensors/sensors.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "machine/cpuinfo.h"
#include "machine/nodes.h"
#include "sjoule/capture/capture.h"
#include "sjoule/capture/unpack.h"
#include "sjoule/command.h"

static const char usage[] =
    "Usage: sjoule sensors [OPTION]...\n\n"
    "List this machine's energy sensors, which of them count, and why the rest do not.\n"
    "Most sensors can be read by root only.\n\n"
    "  -a, --all           list each core's counter too\n"
    "      --capture FILE  save the files that were read as a .tar.gz, for a bug report\n"
    "      --conf FILE     use FILE in place of the site's sjoule.conf\n"
    "      --json          print everything as JSON, with the machine's topology\n"
    "      --root PATH     read a capture, or a container's view of its host\n"
    "  -h, --help          show this text\n";

struct request {
    const char *root, *capture;
    bool json, all;
};

struct survey {
    struct sj_root *root;
    struct sj_topology *topology;
    struct sj_numa_nodes *nodes;
    struct sj_sensors *sensors;
};

struct values {
    struct sj_maybe joules;
    struct sj_health health; /* with a gauge's own watts */
};

static struct values values_of(const struct sj_sensors *sensors, size_t index)
{
    const struct sj_sensor *sensor = sj_sensors_at(sensors, index);
    struct sj_reading reading = sj_sampler_reading(sj_sensors_sampler(sensors), index);
    struct values values = {.health = reading.health};

    if (reading.error || sensor->use == SJ_USE_BROKEN || sensor->failing ||
        (!reading.raw && !sensor->scale.zero_is_real))
        return (struct values){0};
    *(sensor->scale.gauge ? &values.health.watts : &values.joules) =
        sj_known((double)reading.raw * sensor->scale.micro / 1e6);
    return values;
}

static bool counts(const struct sj_sensor *sensor)
{
    return sensor->use == SJ_USE_COUNTED && !sensor->failing;
}

static json_t *json_id(int id)
{
    return id < 0 ? json_null() : json_integer(id);
}

static json_t *json_cpus(const struct sj_cpuset *cpus)
{
    char list[SJ_CPULIST_BYTES];

    sj_cpuset_format(cpus, list, sizeof(list));
    return json_string(list);
}

static json_t *json_nodes(const struct sj_numa_nodes *nodes)
{
    json_t *list = json_array();

    for (size_t i = 0; i < sj_numa_nodes_count(nodes); i++) {
        const struct sj_numa_node *node = sj_numa_nodes_at(nodes, i);
        json_t *distances = json_array();
        for (size_t to = 0; to < sj_numa_nodes_count(nodes); to++)
            json_array_append_new(distances, json_id(sj_numa_nodes_distance(nodes, i, to)));
        json_array_append_new(list,
                              json_pack("{si so so sb so}", "id", node->id, "socket",
                                        json_id(node->package), "cpus", json_cpus(&node->cpus),
                                        "memory", node->has_memory, "distances", distances));
    }
    return list;
}

static json_t *json_machine(const struct survey *survey)
{
    const struct sj_topology *topology = survey->topology;
    struct sj_cpuinfo cpu = sj_cpuinfo_read(survey->root);
    json_t *sockets = json_array();

    SJ_FOR_EACH_CPU (lead, sj_topology_packages(topology)) {
        int package = sj_topology_cpu(topology, lead)->package;
        struct sj_cpuset cpus = sj_topology_package_cpus(topology, package);
        json_array_append_new(sockets,
                              json_pack("{si so}", "id", package, "cpus", json_cpus(&cpus)));
    }
    return json_pack("{so si si si so so}", "processor", json_text_or_null(cpu.name), "cpus",
                     sj_cpuset_count(sj_topology_cpus(topology)), "cores",
                     sj_cpuset_count(sj_topology_cores(topology)), "dies",
                     sj_cpuset_count(sj_topology_dies(topology)), "sockets", sockets, "numa_nodes",
                     json_nodes(survey->nodes));
}

static json_t *json_device(const struct sj_device *device, const struct sj_health *health)
{
    json_t *nodes = json_array(), *owners = json_array();

    for (uint32_t i = 0; i < device->nnodes; i++) {
        struct sj_device_node node = device->nodes[i];
        json_array_append_new(nodes,
                              json_pack("{si si si}", "major", (int)(node.number >> 20), "minor",
                                        (int)(node.number & 0xFFFFF), "slices", (int)node.slices));
    }
    for (uint32_t i = 0; i < health->nowners; i++)
        json_array_append_new(owners, json_integer(health->owners[i]));
    return json_pack("{so so so so so s[oo] so so so so}", "key", json_text(device->key), "product",
                     json_text_or_null(device->product), "board", json_text_or_null(device->board),
                     "product_id", json_figure(health->product_id), "cap_watts",
                     json_figure(health->cap_watts), "celsius", json_figure(health->celsius[0]),
                     json_figure(health->celsius[1]), "fan_rpm", json_figure(health->fan_rpm),
                     "fan_percent", json_figure(health->fan_percent), "device_nodes", nodes, "pids",
                     owners);
}

static json_t *json_sensor(const struct sj_sensors *sensors, size_t index)
{
    const struct sj_sensor *sensor = sj_sensors_at(sensors, index);
    struct values values = values_of(sensors, index);
    json_t *object =
        json_pack("{ss so so si so sb sb sb ss so so}", "kind", sj_kind_name(sensor->kind), "name",
                  json_text_or_null(sensor->device.name), "socket", json_id(sensor->package), "die",
                  sensor->die, "cpu", json_id(sensor->cpu), "counted", counts(sensor), "weighs",
                  sensor->use == SJ_USE_WEIGHS, "shown", sensor->use == SJ_USE_SHOWN, "source",
                  sj_source_name(sensor->source), "path", json_text(sensor->id), "note",
                  json_text_or_null(sensor->note));

    if (!sensor->scale.gauge)
        json_object_set_new(object, "joules", json_figure(values.joules));
    if (sensor->scale.gauge || values.health.watts.known)
        json_object_set_new(object, "watts", json_figure(values.health.watts));
    if (sj_is_accelerator(sensor))
        json_object_update_new(object, json_device(&sensor->device, &values.health));
    return object;
}

static int show_json(const struct survey *survey)
{
    json_t *list = json_array();
    const char *summary;

    sj_sensors_summary(survey->sensors, &summary);
    for (size_t i = 0; i < sj_sensors_count(survey->sensors); i++)
        json_array_append_new(list, json_sensor(survey->sensors, i));
    return print_json(json_pack("{so so so}", "summary", json_text(summary), "machine",
                                json_machine(survey), "sensors", list));
}

static const char *use_text(const struct sj_sensor *sensor)
{
    if (sensor->use == SJ_USE_WEIGHS)
        return "weighs";
    if (sensor->use == SJ_USE_SHOWN)
        return "shown";
    return counts(sensor) ? "yes" : "no";
}

static void add_row(struct libscols_table *table, const struct sj_sensors *sensors, size_t index)
{
    const struct sj_sensor *sensor = sj_sensors_at(sensors, index);
    struct libscols_line *row = scols_table_new_line(table, NULL);
    struct values values = values_of(sensors, index);
    struct sj_maybe watts = values.health.watts;

    table_cell(row, 0, "%s", sj_kind_name(sensor->kind));
    table_cell(row, 1, sensor->package < 0 ? "-" : "%d", sensor->package);
    table_cell(row, 2, "%s", sensor->device.name);
    table_cell(row, 3, "%s", sensor->device.product);
    table_cell(row, 4, "%s", sj_source_name(sensor->source));
    if (values.joules.known)
        table_cell(row, 5, watts.known ? "%.1f J, %.1f W" : "%.1f J", values.joules.value,
                   watts.value);
    else
        table_cell(row, 5, watts.known ? "%.1f W" : "-", watts.value);
    table_cell(row, 6, "%s", use_text(sensor));
    table_cell(row, 7, "%s", sensor->id);
    table_cell(row, 8, "%s", sensor->note);
}

static bool has_accelerator(const struct sj_sensors *sensors)
{
    for (size_t i = 0; i < sj_sensors_count(sensors); i++)
        if (sj_is_accelerator(sj_sensors_at(sensors, i)))
            return true;
    return false;
}

static int show_table(const struct survey *survey, bool all)
{
    int if_any = has_accelerator(survey->sensors) ? 0 : SCOLS_FL_HIDDEN;
    const struct column columns[] = {
        {"KIND", 0},   {"SOCKET", SCOLS_FL_RIGHT},  {"NAME", if_any}, {"PRODUCT", if_any},
        {"SOURCE", 0}, {"READING", SCOLS_FL_RIGHT}, {"COUNTS", 0},    {"PATH", 0},
        {"NOTE", 0},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));
    size_t count = sj_sensors_count(survey->sensors), hidden = 0;
    const char *summary;

    for (size_t i = 0; i < count; i++) {
        if (all || sj_sensors_at(survey->sensors, i)->cpu < 0)
            add_row(table, survey->sensors, i);
        else
            hidden++;
    }
    table_print(table);
    if (hidden)
        printf("and %zu per-core counters; --all lists them\n", hidden);
    enum sj_coverage coverage = sj_sensors_summary(survey->sensors, &summary);
    printf("%s%s\n", count ? "\n" : "", summary);
    if (count && coverage != SJ_COVERS_ALL && geteuid() != 0)
        puts("slurmd reads sensors as root; run this as root to see what it sees");
    return EXIT_SUCCESS;
}

static int run(const struct request *request, const struct sj_options *options)
{
    const char *folder = root_folder(request->root);
    struct sj_error err = {"out of memory"};
    struct survey survey = {0};
    int status;

    if (!folder)
        return EXIT_FAILURE;
    if ((survey.root = sj_root_create(folder, &err)) && request->capture)
        capture_begin(survey.root);
    if (!survey.root || !(survey.topology = sj_topology_read(survey.root, &err)) ||
        !(survey.nodes = sj_numa_nodes_read(survey.root, survey.topology)) ||
        !(survey.sensors = sj_sensors_find(survey.root, survey.topology, options, 0, &err)))
        status = complain("%s", err.text);
    else if (request->capture)
        status = capture_write(survey.root, folder, survey.sensors, request->capture);
    else
        status = request->json ? show_json(&survey) : show_table(&survey, request->all);
    sj_sensors_destroy(survey.sensors);
    sj_numa_nodes_destroy(survey.nodes);
    sj_topology_destroy(survey.topology);
    sj_root_destroy(survey.root);
    return status;
}

int cmd_sensors(int argc, char **argv)
{
    static const struct option flags[] = {
        {"all", no_argument, NULL, 'a'},
        {"conf", required_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},
        {"root", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {"capture", required_argument, NULL, 'C'},
        {0},
    };
    struct request request = {.root = "/"};
    const char *conf = NULL;
    struct sj_options options;

    for (int flag; (flag = getopt_long(argc, argv, "ah", flags, NULL)) != -1;) {
        switch (flag) {
        case 'a':
            request.all = true;
            break;
        case 'c':
            conf = optarg;
            break;
        case 'j':
            request.json = true;
            break;
        case 'r':
            request.root = optarg;
            break;
        case 'C':
            request.capture = optarg;
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        default:
            return usage_error("sensors", NULL);
        }
    }
    if (optind < argc)
        return usage_error("sensors", argv[optind]);
    return load_options(&options, conf) < 0 ? EXIT_FAILURE : run(&request, &options);
}
