/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule exporter: this node's figures for Prometheus. */
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "sjoule/command.h"
#include "sjoule/http.h"
#include "sjoule/render.h"
#include "sjoule/watch.h"

#define DEFAULT_ADDRESS "127.0.0.1:9400"
#define DEFAULT_SECONDS 15
#define MOST_SECONDS 86400

static const char usage[] =
    "Usage: sjoule exporter [OPTION]...\n\n"
    "Serve this node's energy, power and temperatures to Prometheus, at /metrics.\n\n"
    "      --jobs              name jobs and devices' owners, to anyone who can connect\n"
    "      --listen HOST:PORT  listen there, not on " DEFAULT_ADDRESS "\n"
    "      --textfile PATH     write a file for node_exporter, and do not listen\n"
    "      --interval SECONDS  write it this often, not every 15 seconds\n"
    "      --once              write it once\n" WATCH_USAGE
    "  -h, --help              show this text\n";

struct exporter {
    struct watch watch;
    const char *address, *textfile;
    uint64_t seconds;
    bool jobs, once;
    struct sj_error trouble; /* why the last read failed; empty if it did not */
};

/* Logs each change between working and not, and nothing in between. */
static const struct sj_snapshot *read_node(struct exporter *exporter)
{
    struct sj_error err = {""};
    const struct sj_snapshot *snapshot =
        sj_monitor_read(exporter->watch.monitor, exporter->jobs, &err);

    if (snapshot)
        *err.text = '\0';
    if (strcmp(err.text, exporter->trouble.text) != 0)
        complain("%s", snapshot ? "the node can be read again" : err.text);
    exporter->trouble = err;
    return snapshot;
}

static char *make_page(void *context, size_t *size)
{
    struct exporter *exporter = context;

    return render_metrics(read_node(exporter), exporter->watch.root, exporter->jobs, size);
}

static int serve(struct exporter *exporter, const sigset_t *stop)
{
    struct sj_error err;

    read_node(exporter); /* to say what is wrong now, and to count from now */
    struct http *http = http_start(exporter->address ? exporter->address : DEFAULT_ADDRESS,
                                   make_page, exporter, &err);
    if (!http)
        return complain("%s", err.text);
    complain("serving %s", http_url(http));
    sigwait(stop, &(int){0});
    http_stop(http);
    return EXIT_SUCCESS;
}

static int write_textfile(struct exporter *exporter)
{
    struct sj_error err = {"out of memory"};
    size_t size;
    char *page = make_page(exporter, &size);
    mode_t mode = exporter->jobs ? 0640 : 0644; /* users are not to see each other's jobs */
    int rc = page ? sj_replace_file(exporter->textfile, page, size, mode, &err) : -1;

    free(page);
    return rc < 0 ? complain("%s", err.text) : EXIT_SUCCESS;
}

static int keep_textfile(struct exporter *exporter, const sigset_t *stop)
{
    struct timespec pause = {exporter->seconds ? (time_t)exporter->seconds : DEFAULT_SECONDS, 0};

    do {
        if (write_textfile(exporter) != EXIT_SUCCESS)
            return EXIT_FAILURE;
        if (exporter->once)
            return *exporter->trouble.text ? EXIT_FAILURE : EXIT_SUCCESS;
    } while (sigtimedwait(stop, NULL, &pause) < 0);
    return EXIT_SUCCESS;
}

static bool may_read_all_jobs(void)
{
    struct __user_cap_header_struct self = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct rights[_LINUX_CAPABILITY_U32S_3] = {0};

    syscall(SYS_capget, &self, rights);
    return geteuid() == 0 || rights[0].effective & CAP_TO_MASK(CAP_DAC_READ_SEARCH);
}

static int run(struct exporter *exporter)
{
    sigset_t stop;

    if (watch_open(&exporter->watch) < 0)
        return EXIT_FAILURE;
    if (exporter->jobs && !may_read_all_jobs())
        complain("--jobs shows only this user's jobs; run as root to show all");
    sigemptyset(&stop);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    int status = exporter->textfile ? keep_textfile(exporter, &stop) : serve(exporter, &stop);
    watch_close(&exporter->watch);
    return status;
}

static int refuse(const char *reason)
{
    complain("%s", reason);
    return usage_error("exporter", NULL);
}

int cmd_exporter(int argc, char **argv)
{
    static const struct option flags[] = {
        {"jobs", no_argument, NULL, 'j'},
        {"listen", required_argument, NULL, 'l'},
        {"textfile", required_argument, NULL, 't'},
        {"interval", required_argument, NULL, 'i'},
        {"once", no_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        WATCH_FLAGS,
        {0},
    };
    struct exporter exporter = {0};

    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'j':
            exporter.jobs = true;
            break;
        case 'l':
            exporter.address = optarg;
            break;
        case 't':
            exporter.textfile = optarg;
            break;
        case 'i':
            if (!sj_parse_u64(optarg, &exporter.seconds) || exporter.seconds - 1 >= MOST_SECONDS)
                return refuse("--interval takes whole seconds, from 1 to a day's");
            break;
        case 'o':
            exporter.once = true;
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        default:
            if (!watch_take_flag(&exporter.watch, flag))
                return usage_error("exporter", NULL);
        }
    }
    if (optind < argc)
        return usage_error("exporter", argv[optind]);
    if (exporter.textfile && exporter.address)
        return refuse("give --listen or --textfile, not both");
    if (!exporter.textfile && (exporter.once || exporter.seconds))
        return refuse("--once and --interval need --textfile");
    return run(&exporter);
}
