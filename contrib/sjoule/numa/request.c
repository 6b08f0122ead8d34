/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of sjoule numa. */
#include "sjoule/numa/request.h"

#include <fnmatch.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "sjoule/command.h"

#define MAX_ROWS 1000
#define MAX_DURATION_SECONDS 172800
#define MAX_INTERVAL_SECONDS 600

static const char usage[] =
    "Usage: sjoule numa [OPTION]... [[--] COMMAND [ARGUMENT]...]\n\n"
    "Show which NUMA nodes' CPUs use which nodes' memory: on this whole node, or for a job,\n"
    "some processes, a command or a recording. Ctrl+C stops and reports; Ctrl+\\ cancels.\n\n"
    "  -j, --job ID            a running or finished job: 12, 12_3 or 12+1\n"
    "  -p, --pid PID[,PID]     these processes, with their threads and children\n"
    "      --input FILE        a perf.data, a package or a job's kept profile\n"
    "      --node NODE         only this node of a job or a package\n\n"
    "  -d, --duration SECONDS  stop after this time (default: do not)\n"
    "  -i, --interval SECONDS  report this often (default 5)\n"
    "  -c, --count PERIOD      take one sample in this many events\n"
    "      --method auto|spe|pebs|ibs|faults\n"
    "                          how to sample; faults counts first touches, and needs no PMU\n\n"
    "  -n, --num COUNT         show this many processes and areas (default 10)\n"
    "  -t, --threads COUNT     show this many threads of each process (default 5)\n"
    "      --json              print the summary alone, as JSON\n"
    "      --html              print the summary alone, as one self-contained page\n"
    "      --package           also write sjoule-numa-*.tar, which --input reads\n"
    "  -o, --outpath PATH      write the package to this file or into this folder\n\n"
    "      --root PATH         the recorded machine: a capture, a tree, or / for this one\n"
    "      --conf FILE         use this in place of the site's sjoule.conf\n"
    "  -h, --help              show this text\n";

enum {
    INPUT = 256,
    NODE,
    METHOD,
    JSON,
    HTML,
    PACK,
    ROOT,
    CONF
};

static const struct option flags[] = {
    {"job", required_argument, NULL, 'j'},
    {"pid", required_argument, NULL, 'p'},
    {"input", required_argument, NULL, INPUT},
    {"node", required_argument, NULL, NODE},
    {"duration", required_argument, NULL, 'd'},
    {"interval", required_argument, NULL, 'i'},
    {"count", required_argument, NULL, 'c'},
    {"method", required_argument, NULL, METHOD},
    {"num", required_argument, NULL, 'n'},
    {"threads", required_argument, NULL, 't'},
    {"json", no_argument, NULL, JSON},
    {"html", no_argument, NULL, HTML},
    {"package", no_argument, NULL, PACK},
    {"outpath", required_argument, NULL, 'o'},
    {"output", required_argument, NULL, 'o'},
    {"root", required_argument, NULL, ROOT},
    {"conf", required_argument, NULL, CONF},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static int take_number(uint32_t *number, int flag, uint32_t least, uint32_t most,
                       struct sj_error *err)
{
    uint64_t value;

    if (!sj_parse_u64(optarg, &value) || value < least || value > most)
        return sj_errprintf(err, "-%c takes a whole number from %u to %u, not '%s'", flag, least,
                            most, optarg);
    *number = (uint32_t)value;
    return 0;
}

static int take_seconds(uint64_t *ns, int flag, int most, struct sj_error *err)
{
    char *end;
    double seconds = strtod(optarg, &end);

    if ((*end && strcmp(end, "s") != 0) || !(seconds >= 0.1 && seconds <= most))
        return sj_errprintf(err, "-%c takes seconds from 0.1 to %d, not '%s'%s", flag, most, optarg,
                            flag == 'i' && end == optarg ? "; a file is read with --input" : "");
    *ns = (uint64_t)(seconds * 1000 + 0.5) * SJ_MS;
    return 0;
}

static int take_job(struct numa_request *request, struct sj_error *err)
{
    if (!job_id_parse(&request->job, optarg))
        return sj_errprintf(err, "-j takes a job id, such as 12, 12_3 or 12+1, not '%s'", optarg);
    if (*request->job.step)
        return sj_errprintf(
            err, "a profile is of a whole job; 'sjoule job %s' shows a step's totals", optarg);
    request->job_text = optarg;
    return 0;
}

static int add_pid(struct numa_request *request, int pid, struct sj_error *err)
{
    for (size_t i = 0; i < request->npids; i++)
        if (request->pids[i] == pid)
            return 0;
    if (request->npids == NUMA_MAX_PIDS)
        return sj_errprintf(err, "-p takes at most %d processes", NUMA_MAX_PIDS);
    request->pids[request->npids++] = pid;
    return 0;
}

/* Blanks separate too, for the output of pidof and pgrep. */
static int take_pids(struct numa_request *request, struct sj_error *err)
{
    const char *cursor = optarg;
    uint64_t pid;

    do {
        if (!sj_scan_u64(&cursor, &pid) || !pid || pid > INT_MAX)
            return sj_errprintf(err, "-p takes process ids, such as 812,977, not '%s'", optarg);
        if (add_pid(request, (int)pid, err) < 0)
            return -1;
        cursor += strspn(cursor, ", \t\r\n");
    } while (*cursor);
    return 0;
}

static int take_format(struct numa_request *request, enum numa_format format, struct sj_error *err)
{
    if (request->format != NUMA_TEXT && request->format != format)
        return sj_errprintf(err, "choose --json or --html; a package holds both");
    request->format = format;
    return 0;
}

static int take_flag(struct numa_request *request, int flag, struct sj_error *err)
{
    struct sj_error cause;

    request->asks_to_sample |= flag == 'd' || flag == 'i' || flag == 'c' || flag == METHOD;
    switch (flag) {
    case 'j':
        return take_job(request, err);
    case 'p':
        return take_pids(request, err);
    case 'd':
        return take_seconds(&request->duration_ns, flag, MAX_DURATION_SECONDS, err);
    case 'i':
        return take_seconds(&request->interval_ns, flag, MAX_INTERVAL_SECONDS, err);
    case 'c':
        return take_number(&request->period, flag, 1, UINT32_MAX, err);
    case 'n':
        return take_number(&request->top.processes, flag, 1, MAX_ROWS, err);
    case 't':
        return take_number(&request->top.threads, flag, 0, MAX_ROWS, err);
    case METHOD:
        if (sj_method_parse(&request->method, optarg, &cause) < 0)
            return sj_errprintf(err, "--method %s: %s", optarg, cause.text);
        return 0;
    case JSON:
        return take_format(request, NUMA_JSON, err);
    case HTML:
        return take_format(request, NUMA_HTML, err);
    case 'o':
        request->outpath = optarg;
        request->package = true;
        return 0;
    case PACK:
        request->package = true;
        return 0;
    case INPUT:
        request->input = optarg;
        return 0;
    case NODE:
        request->node = optarg;
        return 0;
    case ROOT:
        request->root = optarg;
        return 0;
    case CONF:
        request->conf = optarg;
        return 0;
    default:
        return -1;
    }
}

/* What was meant for an option would otherwise be run. */
static int check_command(const char *name, struct sj_error *err)
{
    if (job_id_parse(&(struct job_id){0}, name))
        return sj_errprintf(err, "'%s' is no command: name a job with -j, or a process with -p",
                            name);
    if (!fnmatch("*.html", name, FNM_CASEFOLD) || !fnmatch("*.json", name, FNM_CASEFOLD))
        return sj_errprintf(err, "--html and --json print to standard output: use '> %s'", name);
    if (!fnmatch("*.tar", name, FNM_CASEFOLD) || !fnmatch("*perf.data", name, 0))
        return sj_errprintf(err, "'%s' is no command: read it with --input, or write it with -o",
                            name);
    return 0;
}

static int check(const struct numa_request *request, struct sj_error *err)
{
    if (request->command && check_command(request->command[0], err) < 0)
        return -1;
    if (!!request->job_text + !!request->command + (request->npids || request->input) > 1)
        return sj_errprintf(err, "choose one of -j, -p, --input and a command");
    if (request->input && request->asks_to_sample)
        return sj_errprintf(err, "-d, -i, -c and --method are for sampling, not for --input");
    if (request->node && !request->input && (!request->job_text || request->asks_to_sample))
        return sj_errprintf(err, "--node chooses among the stored profiles of -j or --input");
    return 0;
}

bool numa_request_parse(struct numa_request *request, int argc, char **argv, int *status)
{
    struct sj_error err = {""};
    int result = 0;

    *request = (struct numa_request){.top = NUMA_TOP_UNSET};
    for (int flag;
         !result && (flag = getopt_long(argc, argv, "+j:p:d:i:c:n:t:o:h", flags, NULL)) != -1;) {
        if (flag == 'h') {
            fputs(usage, stdout);
            *status = EXIT_SUCCESS;
            return false;
        }
        result = take_flag(request, flag, &err);
    }
    request->command = optind < argc ? argv + optind : NULL;
    if (!result && check(request, &err) == 0)
        return true;
    if (*err.text)
        complain("%s", err.text);
    *status = usage_error("numa", NULL);
    return false;
}
