/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule job: one job's energy and NUMA summary, like seff. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "sjoule/job/live.h"
#include "sjoule/job/sum.h"
#include "sjoule/job/summary.h"
#include "sjoule/runs/database.h"
#include "sjoule/runs/log.h"

/* A job that has just ended has its usage on the way. */
#define FRESH_SECONDS 30
#define TRIES 8
#define PAUSE_NS (400 * SJ_MS)

static const char usage[] =
    "Usage: sjoule job [OPTION]... ID\n\n"
    "Show what a running or finished job used. ID is as in sacct: 12, 12_3, 12+1 or 12.batch.\n"
    "An array, a heterogeneous job and the runs of a requeued job are summed.\n\n"
    "  -a, --all           show every run and step; with --json, also kWh, CO2e and cost\n"
    "  -M, --cluster NAME  a job of another cluster\n"
    "  -l, --log FILE      read this completion log and its rotated copies, not slurmdbd\n"
    "      --conf FILE     take PUE, carbon intensity and price from this sjoule.conf\n"
    "      --json          print the job's completion record\n"
    "      --html          print one self-contained page\n"
    "  -h, --help          show this text\n";

struct request {
    const char *id, *cluster, *log, *conf;
    bool all, json, html;
};

struct log_search {
    struct choice *choice;
    const char *cluster;
};

static int offer_of_cluster(const struct run *run, void *arg)
{
    const struct log_search *search = arg;

    if (search->cluster && strcasecmp(search->cluster, run->cluster) != 0)
        return 0;
    return choice_offer(run, search->choice);
}

static int load_from_log(const struct request *request, struct choice *choice, struct sj_error *err)
{
    struct run_log_query query = {.paths = &request->log, .npaths = 1, .rotated = true};
    struct log_search search = {choice, request->cluster};

    if (run_log_read(&query, offer_of_cluster, &search, NULL, err) < 0)
        return -1;
    for (size_t i = 1; i < choice->count; i++)
        if (strcmp(choice->runs[i]->cluster, choice->runs[0]->cluster) != 0)
            return sj_errprintf(err,
                                "several clusters in %s have a job %s; name one with --cluster",
                                request->log, request->id);
    choice_settle(choice);
    return choice->count ? 0 : sj_errprintf(err, "%s has no job %s", request->log, request->id);
}

static bool is_awaited(const struct choice *choice)
{
    for (size_t i = 0; i < choice->count; i++)
        if (!choice->runs[i]->settled && choice->runs[i]->end > time(NULL) - FRESH_SECONDS)
            return true;
    return false;
}

/* A connection keeps seeing the database as it first saw it, so each try has its own. */
static int load_from_database(const struct request *request, struct choice *choice,
                              struct sj_error *err)
{
    struct timespec pause = sj_timespec(PAUSE_NS);

    for (int tries = 1;; tries++) {
        if (choice_ask(choice, request->cluster, err) < 0)
            return -1;
        if (tries == TRIES || !is_awaited(choice))
            break;
        choice_clear(choice);
        nanosleep(&pause, NULL);
    }
    const char *cluster = request->cluster ? request->cluster : runs_local_cluster();
    if (!choice->count)
        return sj_errprintf(
            err,
            "slurmdbd shows you no job %s on cluster %s: it does not exist, has not "
            "been recorded yet, was purged, or is hidden by PrivateData",
            request->id, cluster);
    if (!strcasecmp(cluster, runs_local_cluster()) && live_fill(choice, err) < 0)
        complain("%s", err->text);
    return 0;
}

/* A figure that one run lacks is absent from the sum. */
static struct impact impact_of(struct factors *factors, const struct choice *choice, time_t now)
{
    struct impact sum = {0};
    bool lacking[SJ_FACTORS] = {0};

    for (size_t i = 0; factors && i < choice->count; i++) {
        const struct run *run = choice->runs[i];
        if (!run->usage.joules.known)
            continue;
        struct impact impact = factors_apply(factors, run->usage.joules.value, run->energy_start,
                                             run->end ? run->end : now);
        for (int factor = 0; factor < SJ_FACTORS; factor++) {
            lacking[factor] |= !impact.of[factor].known;
            run_figure_add(&sum.of[factor], impact.of[factor]);
            sum.of[factor].known = !lacking[factor];
        }
    }
    return sum;
}

/* The energy is still worth showing when a factor is at fault. */
static int show(const struct request *request, const struct choice *choice,
                const struct sj_options *options)
{
    struct summary summary = {
        .choice = choice, .sum = sum_of(choice, time(NULL)), .all = request->all};
    int status = EXIT_SUCCESS;
    struct sj_error err;
    const char *gap;

    if ((!request->json || request->all) && !(summary.factors = factors_load(options, &err)))
        status = complain("%s", err.text);
    summary.impact = impact_of(summary.factors, choice, time(NULL));
    if (request->json)
        status |= summary_print_json(&summary);
    else if (request->html)
        summary_print_page(&summary, options->profile_directory);
    else
        summary_print(&summary);
    fflush(stdout);
    for (size_t i = 0; summary.factors && (gap = factors_gap(summary.factors, i)); i++)
        complain("%s", gap);
    factors_destroy(summary.factors);
    return status;
}

static int summarise(const struct request *request, struct choice *choice)
{
    struct sj_options options;
    struct sj_error err;

    if (load_options(&options, request->conf) < 0)
        return EXIT_FAILURE;
    if ((request->log ? load_from_log : load_from_database)(request, choice, &err) < 0)
        return complain("%s", err.text);
    if (*choice->id.step)
        choice_narrow(choice);
    if (!choice->count)
        return complain(request->log ? "a completion log keeps no steps, such as %s"
                                     : "slurmdbd has no step %s: it never ran, or was purged",
                        request->id);
    return show(request, choice, &options);
}

/* False if there is nothing more to do than to exit with *status. */
static bool parse_flags(struct request *request, int argc, char **argv, int *status)
{
    static const struct option flags[] = {
        {"all", no_argument, NULL, 'a'},       {"cluster", required_argument, NULL, 'M'},
        {"log", required_argument, NULL, 'l'}, {"conf", required_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},      {"html", no_argument, NULL, 'H'},
        {"help", no_argument, NULL, 'h'},      {0},
    };

    for (int flag; (flag = getopt_long(argc, argv, "aM:l:h", flags, NULL)) != -1;) {
        if (flag == 'h' || flag == '?') {
            *status = flag == 'h' ? fputs(usage, stdout) < 0 : usage_error("job", NULL);
            return false;
        }
        request->all |= flag == 'a';
        request->json |= flag == 'j';
        request->html |= flag == 'H';
        request->cluster = flag == 'M' ? lower_case(optarg) : request->cluster;
        request->log = flag == 'l' ? optarg : request->log;
        request->conf = flag == 'c' ? optarg : request->conf;
    }
    return true;
}

int cmd_job(int argc, char **argv)
{
    struct request request = {0};
    struct choice choice = {0};
    int status;

    if (!parse_flags(&request, argc, argv, &status))
        return status;
    if (optind + 1 < argc)
        return usage_error("job", argv[optind + 1]);
    if (!(request.id = argv[optind])) {
        complain("name a job");
    } else if (!job_id_parse(&choice.id, request.id)) {
        complain("'%s' is no job id; give one such as 12, 12_3, 12+1 or 12.batch", request.id);
    } else if (request.json && request.html) {
        complain("give --json or --html, not both");
    } else {
        status = summarise(&request, &choice);
        choice_clear(&choice);
        return status;
    }
    return usage_error("job", NULL);
}
