/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule report: kWh, CO2e and cost over a range of time. */
#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "sjoule/command.h"
#include "sjoule/report/accounts.h"
#include "sjoule/report/gather.h"
#include "sjoule/report/outline.h"
#include "sjoule/report/print.h"
#include "sjoule/report/words.h"

#define MAX_CHARTED_DAYS 100

static const char usage[] =
    "Usage: sjoule report [OPTION]... [PERIOD]\n\n"
    "Sum the energy of jobs, and its CO2e and cost if sjoule.conf has factors for them.\n"
    "PERIOD is such as 2026, 2026-Q1, 2026-03, 2026-03-31, yesterday or last-month. The\n"
    "default is this-month. Lists have commas.\n\n"
    "  -S, --start TIME      instead of PERIOD: from this time\n"
    "  -E, --end TIME        up to, but without, this time (default now)\n"
    "  -b, --by LIST         user (default), account, partition, qos, cluster, day or month\n"
    "  -u, --user LIST       only these users\n"
    "  -A, --account LIST    only these accounts, and those below them in the tree\n"
    "  -r, --partition LIST  only these partitions\n"
    "  -q, --qos LIST        only these QOS\n"
    "  -M, --cluster LIST    these clusters, or all\n"
    "      --flat            do not use the tree of accounts\n"
    "  -l, --log FILE        read this completion log and its rotations, not slurmdbd\n"
    "      --tree            with --log, ask slurmdbd for the tree of accounts\n"
    "      --nodes[=LIST]    the nodes' own daily totals, by node, day or month\n"
    "      --csv             print as CSV\n"
    "      --json            print as JSON\n"
    "      --html            print a page with charts\n"
    "      --conf FILE       read this instead of sjoule.conf\n"
    "  -h, --help            show this text\n";

/* The filters' letters are in the order of enum key. */
static const char filter_letters[] = "uArqM";
static const struct option flags[] = {
    {"start", required_argument, NULL, 'S'},   {"starttime", required_argument, NULL, 'S'},
    {"end", required_argument, NULL, 'E'},     {"endtime", required_argument, NULL, 'E'},
    {"by", required_argument, NULL, 'b'},      {"user", required_argument, NULL, 'u'},
    {"account", required_argument, NULL, 'A'}, {"partition", required_argument, NULL, 'r'},
    {"qos", required_argument, NULL, 'q'},     {"cluster", required_argument, NULL, 'M'},
    {"flat", no_argument, NULL, 'f'},          {"tree", no_argument, NULL, 't'},
    {"log", required_argument, NULL, 'l'},     {"nodes", optional_argument, NULL, 'n'},
    {"csv", no_argument, NULL, 'v'},           {"json", no_argument, NULL, 'j'},
    {"html", no_argument, NULL, 'w'},          {"conf", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},          {0},
};

struct request {
    const char *period, *start, *end, *by, *conf;
    bool nodes, flat, help;
    struct selection selection;
    int (*print)(const struct statement *statement);
};

/* False for a flag that getopt has complained of. */
static bool take_flag(struct request *request, int flag)
{
    struct selection *selection = &request->selection;

    switch (flag) {
    case 'S':
    case 'E':
        *(flag == 'S' ? &request->start : &request->end) = optarg;
        return true;
    case 'b':
    case 'c':
        *(flag == 'b' ? &request->by : &request->conf) = optarg;
        return true;
    case 'f':
    case 't':
        request->flat = flag == 'f';
        selection->tree = flag == 't';
        return true;
    case 'l':
        selection->logs[selection->nlogs++] = optarg;
        return true;
    case 'n':
        request->nodes = true;
        selection->only[KEY_NODE] = optarg;
        return true;
    case 'v':
    case 'j':
    case 'w':
        if (request->print != print_statement_table)
            return !complain("give only one of --csv, --json and --html");
        request->print = flag == 'v'   ? print_statement_csv
                         : flag == 'j' ? print_statement_json
                                       : print_statement_html;
        return true;
    case 'h':
        return request->help = true;
    case '?':
        return false;
    default:
        break;
    }
    const char **list = &selection->only[strchr(filter_letters, flag) - filter_letters];
    if (*list || !*optarg)
        return !complain("give -%c once, with a list of names", flag);
    *list = flag == 'M' ? lower_case(optarg) : optarg;
    return true;
}

static int parse_arguments(struct request *request, int argc, char **argv)
{
    struct selection *selection = &request->selection;

    for (int flag; (flag = getopt_long(argc, argv, "S:E:b:u:A:r:q:M:l:h", flags, NULL)) != -1;)
        if (!take_flag(request, flag))
            return usage_error("report", NULL);
    for (; optind < argc; optind++) {
        /* As the shell leaves them after --log sjoule.jsonl* */
        if (selection->nlogs && access(argv[optind], F_OK) == 0 &&
            range_parse(&(struct range){0}, argv[optind], 0, NULL) < 0)
            selection->logs[selection->nlogs++] = argv[optind];
        else if (request->period || request->start || request->end)
            return usage_error("report", argv[optind]);
        else
            request->period = argv[optind];
    }
    return EXIT_SUCCESS;
}

static int choose_range(struct range *range, const struct request *request, struct sj_error *err)
{
    const char *period = request->period ? request->period : "this-month";
    time_t now = time(NULL);
    struct range end;

    if (request->end && !request->start)
        return sj_errprintf(err, "--end needs --start");
    if (range_parse(range, request->start ? request->start : period, now, err) < 0)
        return -1;
    if (!request->start)
        return range->start < range->end
                   ? 0
                   : sj_errprintf(err, "'%s' is an instant; give it as --start", period);
    if (range_parse(&end, request->end ? request->end : "today", now, err) < 0)
        return -1;
    range->end = request->end ? end.start : request->nodes ? end.end : now + 1;
    if (range->end <= range->start)
        return sj_errprintf(err, "the end, %s, is not after the start, %s",
                            time_text(range->end, "%F %T").text,
                            time_text(range->start, "%F %T").text);
    return 0;
}

static int choose_keys(struct statement *statement, const char *by, struct sj_error *err)
{
    const char *allowed = statement->of_nodes
                              ? "node, day, month"
                              : "user, account, partition, qos, cluster, day, month";

    for (const char *at = by; *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
        size_t length = strcspn(at, ", ");
        enum key key = 0;
        if (!word_is(at, length, allowed))
            return sj_errprintf(err, "--by %.*s: expected some of %s", (int)length, at, allowed);
        while (!word_is(at, length, key_name(key)))
            key++;
        if (statement->nkeys == MAX_KEYS)
            return sj_errprintf(err, "--by takes at most %d names", MAX_KEYS);
        if (!statement_has(statement, key))
            statement->keys[statement->nkeys++] = key;
    }
    if (statement_has(statement, KEY_DAY) && statement_has(statement, KEY_MONTH))
        return sj_errprintf(err, "--by takes day or month, not both");
    return statement->nkeys ? 0 : sj_errprintf(err, "--by needs some of %s", allowed);
}

static int plan(struct statement *statement, struct request *request, struct sj_error *err)
{
    struct selection *selection = &request->selection;
    const char *usual_keys = request->nodes ? "node,day" : "user";

    *statement = (struct statement){.of_nodes = request->nodes, .timeline_key = KEYS};
    for (int key = 0; key < KEY_NODE && request->nodes; key++)
        if (selection->only[key] || selection->nlogs)
            return sj_errprintf(err, "--nodes reads no jobs, so it takes no log and no filter");
    if (request->nodes)
        setenv("TZ", "UTC0", 1);
    tzset();
    if (choose_range(&statement->range, request, err) < 0 ||
        choose_keys(statement, request->by ? request->by : usual_keys, err) < 0)
        return -1;
    if (!request->flat && !selection->nlogs)
        selection->tree = statement->keys[0] == KEY_ACCOUNT || selection->only[KEY_ACCOUNT];
    time_t days = (statement->range.end - statement->range.start) / DAY_SECONDS;
    if (request->print == print_statement_html)
        statement->timeline_key =
            days > MAX_CHARTED_DAYS || statement->keys[0] == KEY_MONTH ? KEY_MONTH : KEY_DAY;
    return 0;
}

/* A gap fails the command, so that a script does not bill from a statement with holes. */
static int present(struct statement *statement, const struct request *request)
{
    size_t gaps = 0;

    for (const char *gap; (gap = factors_gap(statement->factors, gaps)); gaps++)
        statement_warn(statement, "%s", gap);
    groups_sort(&statement->groups,
                statement->nkeys == 1 && statement->keys[0] < KEY_NODE && !has_outline(statement));
    statement_close_timeline(statement);
    int status = request->print(statement);
    fflush(stdout);
    for (size_t i = 0; i < statement->nwarnings; i++)
        complain("%s", statement->warnings[i]);
    return gaps ? complain("figures that depend on a gap are left out; add rows to the table, or, "
                           "if each holds until the next, see rows=changes in sjoule.conf(5)")
                : status;
}

static int report(struct request *request)
{
    struct statement statement;
    struct sj_options options;
    struct sj_error err;

    if (plan(&statement, request, &err) < 0) {
        complain("%s", err.text);
        return usage_error("report", NULL);
    }
    if (load_options(&options, request->conf) < 0)
        return EXIT_FAILURE;
    if (!(statement.factors = factors_load(&options, &err)))
        return complain("%s", err.text);
    int rc = request->nodes ? gather_nodes(&statement, options.state_directory,
                                           request->selection.only[KEY_NODE], &err)
                            : gather_jobs(&statement, &request->selection, &err);
    int status = rc < 0 ? complain("%s", err.text) : present(&statement, request);
    accounts_destroy(statement.accounts);
    factors_destroy(statement.factors);
    statement_free(&statement);
    return status;
}

int cmd_report(int argc, char **argv)
{
    struct request request = {.selection.logs = allocate((size_t)argc, sizeof(char *)),
                              .print = print_statement_table};
    int status = parse_arguments(&request, argc, argv);

    if (status == EXIT_SUCCESS && request.help)
        fputs(usage, stdout);
    else if (status == EXIT_SUCCESS)
        status = report(&request);
    free(request.selection.logs);
    return status;
}
