/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Made-up snapshots as tables, JSON and metrics. */
#include <math.h>
#include <stdlib.h>

#include "sjoule/render.h"
#include "support/tree.h"
#include "unit/unit.h"

#define HOSTILE "a\"\\\n\033[2J\xff"
#define NO_USER 4000000000U

static struct sj_snapshot snapshot;
static struct tree tree;
static struct sj_root *root;
static char text[1 << 16];

static int set_up(void **state)
{
    (void)state;
    tree = tree_create();
    root = sj_root_create(tree.path, NULL);
    put(tree_file(&tree, "/proc/77/comm"), "train\n");
    memset(&snapshot, 0, sizeof(snapshot));
    snprintf(snapshot.node, sizeof(snapshot.node), "n1");
    snapshot.total = (struct sj_figure){sj_known(123456789012345), sj_known(300)};
    snapshot.nsensors = 3;
    snapshot.sensors[0] =
        (struct sj_snapshot_sensor){.kind = SJ_KIND_NPU,
                                    .package = -1,
                                    .counted = true,
                                    .figure = {sj_known(900), sj_known(4.975)},
                                    .device = {.name = "npu0", .product = "Chip", .board = "Card"},
                                    .health = {.cap_watts = sj_known(150),
                                               .celsius = {sj_known(-3), sj_known(48)},
                                               .fan_percent = sj_known(30),
                                               .nowners = 1,
                                               .owners = {77}}};
    snapshot.sensors[1] = (struct sj_snapshot_sensor){
        .kind = SJ_KIND_GPU, .package = -1, .failing = true, .errors = 2, .device.name = "gpu0"};
    snapshot.sensors[2] = (struct sj_snapshot_sensor){
        .kind = SJ_KIND_CPU, .package = 1, .counted = true, .figure = {sj_known(7), sj_known(0)}};
    snapshot.njobs = 2;
    snapshot.jobs[0] = (struct sj_snapshot_job){.id = 5, .uid = NO_USER, .suspended = true};
    snapshot.jobs[1] = (struct sj_snapshot_job){.id = 6,
                                                .devices = 3,
                                                .figure = {sj_known(80), sj_known(20)},
                                                .part_joules[SJ_PART_CPU] = sj_known(80)};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sj_root_destroy(root);
    tree_remove(&tree);
    return 0;
}

static const char *metrics(bool jobs)
{
    size_t size;
    char *page = render_metrics(&snapshot, root, jobs, &size);

    snprintf(text, sizeof(text), "%.*s", (int)size, page);
    free(page);
    return text;
}

/* With one blank between words. */
static const char *tables(void)
{
    FILE *out = fmemopen(text, sizeof(text), "w");
    char *to = text;

    render_tables(out, &snapshot, root);
    fclose(out);
    for (const char *from = text; *from; from++)
        if (*from != ' ' || (from[1] != ' ' && from[1] != '\n'))
            *to++ = *from;
    *to = '\0';
    return text;
}

static const char *json(void)
{
    json_t *document = render_json(&snapshot, root);

    assert_non_null(document);
    text[json_dumpb(document, text, sizeof(text) - 1, JSON_COMPACT)] = '\0';
    json_decref(document);
    return text;
}

TEST(the_tables_show_devices_processes_sockets_and_jobs)
{
    assert_contains(tables(), "\nnpu0 Chip Card 30% -3/48 C 5.0 W 150 W 900 J\n"
                              "gpu0 - - - - - - - failing\n");
    assert_contains(text, "\nnpu0 77 train\n");
    assert_contains(text, "\ncpu1 powercap 0 W 7 J\n");
    assert_contains(text, "\n6 root running 20 W 80 J npu0 gpu0\n5 4000000000 suspended - - -\n");
}

TEST(metrics_keep_every_digit)
{
    assert_contains(metrics(false),
                    "\nsjoule_node_energy_joules_total{origin=\"slurmd\"} 123456789012345\n");
    assert_contains(text, "\nsjoule_device_power_watts{device=\"npu0\",kind=\"npu\"} 4.975\n#");
    assert_contains(text, "_celsius{device=\"npu0\",kind=\"npu\",probe=\"0\"} -3\n");
    assert_contains(text, "_fan_ratio{device=\"npu0\",kind=\"npu\"} 0.3\n");
    assert_contains(text, "_power_watts{sensor=\"cpu1\",kind=\"cpu\",socket=\"1\"} 0\n");
    assert_contains(text, "\nsjoule_sensor_errors_total{sensor=\"gpu0\",origin=\"slurmd\"} 2\n");
}

TEST(what_is_absent_has_no_series_and_is_null)
{
    snapshot.total.watts = sj_known(NAN);
    assert_null(strstr(metrics(true), "_total{device=\"gpu0\""));
    assert_null(strstr(text, "_total{job_id=\"5\""));
    assert_null(strstr(text, "part=\"dram\""));
    assert_null(strstr(text, "fan_rpm"));
    assert_null(strstr(text, "node_power"));
    assert_contains(json(), "{\"node\":\"n1\",\"watts\":null,\"joules\":123456789012345,");
    assert_contains(text, "\"part_joules\":{\"cpu\":80,\"dram\":null");
}

TEST(jobs_and_processes_are_named_only_when_asked)
{
    assert_null(strstr(metrics(false), "job_id"));
    assert_null(strstr(text, "pid"));
    snapshot.sensors[0].health.owners[snapshot.sensors[0].health.nowners++] = 77;
    assert_contains(metrics(true), "counter\nsjoule_job_energy_joules_total{job_id=\"6\"} 80\n#");
    assert_contains(text, "_job_info{device=\"gpu0\",kind=\"gpu\",job_id=\"6\"} 1\n");
    assert_string_equal(strstr(text, ",pid="), ",pid=\"77\",process=\"train\"} 1\n");
}

TEST(hostile_names_are_escaped)
{
    snprintf(snapshot.node, sizeof(snapshot.node), HOSTILE);
    snapshot.sensors[0].device = (struct sj_device){HOSTILE, .product = HOSTILE, .board = "é\""};
    assert_contains(metrics(true), "{device=\"a____[2J_\",kind=\"npu\","
                                   "product=\"a\\\"\\\\\\n?[2J?\",board=\"é\\\"\"} 1\n");
    assert_null(strpbrk(text, "\033\xff"));
    assert_null(strpbrk(tables(), "\033\xff"));
    assert_contains(text, "\\x0a\\x1b[2J\\xff");
    assert_contains(json(), "\"product\":\"a\\\"\\\\\\n\\u001B[2J?\"");
}

TEST(no_two_sensors_share_a_series)
{
    snapshot.nsensors = 6;
    snapshot.sensors[3] = snapshot.sensors[2];
    snapshot.sensors[3].die = 1;
    snapshot.sensors[4] = snapshot.sensors[5] =
        (struct sj_snapshot_sensor){SJ_KIND_NODE, .package = -1, .figure.watts = sj_known(9)};
    assert_contains(metrics(false),
                    "{sensor=\"cpu1.1\",kind=\"cpu\",socket=\"1\",origin=\"slurmd\"} 7\n");
    assert_contains(text, "\nsjoule_meter_power_watts{sensor=\"node\",kind=\"node\"} 9\n"
                          "sjoule_meter_power_watts{sensor=\"node#2\",kind=\"node\"} 9\n");
    assert_contains(tables(), "\nnode#2 powercap 9 W - not counted\n");
}

#define WITH_SNAPSHOT(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SNAPSHOT(the_tables_show_devices_processes_sockets_and_jobs),
        WITH_SNAPSHOT(metrics_keep_every_digit),
        WITH_SNAPSHOT(what_is_absent_has_no_series_and_is_null),
        WITH_SNAPSHOT(jobs_and_processes_are_named_only_when_asked),
        WITH_SNAPSHOT(hostile_names_are_escaped),
        WITH_SNAPSHOT(no_two_sensors_share_a_series),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
