/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sjoule command: picks a subcommand. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "sjoule/command.h"

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"sensors", "What was found on this machine, what counts, and why the rest does not",
     cmd_sensors},
    {"top", "This node's devices, sockets, processes and jobs, live", cmd_top},
    {"nodes", "Power and energy of every node, and of the cluster", cmd_nodes},
    {"exporter", "This node's figures for Prometheus", cmd_exporter},
    {"numa", "NUMA memory accesses of this node, a job, a command or a recording", cmd_numa},
    {"job", "One job's energy and NUMA summary", cmd_job},
    {"report", "kWh, CO2e and cost by user, account, partition, QOS or day", cmd_report},
    {"check", "Is this site set up right, and do the sensors agree?", cmd_check},
};

static int help(FILE *out, int status)
{
    fputs("Usage: sjoule COMMAND [OPTION]...\n\nEnergy accounting for Slurm jobs.\n\n", out);
    for (size_t i = 0; i < SJ_COUNT(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nSee 'sjoule COMMAND --help', 'sjoule --version' and sjoule(1).\n", out);
    return status;
}

static int dispatch(int argc, char **argv)
{
    static char name[32];

    if (argc < 2)
        return help(stderr, EXIT_USAGE);
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        return help(stdout, EXIT_SUCCESS);
    if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
        puts(PACKAGE_STRING " for Slurm " SLURM_RELEASE);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < SJ_COUNT(commands); i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        snprintf(name, sizeof(name), "sjoule %s", commands[i].name);
        argv[1] = name; /* getopt's messages start with it */
        return commands[i].run(argc - 1, argv + 1);
    }
    complain("unknown command '%s'; see 'sjoule --help'", argv[1]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, ""); /* for the width of text; numbers keep their point */
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write the output: %m");
    return status;
}
