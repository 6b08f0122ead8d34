/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daily totals that nodes keep: a file a month, and a row for each day and ledger. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "sjoule/command.h"
#include "sjoule/report/gather.h"
#include "sjoule/report/sheet.h"
#include "sjoule/report/words.h"

#define FIRST_FIGURE_COLUMN 2

static const enum figure columns[] = {FIGURE_JOULES,           FIGURE_JOBS_JOULES,
                                      FIGURE_SYSTEM_JOULES,    FIGURE_UNALLOCATED_JOULES,
                                      FIGURE_ESTIMATED_JOULES, FIGURE_METERED_SECONDS};

struct reading {
    struct statement *statement;
    const char *path;
    char node[NAME_MAX + 1];
};

static bool read_figures(struct figures *figures, const struct sheet_row *row)
{
    for (size_t i = 0; i < SJ_COUNT(columns); i++) {
        const char *cell = row->cells[FIRST_FIGURE_COLUMN + i];
        char *end;
        double value = strtod(cell, &end);
        if (end == cell || *end || !isfinite(value) || value < 0)
            return false;
        figures->of[columns[i]] = sj_known(value);
    }
    return true;
}

static int take_row(void *arg, const struct sheet_row *row)
{
    const struct reading *reading = arg;
    struct statement *statement = reading->statement;
    struct figures figures = {0};
    struct moment date;

    if (strcmp(row->cells[0], "date") == 0)
        return 0;
    if (!moment_parse(&date, row->cells[0], ORDER_NONE) || date.order == ORDER_EITHER ||
        !read_figures(&figures, row)) {
        statement_warn(statement, "%s:%zu is damaged, and was skipped", reading->path, row->line);
        return 0;
    }
    if (date.civil < statement->range.start || date.civil >= statement->range.end)
        return 0;
    struct time_text day = key_period(KEY_DAY, date.civil),
                     month = key_period(KEY_MONTH, date.civil);
    const char *values[KEYS] = {
        [KEY_NODE] = reading->node, [KEY_DAY] = day.text, [KEY_MONTH] = month.text};
    /* Today has not ended, and no table has values for the rest of it. */
    time_t end = (time_t)sj_min(date.civil + DAY_SECONDS, sj_max(time(NULL), date.civil));
    figures_weigh(&figures, statement->factors, (struct range){date.civil, end});
    figures_add(&statement->total, &figures);
    statement_add(statement, values, &figures);
    if (statement->timeline_key != KEYS)
        statement_add_timeline(statement, values[statement->timeline_key], &figures);
    return 0;
}

static bool is_in_range(const char *file_name, struct range range)
{
    char month[8];

    snprintf(month, sizeof(month), "%s", file_name + strlen("daily-"));
    return strcmp(month, time_text(range.start, "%Y-%m").text) >= 0 &&
           strcmp(month, time_text(range.end - 1, "%Y-%m").text) <= 0;
}

/* Returns whether the file is of a node that was asked for, or -1. */
static int read_file(struct statement *statement, const char *folder, const char *path,
                     const char *only, struct sj_error *err)
{
    const char *node = path + strlen(folder) + strspn(path + strlen(folder), "/");
    struct reading reading = {.statement = statement, .path = path};
    size_t length = strcspn(node, "/");
    struct sj_error reason;

    if (only && !word_is(node, length, only))
        return 0;
    if (!is_in_range(node + length + 1, statement->range))
        return 1;
    snprintf(reading.node, sizeof(reading.node), "%.*s", (int)length, node);
    char *text = sheet_load(path, &reason);
    if (!text)
        return sj_errprintf(err, "%s: %s%s", path, reason.text,
                            errno == EACCES ? "; only root may read daily totals" : "");
    sheet_scan(text, ',', take_row, &reading);
    free(text);
    return 1;
}

int gather_nodes(struct statement *statement, const char *folder, const char *only,
                 struct sj_error *err)
{
    char pattern[PATH_MAX];
    glob_t found = {0};
    bool any = false;
    int rc = 0;

    if (statement->range.start % DAY_SECONDS || statement->range.end % DAY_SECONDS)
        return sj_errprintf(err,
                            "nodes keep totals of whole days in UTC; give dates without times");
    snprintf(pattern, sizeof(pattern), "%s/*/daily-[0-9][0-9][0-9][0-9]-[0-9][0-9].csv", folder);
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && rc >= 0; i++)
        any |= rc = read_file(statement, folder, found.gl_pathv[i], only, err);
    globfree(&found);
    if (!any)
        return sj_errprintf(err,
                            "%s has no daily totals of %.80s; run this on the node, or see "
                            "StateDirectory in sjoule.conf(5)",
                            folder, only ? only : "any node");
    snprintf(statement->source, sizeof(statement->source), "the daily totals in %s%s%s", folder,
             only ? "; only node " : "", only ? only : "");
    return rc < 0 ? -1 : 0;
}
