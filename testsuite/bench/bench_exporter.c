/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a scrape costs the real exporter, which reads made-up figures as slurmd would post them.
 * Argument: the path of sjoule. */
#include <err.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "ledger/bulletin.h"
#include "ledger/ledger.h"
#include "support/tree.h"

#define DEVICES 8
#define SCRAPES 500

static uint32_t njobs;

/* The linker puts this in place of the meter's own, and fixes its name. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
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

struct exporter {
    pid_t pid;
    int port;
    FILE *log;
};

static struct exporter start(const char *program, const char *root)
{
    struct exporter exporter = {0};
    char line[256];
    int ends[2];

    if (pipe(ends) < 0 || (exporter.pid = fork()) < 0)
        err(1, "cannot start the exporter");
    if (!exporter.pid) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[1], STDERR_FILENO);
        execl(program, program, "exporter", "--jobs", "--listen=127.0.0.1:0", "--root", root, NULL);
        _exit(1);
    }
    close(ends[1]);
    exporter.log = fdopen(ends[0], "r");
    while (fgets(line, sizeof(line), exporter.log))
        if (sj_after_number(line, "sjoule: serving http://127.0.0.1:", &exporter.port))
            return exporter;
    errx(1, "%s did not start", program);
}

/* On a new connection, which costs the exporter more than the kept one of Prometheus. */
static size_t scrape(int port)
{
    static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
    static char reply[8 << 20];
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    size_t size = 0, jobs = 0;

    if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        write(fd, request, strlen(request)) < 0)
        err(1, "cannot scrape");
    for (ssize_t got; (got = read(fd, reply + size, sizeof(reply) - 1 - size)) > 0;)
        size += (size_t)got;
    close(fd);
    reply[size] = '\0';
    for (const char *at = reply; (at = strstr(at + 1, "\nsjoule_job_energy_joules_total{"));)
        jobs++;
    if (jobs != njobs)
        errx(1, "the page has %zu jobs, not %u", jobs, njobs);
    return size;
}

static uint64_t cpu_ns(pid_t pid)
{
    struct timespec used;
    clockid_t clock;

    if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used))
        errx(1, "cannot read the exporter's CPU time");
    return (uint64_t)used.tv_sec * SJ_SECOND + (uint64_t)used.tv_nsec;
}

static double status_mb(pid_t pid, const char *field)
{
    char line[256];
    int kb = 0;

    snprintf(line, sizeof(line), "/proc/%d/status", pid);
    FILE *status = fopen(line, "r");
    while (status && fgets(line, sizeof(line), status) && !sj_after_number(line, field, &kb))
        continue;
    if (!kb)
        errx(1, "cannot read the exporter's %s", field);
    fclose(status);
    return kb * 1024.0 / 1e6;
}

static void measure(const char *program, uint32_t jobs)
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
    struct exporter exporter = start(program, tree.path);
    uint64_t before_ns = cpu_ns(exporter.pid);
    for (int i = 0; i < SCRAPES; i++) {
        sj_bulletin_post(bulletin, NULL);
        size = scrape(exporter.port);
    }
    printf("%5u %8zu %8.0f %12.1f %8.1f\n", jobs, size / 1000,
           (double)(cpu_ns(exporter.pid) - before_ns) / SCRAPES / 1e3,
           status_mb(exporter.pid, "VmHWM:"), status_mb(exporter.pid, "RssAnon:"));
    kill(exporter.pid, SIGTERM);
    waitpid(exporter.pid, NULL, 0);
    fclose(exporter.log);
    sj_bulletin_destroy(bulletin);
    tree_remove(&tree);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: bench_exporter SJOULE");
    printf("sjoule exporter --jobs: %d devices, 2 sockets. Mean of %d scrapes over loopback.\n"
           "%5s %8s %8s %12s %8s\n",
           DEVICES, SCRAPES, "jobs", "page kB", "CPU us", "peak RSS MB", "own MB");
    measure(argv[1], 8);
    measure(argv[1], 256);
    measure(argv[1], 2560);
    return 0;
}
