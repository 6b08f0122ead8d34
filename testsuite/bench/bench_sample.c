/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One sample of every sensor, against node_exporter and against the bare reads. */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "bench/crowd.h"
#include "bench/measure.h"
#include "bench/server.h"
#include "sensors/sensors.h"

#define NPUS 8
#define SENSORS (2 + CROWD_CORES + NPUS)
#define FILES (SENSORS + 2 * NPUS) /* an NPU has a temperature and a power state too */
#define ROUNDS 31
#define SAMPLES 100 /* in a round */
#define SCRAPES 4

/* As the meter takes it: read on the sensor thread, parsed, and handed over. */
static double sample_us(const struct sj_sensors *sensors)
{
    struct sj_sampler *sampler = sj_sensors_sampler(sensors);
    double began_us = cpu_us(0);

    for (int sample = 0; sample < SAMPLES; sample++) {
        uint64_t began_ns = sj_now_ns();
        int fresh = 0;
        sj_sampler_request(sampler, SJ_BATCH_ALL);
        sj_sampler_wait(sampler, SJ_BATCH_ALL, SJ_SECOND);
        for (size_t i = 0; i < sj_sensors_count(sensors); i++) {
            struct sj_reading reading = sj_sampler_reading(sampler, i);
            fresh += !reading.error && reading.at_ns >= began_ns;
        }
        if (fresh != SENSORS)
            errx(1, "%d sensors were read, not %d", fresh, SENSORS);
    }
    return (cpu_us(0) - began_us) / SAMPLES;
}

static void open_bare(int fds[FILES], const struct tree *tree)
{
    char pattern[512];
    glob_t found;

    snprintf(pattern, sizeof(pattern),
             "%s/sys/{class/*/*/{energy_uj,energy*_input,power*_average,temp*_input},"
             "bus/pci/devices/*/power/runtime_status}",
             tree->path);
    if (glob(pattern, GLOB_BRACE, NULL, &found) || found.gl_pathc != FILES)
        errx(1, "the tree does not have %d files", FILES);
    for (int i = 0; i < FILES; i++)
        fds[i] = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
    globfree(&found);
}

static double bare_us(const int fds[FILES])
{
    double began_us = cpu_us(0);
    char text[32];

    for (int i = 0; i < SAMPLES * FILES; i++)
        if (pread(fds[i % FILES], text, sizeof(text), 0) <= 0)
            err(1, "cannot read a sensor");
    return (cpu_us(0) - began_us) / SAMPLES;
}

static double scrape_us(const struct server *peer)
{
    double began_us = cpu_us(peer->pid);

    for (int scrape = 0; scrape < SCRAPES; scrape++)
        server_scrape(peer, "node_hwmon_energy", CROWD_CORES);
    return (cpu_us(peer->pid) - began_us) / SCRAPES;
}

static struct server start_peer(const struct tree *tree)
{
    char sysfs[256];

    snprintf(sysfs, sizeof(sysfs), "--path.sysfs=%s/sys", tree->path);
    struct server peer = server_start((const char *[]){
        "prometheus-node-exporter", "--web.listen-address=127.0.0.1:0", sysfs,
        "--collector.disable-defaults", "--collector.rapl", "--collector.hwmon", NULL});
    server_scrape(&peer, "node_rapl_package_joules_total", 2);
    server_scrape(&peer, "node_hwmon_power_average_watt", NPUS);
    return peer;
}

int main(void)
{
    struct node *node = crowd_create(CROWD_CORES, true, NPUS);
    struct server peer = start_peer(&node->tree);
    double ours[ROUNDS], bare[ROUNDS], theirs[ROUNDS];
    struct sj_options options;
    struct sj_error error;
    int fds[FILES];

    sj_options_load(&options, NULL, NULL);
    struct sj_root *root = sj_root_create(node->tree.path, &error);
    struct sj_topology *topology = root ? sj_topology_read(root, &error) : NULL;
    struct sj_sensors *sensors =
        topology ? sj_sensors_find(root, topology, &options, 0, &error) : NULL;
    if (!sensors)
        errx(1, "%s", error.text);
    open_bare(fds, &node->tree);
    for (int round = 0; round < ROUNDS; round++) {
        node_run(node, 1);
        ours[round] = sample_us(sensors);
        bare[round] = bare_us(fds);
        theirs[round] = scrape_us(&peer);
    }
    double ours_us = quantile(ours, ROUNDS, 0.5), floor_us = quantile(bare, ROUNDS, 0.5),
           peer_us = quantile(theirs, ROUNDS, 0.5);
    judge(peer_us >= 50 * ours_us, "a sample, 50x less CPU than node_exporter",
          "%.0fx (%.0f us against %.0f us and %.0f MB)", peer_us / ours_us, ours_us, peer_us,
          server_mb(&peer, "VmHWM:"));
    judge(ours_us <= 2 * floor_us, "a sample, within 2x of the bare reads",
          "%.2fx (%.0f us against %.0f us)", ours_us / floor_us, ours_us, floor_us);
    server_stop(&peer);
    sj_sensors_destroy(sensors);
    sj_topology_destroy(topology);
    sj_root_destroy(root);
    node_destroy(node);
    return 0;
}
