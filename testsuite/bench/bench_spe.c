/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an SPE recording to a report, against perf and against reading the file. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "support/recording.h"

#define MILLION 14706 /* repeats, of 68 records */

static const struct {
    const char *name;
    struct recording recording;
} cases[] = {
    {"padded", {.repeat = MILLION}},
    {"unpadded, reordered", {.repeat = MILLION, .padding = PADDING_NONE, .reordered = true}},
    {"3000 threads", {.repeat = MILLION, .threads = 1000}},
    {"3000 threads, 3 TB", {.repeat = MILLION, .threads = 1000, .scattered = true}},
    {"a switch per 2 records", {.repeat = MILLION, .switches = true}},
    {"random padding", {.repeat = MILLION, .padding = PADDING_RANDOM}},
    {"padded, 10 million", {.repeat = 10 * MILLION}},
};

/* The least CPU time of some runs, in ms; negative if one fails. */
static double measure(const char *const *command, int runs)
{
    double least = 1e9;

    while (runs--) {
        struct rusage usage;
        int status;
        pid_t child = fork();
        if (child == 0) {
            dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
            dup2(STDOUT_FILENO, STDERR_FILENO);
            execvp(command[0], (char *const *)command);
            _exit(127);
        }
        if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status)
            return -1;
        double ms = 1e3 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                    1e-3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
        least = ms < least ? ms : least;
    }
    return least;
}

static int run_case(size_t index, const char *sjoule, const struct tree *tree)
{
    const char *path = tree_file(tree, "/perf.data");
    struct recording recording = cases[index].recording;
    size_t size;

    recording.midr = MIDR_NEOVERSE_N1;
    void *data = recording_make(recording, &size);
    int written = sj_replace_file(path, data, size, 0600, NULL);
    free(data);
    double ours =
        measure((const char *[]){sjoule, "numa", "--input", path, "--root", tree->path, NULL}, 5);
    double perf = measure((const char *[]){"perf", "report", "-i", path, "--stdio", "--itrace=M",
                                           "--mem-mode", "-s", "mem", NULL},
                          recording.repeat > MILLION ? 1 : 2);
    double cat = measure((const char *[]){"cat", path, NULL}, 3);
    if (written < 0 || ours < 0 || perf < 0 || cat < 0) {
        fprintf(stderr, "%s: writing the recording, sjoule or perf failed\n", cases[index].name);
        return 1;
    }
    printf("%-24s %7.1f %7.0f %7.1f %12.1f %11.1f\n", cases[index].name, ours, perf, cat,
           perf / ours, ours / cat);
    fflush(stdout);
    return 0;
}

int main(int argc, char **argv)
{
    struct tree tree = tree_create();
    int failed = 0;

    recording_add_machine(&tree);
    puts("CPU ms, a million records sjoule    perf     cat  perf/sjoule  sjoule/cat");
    for (size_t i = 0; i < SJ_COUNT(cases); i++)
        failed |= run_case(i, argc > 1 ? argv[1] : "sjoule", &tree);
    tree_remove(&tree);
    return failed;
}
