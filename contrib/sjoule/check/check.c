/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule check: is this site set up right, and do the sensors agree? */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "ledger/search.h"
#include "sjoule/capture/unpack.h"
#include "sjoule/check/reference.h"
#include "sjoule/check/site.h"
#include "sjoule/command.h"
#include "sjoule/report/factors.h"

#define USUAL_WORK 20
#define MAX_WORK 600
#define MAX_TDP 2500

static const char usage[] =
    "Usage: sjoule check [OPTION]...\n"
    "       sjoule check --reference [OPTION]...\n"
    "       sjoule check --compare [--json] FILE...\n\n"
    "Check Slurm's settings, sjoule.conf and this node's sensors, and say how to mend each fault.\n"
    "Run it as root, on the controller and on a node of each kind.\n\n"
    "      --compare    explain how the nodes of saved reference runs differ from the first\n"
    "      --conf FILE  use FILE in place of the site's sjoule.conf\n"
    "      --json       print everything as JSON\n"
    "      --offline    ask no daemon, and check this host's slurm.conf as it is now\n"
    "      --reference  LOAD THIS NODE for about a minute, and compare all its sensors\n"
    "      --root PATH  take the sensors of a capture, or of a container's view of its host\n"
    "      --tdp WATTS  with --reference: each socket's rating, which AMD does not give\n"
    "      --work N     with --reference: N seconds idle, and N units of work for each CPU (20)\n"
    "  -h, --help       show this text\n\n"
    "Exit status: 0 all is well, 1 errors, 2 bad usage, 3 warnings, 4 not all could be checked.\n";

struct request {
    const char *conf, *root;
    bool compare, json, offline, reference;
    int tdp, work;
};

static struct findings findings;

static void note_bad_line(enum sj_log_level level, const char *message)
{
    (void)level;
    finding(&findings, LEVEL_ERROR, "options", "%s", message);
    finding_fix(&findings, "see sjoule.conf(5); until then the default applies");
}

static void check_options(struct sj_options *options, const char *path)
{
    char site[512];

    sj_options_locate(getenv("SLURM_CONF"), site, sizeof(site));
    path = path ? path : site;
    if (access(path, R_OK) < 0 && errno == EACCES) {
        sj_options_load(options, NULL, NULL);
        finding(&findings, LEVEL_UNCHECKED, "options", "%s cannot be read", path);
        finding_fix(&findings, "run this as root");
    } else if (sj_options_load(options, path, note_bad_line) == 0) {
        finding(&findings, LEVEL_OK, "options",
                access(path, F_OK) == 0 ? "%s has no bad line"
                                        : "there is no %s, so the defaults apply",
                path);
    }
}

/* Or a table that cannot be read would show only in the month's statement. */
static void check_factors(const struct sj_options *options)
{
    struct sj_error err;
    struct factors *factors = factors_load(options, &err);

    if (!factors) {
        finding(&findings, LEVEL_ERROR, "factors", "%s", err.text);
        finding_fix(&findings, "see sjoule.conf(5); until then sjoule report fails on this host");
    }
    factors_destroy(factors);
}

/* `is_node` is NULL where the controller did not tell. */
static void check_sensors(const struct sj_sensors *sensors, const json_t *is_node)
{
    const char *summary;
    enum sj_coverage coverage = sj_sensors_summary(sensors, &summary);

    if (coverage == SJ_COVERS_ALL) {
        finding(&findings, LEVEL_OK, "sensors", "%s", summary);
    } else if (geteuid() != 0 || (!is_node && !sj_sensors_count(sensors))) {
        finding(&findings, LEVEL_UNCHECKED, "sensors", "%s", summary);
        finding_fix(&findings, "run this as root on a compute node, to see what slurmd sees");
    } else {
        finding(&findings, LEVEL_ERROR, "sensors", "%s", summary);
        finding_fix(&findings, "sjoule sensors says why for each; load its driver, and make no "
                               "sensor readable by users");
    }
}

static int check_setup(const struct request *request, const char *folder)
{
    struct site site = site_gather(request->offline);
    const json_t *is_node = request->root ? json_true() : json_object_get(site.running, "is_node");
    struct sj_finding found = {0};
    struct sj_options options;
    struct sj_error err;

    site_judge(&site, &findings);
    check_options(&options, request->conf);
    check_factors(&options);
    if (json_is_false(is_node)) {
        finding(&findings, LEVEL_UNCHECKED, "sensors", "this host is no compute node");
        finding_fix(&findings, "run this as root on a node of each kind too");
    } else if ((found = sj_find(folder, &options, 0, &err)).sensors) {
        check_sensors(found.sensors, is_node);
    } else {
        finding(&findings, LEVEL_ERROR, "sensors", "%s", err.text);
    }
    sj_finding_release(&found);
    site_free(&site);
    return findings_print(&findings,
                          request->json ? json_pack("{sO}", "slurm_conf", findings.lines) : NULL);
}

static int measure(const struct request *request, const struct sj_root *root,
                   const struct sj_topology *topology, const struct sj_sensors *sensors)
{
    struct reference run;
    struct sj_error err;
    const char *summary;

    if (sj_sensors_summary(sensors, &summary) == SJ_COVERS_NOTHING)
        return complain("%s%s", summary, geteuid() ? "; run this as root" : "");
    check_sensors(sensors, json_true());
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "Idle for %d s, then load on one CPU, then on all...\n", request->work);
    if (reference_run(&run, root, topology, sensors, request->work, &err) < 0) {
        free(run.traces);
        return complain("%s", err.text);
    }
    for (struct trace *trace = run.traces; request->tdp && trace < run.traces + run.count; trace++)
        if (trace->kind == SJ_KIND_CPU)
            trace->rated_watts =
                sj_known(request->tdp *
                         (trace->socket < 0 ? sj_cpuset_count(sj_topology_packages(topology)) : 1));
    reference_judge(&run, &findings);
    if (!request->json)
        reference_print(&run);
    int status = findings_print(&findings, request->json ? reference_to_json(&run) : NULL);
    free(run.traces);
    return status;
}

static int check_reference(const struct request *request, const char *folder)
{
    struct sj_topology *topology = NULL;
    struct sj_sensors *sensors = NULL;
    struct sj_options options;
    struct sj_error err;
    struct sj_root *root = sj_root_create(folder, &err);

    check_options(&options, request->conf);
    if (root && (topology = sj_topology_read(root, &err)))
        sensors = sj_sensors_find_all(root, topology, &options, 0, &err);
    int status = sensors ? measure(request, root, topology, sensors) : complain("%s", err.text);
    sj_sensors_destroy(sensors);
    sj_topology_destroy(topology);
    sj_root_destroy(root);
    return status;
}

struct saved {
    struct reference *runs;
    size_t count;
};

/* Past blanks, and past the mark that some editors put first. */
static bool has_more(FILE *file)
{
    int next;

    while ((next = getc(file)) > 0 && strchr(" \t\r\n\xEF\xBB\xBF", next))
        continue;
    return ungetc(next, file) != EOF;
}

static int read_run(struct saved *saved, FILE *file, struct sj_error *err)
{
    struct reference *runs = reallocarray(saved->runs, saved->count + 1, sizeof(*runs));
    json_error_t fault;

    if (!runs)
        return sj_errprintf(err, "does not fit into memory");
    saved->runs = runs;
    json_t *document = json_loadf(file, JSON_DISABLE_EOF_CHECK, &fault);
    if (!document)
        return sj_errprintf(err, "is not JSON in UTF-8: %s",
                            ferror(file) ? strerror(errno) : fault.text);
    int rc = reference_from_json(&runs[saved->count++], document, err);
    json_decref(document);
    return rc;
}

/* A file may hold several runs, one after another. */
static int read_runs(struct saved *saved, const char *path)
{
    FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
    struct sj_error err;
    int rc;

    if (!file)
        return complain("%s: %m", path);
    has_more(file);
    while ((rc = read_run(saved, file, &err)) == 0 && has_more(file))
        continue;
    if (file != stdin)
        fclose(file);
    return rc < 0 ? complain("%s %s", path, err.text) : EXIT_SUCCESS;
}

static int compare(const struct request *request, char **paths)
{
    struct saved saved = {0};
    int status = EXIT_SUCCESS;

    for (; *paths && status == EXIT_SUCCESS; paths++)
        status = read_runs(&saved, *paths);
    if (status == EXIT_SUCCESS && saved.count < 2) {
        complain("--compare needs the saved runs of two nodes or more");
        status = usage_error("check", NULL);
    } else if (status == EXIT_SUCCESS) {
        reference_compare(saved.runs, saved.count, &findings);
        if (!request->json)
            reference_print_summaries(saved.runs, saved.count);
        status = findings_print(
            &findings,
            request->json ? json_pack("{so}", "nodes", reference_summaries(saved.runs, saved.count))
                          : NULL);
    }
    for (size_t i = 0; i < saved.count; i++)
        free(saved.runs[i].traces);
    free(saved.runs);
    return status;
}

static int run(const struct request *request, char **paths)
{
    if (request->compare)
        return compare(request, paths);
    if (request->conf && access(request->conf, F_OK) < 0)
        return complain("%s: %m", request->conf);
    const char *folder = root_folder(request->root ? request->root : "/");
    if (!folder)
        return EXIT_FAILURE;
    if (request->reference && request->root && folder != request->root)
        return complain("%s is a capture, whose counters stand still", request->root);
    return (request->reference ? check_reference : check_setup)(request, folder);
}

static bool take_number(const char *option, int most, int *number)
{
    if (sj_is_numbered(optarg, "", number) && *number >= 1 && *number <= most)
        return true;
    complain("%s takes a whole number from 1 to %d, not '%s'", option, most, optarg);
    return false;
}

static bool take_flag(struct request *request, int flag)
{
    request->compare |= flag == 'C';
    request->json |= flag == 'j';
    request->offline |= flag == 'o';
    request->reference |= flag == 'R';
    if (flag == 'c' || flag == 'r')
        *(flag == 'c' ? &request->conf : &request->root) = optarg;
    if (flag == 't')
        return take_number("--tdp", MAX_TDP, &request->tdp);
    return flag == 'w' ? take_number("--work", MAX_WORK, &request->work) : flag != '?';
}

static const char *conflict(const struct request *request)
{
    if (request->compare + request->offline + request->reference > 1)
        return "give only one of --compare, --offline and --reference";
    if (request->compare && (request->conf || request->root))
        return "--compare reads no machine, so it takes no --conf or --root";
    return !request->reference && (request->tdp || request->work)
               ? "--tdp and --work need --reference"
               : NULL;
}

int cmd_check(int argc, char **argv)
{
    static const struct option flags[] = {
        {"compare", no_argument, NULL, 'C'},   {"conf", required_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},      {"offline", no_argument, NULL, 'o'},
        {"reference", no_argument, NULL, 'R'}, {"root", required_argument, NULL, 'r'},
        {"tdp", required_argument, NULL, 't'}, {"work", required_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},      {0},
    };
    struct request request = {0};

    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 'h') {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (!take_flag(&request, flag))
            return usage_error("check", NULL);
    }
    if (optind < argc && !request.compare)
        return usage_error("check", argv[optind]);
    if (conflict(&request)) {
        complain("%s", conflict(&request));
        return usage_error("check", NULL);
    }
    if (!request.work)
        request.work = USUAL_WORK;
    findings = findings_create();
    int status = run(&request, argv + optind);
    findings_destroy(&findings);
    return status;
}
