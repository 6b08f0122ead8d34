/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule nodes: power and energy of every node, and of the cluster. */
#include <getopt.h>
#include <stdlib.h>

#include "base/units.h"
#include "sjoule/command.h"
#include "sjoule/controller.h"

static const char usage[] =
    "Usage: sjoule nodes [OPTION]...\n\n"
    "Show the power and energy of every node, as slurmctld last heard them.\n\n"
    "      --json  print as JSON\n"
    "  -h, --help  show this text\n";

static const char unpolled[] =
    "AcctGatherNodeFreq is 0, so each figure is as old as its node's last registration";

struct total {
    size_t measured;
    struct sj_maybe watts, joules;
};

static void add(struct sj_maybe *sum, struct sj_maybe term)
{
    if (term.known)
        *sum = sj_known(sum->value + term.value);
}

static struct total total_of(const struct cluster *cluster)
{
    struct total total = {0};

    for (size_t i = 0; i < cluster->count; i++) {
        total.measured += !*cluster->nodes[i].reason;
        add(&total.watts, cluster->nodes[i].watts);
        add(&total.joules, cluster->nodes[i].joules);
    }
    return total;
}

static int show_json(const struct cluster *cluster)
{
    struct total total = total_of(cluster);
    json_t *list = json_array();

    for (size_t i = 0; i < cluster->count; i++) {
        const struct cluster_node *node = &cluster->nodes[i];
        json_array_append_new(list, json_pack("{so so so so so so}", "name", json_text(node->name),
                                              "watts", json_figure(node->watts), "average_watts",
                                              json_figure(node->average_watts), "joules",
                                              json_figure(node->joules), "age_seconds",
                                              json_figure(node->age_seconds), "reason",
                                              json_text_or_null(node->reason)));
    }
    return print_json(json_pack("{so s{so so sI sI} so}", "nodes", list, "total", "watts",
                                json_figure(total.watts), "joules", json_figure(total.joules),
                                "measured_nodes", (json_int_t)total.measured, "nodes",
                                (json_int_t)cluster->count, "warning",
                                json_text_or_null(cluster->unpolled ? unpolled : "")));
}

static int show_table(const struct cluster *cluster)
{
    static const struct column columns[] = {
        {"NODE", 0},
        {"POWER", SCOLS_FL_RIGHT},
        {"AVERAGE", SCOLS_FL_RIGHT},
        {"ENERGY", SCOLS_FL_RIGHT},
        {"AGE", SCOLS_FL_RIGHT},
        {"NOTE", 0},
    };
    struct libscols_table *table = table_create(columns, SJ_COUNT(columns));
    struct total total = total_of(cluster);
    struct libscols_line *row;

    for (size_t i = 0; i < cluster->count; i++) {
        const struct cluster_node *node = &cluster->nodes[i];
        row = scols_table_new_line(table, NULL);
        table_text(row, 0, node->name);
        table_figure(row, 1, "%.0f W", node->watts);
        table_figure(row, 2, "%.0f W", node->average_watts);
        table_figure(row, 3, "%.0f J", node->joules);
        table_figure(row, 4, "%.0f s", node->age_seconds);
        table_cell(row, 5, "%s", node->reason);
    }
    row = scols_table_new_line(table, NULL);
    table_text(row, 0, "TOTAL");
    table_figure(row, 1, "%.0f W", total.watts);
    table_figure(row, 3, "%.0f J", total.joules);
    table_cell(row, 5, "covers %zu of %zu nodes", total.measured, cluster->count);
    table_print(table);
    if (cluster->unpolled)
        printf("\n%s\n", unpolled);
    return EXIT_SUCCESS;
}

int cmd_nodes(int argc, char **argv)
{
    static const struct option flags[] = {
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct cluster cluster;
    struct sj_error err;
    bool json = false;

    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'j':
            json = true;
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        default:
            return usage_error("nodes", NULL);
        }
    }
    if (optind < argc)
        return usage_error("nodes", argv[optind]);
    if (cluster_load(&cluster, &err) < 0)
        return complain("%s", err.text);
    int status = json ? show_json(&cluster) : show_table(&cluster);
    cluster_free(&cluster);
    return status;
}
