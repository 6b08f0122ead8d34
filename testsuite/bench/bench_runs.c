/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU time of writing a completion record, and of reading one in place and with jansson. */
#include <stdlib.h>
#include <string.h>

#include "sjoule/runs/line.h"

#define ROUNDS 100000

static void print_since(const char *what, clock_t *mark)
{
    printf("%-28s %6.2f us a record\n", what,
           1e6 * (double)(clock() - *mark) / CLOCKS_PER_SEC / ROUNDS);
    *mark = clock();
}

int main(int argc, char **argv)
{
    FILE *in = argc == 2 ? fopen(argv[1], "re") : NULL;
    char sample[4096], line[sizeof(sample)];
    struct run run;

    if (!in || !fgets(sample, sizeof(sample), in)) {
        fputs("Usage: bench_runs LOG\n", stderr);
        return EXIT_FAILURE;
    }
    fclose(in);
    clock_t mark = clock();
    for (int i = 0; i < ROUNDS; i++)
        if (run_from_line(memcpy(line, sample, strlen(sample) + 1), &run) != RUN_LINE_READ)
            return EXIT_FAILURE;
    print_since("reading in place", &mark);
    for (int i = 0; i < ROUNDS; i++)
        json_decref(json_loads(sample, 0, NULL));
    print_since("reading with jansson", &mark);
    for (int i = 0; i < ROUNDS; i++)
        free(run_to_line(&run));
    print_since("writing", &mark);
    return EXIT_SUCCESS;
}
