/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated node in plain files. */
#include "support/node.h"

#include <err.h>
#include <stdlib.h>

#define RANGE_UJ UINT64_C(65532610987)
#define WRAP_UJ (RANGE_UJ + 15)
#define START_JOULES 5000

struct node *node_create(struct node_model model)
{
    struct node *node = calloc(1, sizeof(*node));
    const struct tree *tree = &node->tree;
    char zone[32], name[32];

    node->model = model;
    node->tree = tree_create();
    node->cpus = tree_add_cpus(tree, model.shape);
    node->places = (struct sj_places){.node = "n1"};
    snprintf(node->places.root, sizeof(node->places.root), "%s", tree->path);
    snprintf(node->places.ledger, sizeof(node->places.ledger), "%s/run", tree->path);
    snprintf(node->places.conf, sizeof(node->places.conf), "%s/sjoule.conf", tree->path);
    put(node->places.conf, "StateDirectory=%s/state\n", tree->path);
    put(tree_file(tree, "/proc/self/mounts"), "cgroup2 /v2 cgroup2 rw 0 0\n"
                                              "cgroup /v1 cgroup rw,cpu,cpuacct 0 0\n");
    for (int socket = 0; socket < model.shape.sockets; socket++) {
        snprintf(zone, sizeof(zone), "intel-rapl:%d", socket);
        snprintf(name, sizeof(name), "package-%d", socket);
        tree_add_zone(tree, zone, name, 0, RANGE_UJ);
        snprintf(zone, sizeof(zone), "intel-rapl:%d:0", socket);
        if (model.dram_idle_watts > 0)
            tree_add_zone(tree, zone, "dram", 0, RANGE_UJ);
    }
    if (model.core_counters)
        put(tree_file(tree, "/sys/class/hwmon/hwmon0/name"), "amd_energy\n");
    for (int core = 0; model.core_counters && core < model.shape.sockets * model.shape.cores;
         core++)
        put(tree_file(tree, "/sys/class/hwmon/hwmon0/energy%d_label", core + 1), "Ecore%03d\n",
            core);
    node_run(node, 0);
    return node;
}

void node_destroy(struct node *node)
{
    while (node->steps)
        node_end_step(node, node->steps, true);
    tree_remove(&node->tree);
    free(node);
}

const char *node_usage_file(const struct node *node, const struct node_step *step)
{
    return tree_file(&node->tree, "/v%d%s/%s", step->info.cgroup.version, step->info.cgroup.path,
                     step->info.cgroup.version == 1 ? "cpuacct.usage" : "cpu.stat");
}

static void write_usage(const struct node *node, const struct node_step *step)
{
    if (node->model.cgroup_version == 1)
        put(node_usage_file(node, step), "%.0f\n", step->cpu_seconds * 1e9);
    else if (node->model.cgroup_version == 2)
        put(node_usage_file(node, step), "usage_usec %.0f\nuser_usec 0\n", step->cpu_seconds * 1e6);
}

static void write_counter(const char *path, double joules)
{
    put_number(path, (uint64_t)((START_JOULES + joules) * 1e6) % WRAP_UJ);
}

static void write_files(const struct node *node)
{
    const struct node_model *model = &node->model;
    const struct tree *tree = &node->tree;
    char *stat = NULL;
    size_t size;
    FILE *out = open_memstream(&stat, &size);

    fputs("cpu  0 0 0 0 0 0 0 0 0 0\n", out);
    for (int cpu = 0; cpu < node->cpus; cpu++)
        if (!sj_cpuset_has(&node->offline, cpu))
            fprintf(out, "cpu%d %ld 1207 884211 91877345 5120 0 30977 0 0 0\n", cpu,
                    40000000 + (long)(node->busy_seconds[cpu] * 100 + 1e-6));
    fclose(out);
    put(tree_file(tree, "/proc/stat"), "%sintr 0\n", stat);
    free(stat);
    for (int socket = 0; socket < model->shape.sockets; socket++) {
        write_counter(tree_file(tree, "/sys/class/powercap/intel-rapl:%d/energy_uj", socket),
                      node->package_joules[socket]);
        if (model->dram_idle_watts > 0)
            write_counter(tree_file(tree, "/sys/class/powercap/intel-rapl:%d:0/energy_uj", socket),
                          node->dram_joules[socket]);
    }
    for (int core = 0; model->core_counters && core < model->shape.sockets * model->shape.cores;
         core++)
        write_counter(tree_file(tree, "/sys/class/hwmon/hwmon0/energy%d_input", core + 1),
                      node->core_joules[core]);
    for (const struct node_step *step = node->steps; step; step = step->next)
        if (step->load > 0)
            write_usage(node, step);
}

static void work(struct node *node, int cpu, double seconds, double heat)
{
    const struct node_model *model = &node->model;
    int core = cpu % (model->shape.sockets * model->shape.cores),
        socket = core / model->shape.cores;

    node->busy_seconds[cpu] += seconds;
    node->core_joules[core] += model->busy_watts * heat * seconds;
    node->package_joules[socket] += model->busy_watts * heat * seconds;
    node->dram_joules[socket] += model->dram_busy_watts * seconds;
}

void node_run(struct node *node, double seconds)
{
    for (int socket = 0; socket < node->model.shape.sockets; socket++) {
        node->package_joules[socket] += node->model.idle_watts * seconds;
        node->dram_joules[socket] += node->model.dram_idle_watts * seconds;
    }
    for (int cpu = 0; cpu < node->cpus; cpu++)
        node->core_joules[cpu] += 0.3 * seconds;
    work(node, 0, node->system_load * seconds, 1);
    for (struct node_step *step = node->steps; step; step = step->next) {
        SJ_FOR_EACH_CPU (cpu, &step->runs_on) {
            work(node, cpu, step->load * seconds, step->heat);
            step->cpu_seconds += step->load * seconds;
        }
    }
    write_files(node);
}

double node_joules(const struct node *node)
{
    double joules = 0;

    for (int socket = 0; socket < node->model.shape.sockets; socket++)
        joules += node->package_joules[socket] + node->dram_joules[socket];
    return joules;
}

struct node_step *node_start_step(struct node *node, uint32_t job_id, enum sj_step_kind kind,
                                  const char *cpus, double load)
{
    static unsigned serial;
    struct node_step *step = calloc(1, sizeof(*step));
    struct sj_step_info *info = &step->info;
    struct sj_error error;

    *step = (struct node_step){.next = node->steps, .load = load, .heat = 1};
    *info = (struct sj_step_info){
        .job_id = job_id, .uid = node->uid, .kind = kind, .standby = kind == SJ_STEP_EXTERN};
    sj_cpuset_parse_list(&info->cpus, cpus);
    step->runs_on = info->cpus;
    info->whole_node = sj_cpuset_count(&info->cpus) == node->cpus;
    info->cgroup.version = (uint8_t)node->model.cgroup_version;
    snprintf(info->cgroup.path, sizeof(info->cgroup.path), "/job_%u/step_%u", job_id, serial++);
    write_usage(node, step);
    if (!(step->ledger = sj_ledger_open(node->places.ledger, &error)) ||
        !(step->tenant = sj_tenant_join(step->ledger, info, &error)))
        errx(1, "%s", error.text);
    return node->steps = step;
}

void node_end_step(struct node *node, struct node_step *step, bool cleanly)
{
    struct node_step **link = &node->steps;

    while (*link != step)
        link = &(*link)->next;
    *link = step->next;
    if (cleanly)
        sj_tenant_destroy(step->tenant);
    else
        free(step->tenant);
    sj_ledger_close(step->ledger);
    free(step);
}
