/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule sensors: what was found, what counts, and why the rest does not. */
#include "sensors/sensors.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "machine/cpuinfo.h"
#include "machine/nodes.h"
#include "sjoule/command.h"

static const char usage[] =
    "Usage: sjoule sensors [OPTION]...\n\n"
    "List this machine's energy sensors, which of them count, and why the rest do not.\n"
    "Most sensors can be read by root only.\n\n"
    "  -a, --all        list each core's counter too\n"
    "      --conf FILE  use FILE in place of the site's sjoule.conf\n"
    "      --json       print everything as JSON, with the machine's topology\n"
    "      --root DIR   read a captured tree, or a container's view of its host\n"
    "  -h, --help       show this text\n";

struct survey {
    struct sj_root *root;
    struct sj_topology *topology;
    struct sj_numa_nodes *nodes;
    struct sj_sensors *sensors;
};

/* Joules of a counter or watts of a gauge. False where nothing was measured. */
static bool value_of(const struct sj_sensors *sensors, size_t index, double *value)
{
    const struct sj_sensor *sensor = sj_sensors_at(sensors, index);
    struct sj_reading reading = sj_sampler_reading(sj_sensors_sampler(sensors), index);

    *value = (double)reading.raw * sensor->scale.micro / 1e6;
    return !reading.error && reading.raw && sensor->use != SJ_USE_BROKEN;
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
    return json_pack("{so si si si so so}", "processor",
                     *cpu.name ? json_text(cpu.name) : json_null(), "cpus",
                     sj_cpuset_count(sj_topology_cpus(topology)), "cores",
                     sj_cpuset_count(sj_topology_cores(topology)), "dies",
                     sj_cpuset_count(sj_topology_dies(topology)), "sockets", sockets, "numa_nodes",
                     json_nodes(survey->nodes));
}

static json_t *json_sensor(const struct sj_sensors *sensors, size_t index)
{
    const struct sj_sensor *sensor = sj_sensors_at(sensors, index);
    double value;
    bool measured = value_of(sensors, index, &value);

    return json_pack("{ss so si so sb sb so ss so so}", "kind", sj_kind_name(sensor->kind),
                     "socket", json_id(sensor->package), "die", sensor->die, "cpu",
                     json_id(sensor->cpu), "counted", sensor->use == SJ_USE_COUNTED, "weighs",
                     sensor->use == SJ_USE_WEIGHS, sensor->scale.gauge ? "watts" : "joules",
                     measured ? json_real(value) : json_null(), "source",
                     sj_source_name(sensor->source), "path", json_text(sensor->id), "note",
                     *sensor->note ? json_text(sensor->note) : json_null());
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

static void add_row(struct libscols_table *table, const struct sj_sensors *sensors, size_t index)
{
    const struct sj_sensor *sensor = sj_sensors_at(sensors, index);
    struct libscols_line *row = scols_table_new_line(table, NULL);
    const char *counts = sensor->use == SJ_USE_WEIGHS ? "weighs" : "no";
    double value;
    bool measured = value_of(sensors, index, &value);

    table_cell(row, 0, "%s", sj_kind_name(sensor->kind));
    table_cell(row, 1, sensor->package < 0 ? "-" : "%d", sensor->package);
    table_cell(row, 2, "%s", sj_source_name(sensor->source));
    table_cell(row, 3, measured ? "%.1f %s" : "-", value, sensor->scale.gauge ? "W" : "J");
    table_cell(row, 4, "%s", sensor->use == SJ_USE_COUNTED ? "yes" : counts);
    table_cell(row, 5, "%s", sensor->id);
    table_cell(row, 6, "%s", sensor->note);
}

static int show_table(const struct survey *survey, bool all)
{
    static const struct column columns[] = {
        {"KIND", 0},   {"SOCKET", SCOLS_FL_RIGHT},
        {"SOURCE", 0}, {"READING", SCOLS_FL_RIGHT},
        {"COUNTS", 0}, {"PATH", 0},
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

static int run(const char *root, const struct sj_options *options, bool json, bool all)
{
    struct sj_error err = {"out of memory"};
    struct survey survey = {0};
    int status;

    if (!(survey.root = sj_root_create(root, &err)) ||
        !(survey.topology = sj_topology_read(survey.root, &err)) ||
        !(survey.nodes = sj_numa_nodes_read(survey.root, survey.topology)) ||
        !(survey.sensors = sj_sensors_find(survey.root, survey.topology, options, 0, &err)))
        status = complain("%s", err.text);
    else
        status = json ? show_json(&survey) : show_table(&survey, all);
    sj_sensors_destroy(survey.sensors);
    sj_numa_nodes_destroy(survey.nodes);
    sj_topology_destroy(survey.topology);
    sj_root_destroy(survey.root);
    return status;
}

int cmd_sensors(int argc, char **argv)
{
    static const struct option flags[] = {
        {"all", no_argument, NULL, 'a'},  {"conf", required_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'}, {"root", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'}, {0},
    };
    const char *root = "/", *conf = NULL;
    bool json = false, all = false;
    struct sj_options options;

    for (int flag; (flag = getopt_long(argc, argv, "ah", flags, NULL)) != -1;) {
        switch (flag) {
        case 'a':
            all = true;
            break;
        case 'c':
            conf = optarg;
            break;
        case 'j':
            json = true;
            break;
        case 'r':
            root = optarg;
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
    return load_options(&options, conf) < 0 ? EXIT_FAILURE : run(root, &options, json, all);
}
