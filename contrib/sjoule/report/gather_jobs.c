/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs from slurmdbd or from completion logs, with progress on a terminal. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "sjoule/command.h"
#include "sjoule/names.h"
#include "sjoule/report/accounts.h"
#include "sjoule/report/gather.h"
#include "sjoule/report/tally.h"
#include "sjoule/report/words.h"
#include "sjoule/runs/log.h"

struct gathering {
    struct statement *statement;
    struct selection selection;
    time_t now;
    int percent; /* as last shown; -1 before that */
};

static void show_progress(uint64_t done, uint64_t total, void *arg)
{
    struct gathering *gathering = arg;
    int percent = done < total ? (int)(100 * (double)done / (double)total) : 100;

    if (percent != gathering->percent)
        fprintf(stderr, "\rReading jobs: %3d%%", gathering->percent = percent);
}

static bool passes(const char *list, const char *name)
{
    return !list || word_is(name, strlen(name), list);
}

static int take_run(const struct run *run, void *arg)
{
    struct gathering *gathering = arg;

    tally_run(gathering->statement, run, gathering->now);
    return 0;
}

static int take_logged_run(const struct run *run, void *arg)
{
    const char *const *only = ((struct gathering *)arg)->selection.only;
    char uid[16] = "";

    if (only[KEY_USER])
        snprintf(uid, sizeof(uid), "%u", run->uid);
    if ((passes(only[KEY_USER], run->user) || passes(only[KEY_USER], uid)) &&
        passes(only[KEY_ACCOUNT], run->account) && passes(only[KEY_PARTITION], run->partition) &&
        passes(only[KEY_QOS], run->qos) &&
        (passes(only[KEY_CLUSTER], run->cluster) || passes(only[KEY_CLUSTER], "all")))
        return take_run(run, arg);
    return 0;
}

static int read_logs(struct gathering *gathering, run_progress_fn progress, struct sj_error *err)
{
    struct statement *statement = gathering->statement;
    const struct selection *selection = &gathering->selection;
    struct run_log_query query = {.paths = selection->logs,
                                  .npaths = selection->nlogs,
                                  .rotated = true,
                                  .start = statement->range.start,
                                  .end = statement->range.end,
                                  .progress = progress};
    struct run_log_counts counts;

    if (run_log_read(&query, take_logged_run, gathering, &counts, err) < 0)
        return -1;
    if (counts.torn && !counts.records)
        return sj_errprintf(err, "%s: no line is a completion record", *selection->logs);
    snprintf(statement->source, sizeof(statement->source),
             "the completion log, %" PRIu64 " file%s, which has no running jobs", counts.files,
             counts.files == 1 ? "" : "s");
    if (counts.torn)
        statement_warn(statement, "Damaged lines in the log, which were skipped: %" PRIu64,
                       counts.torn);
    return 0;
}

static int read_database(struct gathering *gathering, struct runs_db *db, run_progress_fn progress,
                         struct sj_error *err)
{
    struct statement *statement = gathering->statement;
    const char *const *only = gathering->selection.only;
    struct runs_query query = {.start = statement->range.start,
                               .end = statement->range.end,
                               .clusters = only[KEY_CLUSTER],
                               .users = only[KEY_USER],
                               .accounts = only[KEY_ACCOUNT],
                               .partitions = only[KEY_PARTITION],
                               .qos = only[KEY_QOS],
                               .progress = progress};

    snprintf(statement->source, sizeof(statement->source), "slurmdbd, cluster %s, as seen by %s",
             only[KEY_CLUSTER] ? only[KEY_CLUSTER] : runs_local_cluster(),
             user_name(getuid()).text);
    return runs_in_range(db, &query, take_run, gathering, err);
}

static void name_filters(struct statement *statement, const struct selection *selection)
{
    for (int key = 0; key < KEYS; key++) {
        size_t used = strlen(statement->source);
        if (selection->only[key] && (key != KEY_CLUSTER || selection->nlogs))
            snprintf(statement->source + used, sizeof(statement->source) - used, "; only %s %s%s",
                     key_name(key), selection->only[key],
                     key == KEY_ACCOUNT && selection->tree ? " and below" : "");
    }
}

int gather_jobs(struct statement *statement, const struct selection *selection,
                struct sj_error *err)
{
    struct gathering gathering = {statement, *selection, time(NULL), -1};
    run_progress_fn progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    struct runs_db *db = NULL;
    char *accounts = NULL;

    if ((!selection->nlogs || selection->tree) && !(db = runs_db_open(err)))
        return -1;
    if (selection->tree &&
        !(statement->accounts = accounts_load(db, selection->only[KEY_CLUSTER], err))) {
        runs_db_close(db);
        return -1;
    }
    if (selection->tree && selection->only[KEY_ACCOUNT])
        gathering.selection.only[KEY_ACCOUNT] = accounts =
            accounts_expand(statement->accounts, selection->only[KEY_ACCOUNT]);
    if (progress)
        progress(0, 1, &gathering);
    int rc = selection->nlogs ? read_logs(&gathering, progress, err)
                              : read_database(&gathering, db, progress, err);
    if (progress)
        fputs("\r\033[K", stderr);
    name_filters(statement, selection);
    free(accounts);
    if (db)
        runs_db_close(db);
    return rc;
}
