/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule numa: the NUMA report of a node, a job, processes, a command or a recording. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "sjoule/capture/unpack.h"
#include "sjoule/command.h"
#include "sjoule/numa/package.h"
#include "sjoule/numa/raw_id.h"
#include "sjoule/numa/session.h"
#include "sjoule/numa/signals.h"
#include "sjoule/numa/stored.h"

struct errand {
    struct numa_request request;
    struct sj_root *root;
    struct numa_report report;
    char package_path[PATH_MAX];
    struct sj_error err;
};

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;

    return path && stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

/* Before sampling, so that none is wasted on a path that cannot be written. */
static int choose_package_path(struct errand *errand)
{
    const char *wanted = errand->request.outpath ? errand->request.outpath : ".";
    char *path = errand->package_path, folder[PATH_MAX], stamp[32];
    time_t now = time(NULL);
    struct stat status;

    strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime(&now));
    snprintf(path, PATH_MAX, "%s", wanted);
    if (stat(wanted, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            snprintf(path, PATH_MAX, "%s/sjoule-numa-%s-%d.tar", wanted, stamp, getpid());
        else if (!S_ISREG(status.st_mode) || is_same_file(errand->request.input, &status))
            return sj_errprintf(&errand->err, "will not replace %s with a package", wanted);
    } else if (errno != ENOENT || !*wanted || wanted[strlen(wanted) - 1] == '/') {
        return sj_errprintf(&errand->err, "cannot write %s: %m", wanted);
    }
    snprintf(folder, sizeof(folder), "%s", path);
    if (access(dirname(folder), W_OK | X_OK) < 0)
        return sj_errprintf(&errand->err, "cannot write %s: %m", path);
    return 0;
}

static int write_package(struct errand *errand)
{
    const struct numa_report *report = &errand->report;
    json_t *document = numa_json(report, errand->request.top);
    char *json = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(15)), *html = NULL;
    size_t size;
    FILE *page = open_memstream(&html, &size);

    json_decref(document);
    if (page) {
        numa_print_html(page, report, errand->request.top);
        fclose(page);
    }
    void *data = package_encode(report, json, html, &size, &errand->err);
    /* It names processes and their addresses. */
    int result = data ? sj_replace_file(errand->package_path, data, size, 0600, &errand->err) : -1;
    free(data);
    free(html);
    free(json);
    return result;
}

static int deliver(struct errand *errand)
{
    const struct numa_request *request = &errand->request;
    /* First, in case the output is a pipe that closes. */
    bool failed = request->package && write_package(errand) < 0;
    int status = EXIT_SUCCESS;

    if (request->format == NUMA_JSON)
        status = print_json(numa_json(&errand->report, request->top));
    else if (request->format == NUMA_HTML)
        numa_print_html(stdout, &errand->report, request->top);
    else
        numa_print_text(&errand->report, request->top, 0);
    fflush(stdout);
    if (failed)
        return complain("%s", errand->err.text);
    if (request->package)
        complain("wrote %s", errand->package_path);
    return status;
}

static void name_subject(struct numa_report *report, const struct numa_request *request)
{
    FILE *out = fmemopen(report->subject, sizeof(report->subject) - 1, "w");

    if (!out)
        return;
    if (request->job_id)
        fprintf(out, "job %s on this node", request->job_text);
    else if (!request->npids && !request->command)
        fputs("the whole node", out);
    for (size_t i = 0; i < request->npids; i++)
        fprintf(out,
                i                    ? ", %d"
                : request->npids > 1 ? "processes %d"
                                     : "process %d",
                request->pids[i]);
    for (char **word = request->command; word && *word; word++)
        fprintf(out, word == request->command ? "%s" : " %s", *word);
    fclose(out);
}

/* The command goes on after -d, and may take its time after a signal. */
static int wait_for_command(struct child *child, int signals)
{
    while (child->released && !child_has_ended(child)) {
        poll(&(struct pollfd){signals, POLLIN, 0}, 1, -1);
        signals_take(signals, child->pid);
    }
    return child_wait(child);
}

static int watch_live(struct errand *errand, const char *hint_if_absent)
{
    const struct numa_request *request = &errand->request;
    struct child forked, *child = request->command ? &forked : NULL;
    int status, signals;

    if (child && child_fork(child, request->command, request->format != NUMA_TEXT) < 0)
        return complain("cannot start %s: %m", request->command[0]);
    if ((signals = signals_open()) < 0)
        return complain("cannot catch signals: %m");
    name_subject(&errand->report, request);
    if (session_run(&errand->report, request, errand->root, child, signals, &errand->err) == 0) {
        status = deliver(errand);
    } else {
        status = errno == ECANCELED ? 128 + SIGQUIT : EXIT_FAILURE;
        complain("%s%s", errand->err.text, errno == ESRCH ? hint_if_absent : "");
    }
    int own = child ? wait_for_command(child, signals) : EXIT_SUCCESS;
    sj_close(signals);
    return own ? own : status;
}

static int show_job(struct errand *errand)
{
    struct sj_options options;

    if (!(errand->request.job_id = raw_id_of(&errand->request.job, &errand->err)))
        return complain("cannot tell the raw id of job %s, which -j also takes (squeue -o %%A): %s",
                        errand->request.job_text, errand->err.text);
    if (errand->request.asks_to_sample)
        return watch_live(errand, "; without -d, -i, -c and --method its kept profiles are shown");
    if (load_options(&options, errand->request.conf) < 0)
        return EXIT_FAILURE;
    if (read_job(&errand->report, &errand->request, errand->root, options.profile_directory,
                 &errand->err) < 0)
        return complain("%s", errand->err.text);
    if (errand->report.count)
        return deliver(errand);
    return watch_live(errand, *options.profile_directory
                                  ? ", and ProfileDirectory holds no profile of it"
                                  : ", and sjoule.conf sets no ProfileDirectory to keep profiles "
                                    "in; 'sjoule job' shows its totals");
}

static int run(struct errand *errand)
{
    const struct numa_request *request = &errand->request;
    const char *folder = request->root ? root_folder(request->root) : "/";

    if (!folder)
        return EXIT_FAILURE;
    if (!(errand->root = sj_root_create(folder, &errand->err)) ||
        (request->package && choose_package_path(errand) < 0) ||
        (request->input && read_input(&errand->report, request, errand->root, &errand->err) < 0))
        return complain("%s", errand->err.text);
    if (request->input)
        return deliver(errand);
    return request->job_text ? show_job(errand) : watch_live(errand, "");
}

int cmd_numa(int argc, char **argv)
{
    struct errand errand = {0};
    int status;

    if (numa_request_parse(&errand.request, argc, argv, &status))
        status = run(&errand);
    numa_report_free(&errand.report);
    sj_root_destroy(errand.root);
    return status;
}
