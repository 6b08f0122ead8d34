/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a scrape costs the real exporter, which reads made-up figures as slurmd would post them.
 * Argument: the path of sjoule. */
#include <err.h>
#include <unistd.h>

#include "bench/measure.h"
#include "bench/server.h"
#include "ledger/bulletin.h"
#include "ledger/ledger.h"
#include "support/tree.h"

#define DEVICES 8
#define SCRAPES 200

static uint32_t njobs;

/* The linker puts this in place of the meter's own, and fixes its name. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __wrap_sj_snapshot_take(struct sj_snapshot *snapshot, const struct sj_book *book,
                             const char *node)
{
    const struct sj_figure figure = {sj_known(123456789), sj_known(321)};

    (void)book;
    snapshot->as_of_ns = sj_now_ns();
    snprintf(snapshot->node, sizeof(snapshot->node), "%s", node);
    snapshot->total = figure;
    snapshot->jobs_joules = snapshot->system_joules = snapshot->unallocated_joules = figure.joules;
    snapshot->nsensors = DEVICES + 4;
    for (int i = 0; i < DEVICES; i++) {
        struct sj_snapshot_sensor *npu = &snapshot->sensors[i];
        *npu = (struct sj_snapshot_sensor){SJ_KIND_NPU, .package = -1, .counted = true};
        npu->figure = (struct sj_figure){figure.joules, sj_known(74.975)};
        npu->device = (struct sj_device){.key = "0000:17:00.0", .product = "Chip", .board = "Card"};
        snprintf(npu->device.name, sizeof(npu->device.name), "npu%d", i);
        npu->health = (struct sj_health){.cap_watts = sj_known(150),
                                         .celsius = {sj_known(43.5), sj_known(48)},
                                         .nowners = 1,
                                         .owners = {1}};
    }
    for (int i = 0; i < 4; i++)
        snapshot->sensors[DEVICES + i] =
            (struct sj_snapshot_sensor){i % 2 ? SJ_KIND_DRAM : SJ_KIND_CPU, .package = i / 2,
                                        .counted = true, .figure = figure};
    snapshot->njobs = njobs;
    for (uint32_t i = 0; i < njobs; i++) {
        struct sj_snapshot_job *job = &snapshot->jobs[i];
        *job = (struct sj_snapshot_job){12345000 + i, getuid(), .figure = figure};
        job->devices = i < DEVICES ? 1U << i : 0;
        for (int part = 0; part < SJ_PARTS; part++)
            job->part_joules[part] = figure.joules;
    }
}

/* Microseconds of CPU time for a scrape. */
static double measure(const char *program, uint32_t jobs)
{
    struct tree tree = tree_create();
    struct sj_bulletin *bulletin =
        sj_bulletin_create(tree_file(&tree, SJ_RUN_FOLDER "/node1/"), "node1");
    size_t size = 0;

    if (!bulletin)
        err(1, "%s", tree.path);
    put(tree_file(&tree, "/proc/1/comm"), "train\n");
    njobs = jobs;
    sj_bulletin_post(bulletin, NULL);
    struct server exporter = server_start((const char *[]){
        program, "exporter", "--jobs", "--listen=127.0.0.1:0", "--root", tree.path, NULL});
    double began_us = cpu_us(exporter.pid);
    for (int i = 0; i < SCRAPES; i++) {
        sj_bulletin_post(bulletin, NULL);
        size = server_scrape(&exporter, "sjoule_job_energy_joules_total{", jobs);
    }
    double us = (cpu_us(exporter.pid) - began_us) / SCRAPES;
    printf("%5u %8zu %8.0f %12.1f %8.1f\n", jobs, size / 1000, us, server_mb(&exporter, "VmHWM:"),
           server_mb(&exporter, "RssAnon:"));
    server_stop(&exporter);
    sj_bulletin_destroy(bulletin);
    tree_remove(&tree);
    return us;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: bench_exporter SJOULE");
    printf("sjoule exporter --jobs: %d devices, 2 sockets. Mean of %d scrapes over loopback.\n"
           "%5s %8s %8s %12s %8s\n",
           DEVICES, SCRAPES, "jobs", "page kB", "CPU us", "peak RSS MB", "own MB");
    measure(argv[1], 8);
    double usual_us = measure(argv[1], 256), large_us = measure(argv[1], 2560);
    judge_growth("exporter, 256 to 2,560 jobs", usual_us / 1e3, large_us / 1e3);
    return 0;
}
