/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule top: this node's devices, sockets, processes and jobs. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "sjoule/command.h"
#include "sjoule/render.h"
#include "sjoule/screen.h"
#include "sjoule/watch.h"

static const char usage[] =
    "Usage: sjoule top [OPTION]...\n\n"
    "Show the power and energy of this node's devices, sockets and jobs. In a terminal\n"
    "this refreshes each second, until q. Root sees all jobs, and a user their own.\n\n"
    "      --once              print once, as when the output is no terminal\n"
    "      --json              print once, as JSON\n" WATCH_USAGE
    "  -h, --help              show this text\n";

static void print_time(FILE *out, const char *hint)
{
    time_t now = time(NULL);
    char text[32];

    strftime(text, sizeof(text), "%F %T", localtime(&now));
    fprintf(out, "%s%s\n\n", text, hint);
}

/* In a table, since the reason may quote a file. */
static void print_trouble(FILE *out, const struct sj_error *err)
{
    struct libscols_table *table = table_create(&(struct column){"Nothing can be read:", 0}, 1);

    table_text(scols_table_new_line(table, NULL), 0, err->text);
    scols_table_set_stream(table, out);
    table_print(table);
}

static void draw(void *context, FILE *out)
{
    struct watch *watch = context;
    struct sj_error err;
    const struct sj_snapshot *snapshot = sj_monitor_read(watch->monitor, true, &err);

    print_time(out, "   q quits");
    if (snapshot)
        render_tables(out, snapshot, watch->root);
    else
        print_trouble(out, &err);
}

static bool can_refresh(void)
{
    const char *terminal = getenv("TERM");

    return isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

static int show(struct watch *watch, bool once, bool json)
{
    struct sj_error err;
    const struct sj_snapshot *snapshot = sj_monitor_read(watch->monitor, true, &err);

    if (!snapshot)
        return complain("%s", err.text);
    if (json)
        return print_json(render_json(snapshot, watch->root));
    if (!once && can_refresh())
        return screen_run(draw, watch);
    print_time(stdout, "");
    render_tables(stdout, snapshot, watch->root);
    return EXIT_SUCCESS;
}

int cmd_top(int argc, char **argv)
{
    static const struct option flags[] = {
        {"once", no_argument, NULL, 'o'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        WATCH_FLAGS,
        {0},
    };
    struct watch watch = {0};
    bool once = false, json = false;

    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'o':
            once = true;
            break;
        case 'j':
            json = true;
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        default:
            if (!watch_take_flag(&watch, flag))
                return usage_error("top", NULL);
        }
    }
    if (optind < argc)
        return usage_error("top", argv[optind]);
    if (watch_open(&watch) < 0)
        return EXIT_FAILURE;
    int status = show(&watch, once, json);
    watch_close(&watch);
    return status;
}
