/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking for lines in the log and in its recent rotated copies. */
#include "recorder/audit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sjoule/runs/log.h"

/* A copy is finished a little before the lines that it misses, and a file server has a clock of its
 * own. */
#define SLACK_SECONDS 120
#define TRIES 5

/* A copy that has gone since it was listed is being compressed. It stays, so that reading fails. */
static bool may_hold(const char *path, bool is_log, time_t since)
{
    struct stat file;

    if (stat(path, &file) < 0)
        return !is_log || errno != ENOENT;
    return is_log || file.st_mtime >= since - SLACK_SECONDS;
}

int audit_files(const char *log, time_t since, glob_t *files)
{
    size_t kept = 0;

    *files = (glob_t){0};
    if (run_log_files(log, true, files) < 0)
        return -1;
    for (size_t i = 0; i < files->gl_pathc; i++) {
        char *path = files->gl_pathv[i];
        if (!may_hold(path, i == 0, since))
            continue;
        files->gl_pathv[i] = files->gl_pathv[kept];
        files->gl_pathv[kept++] = path;
    }
    return (int)kept;
}

bool audit_has_copy(const char *log, int64_t stamp)
{
    glob_t files;
    int count = audit_files(log, stamp / 1000, &files);
    bool found = count > 0 && strcmp(files.gl_pathv[count - 1], log) != 0;

    globfree(&files);
    return found;
}

struct search {
    const struct keys *keys;
    bool *present;
};

static int tick_off(const struct run *run, void *arg)
{
    const struct search *search = arg;
    struct key wanted = {.job_id = run->job_id, .submit = run->submit};
    const struct key *key =
        bsearch(&wanted, search->keys->keys, search->keys->count, sizeof(wanted), key_compare);

    if (key)
        search->present[key - search->keys->keys] = true;
    return 0;
}

/* The log comes first, since lines move from it to the copies. */
static bool search_files(const char *log, int64_t stamp, struct search *search)
{
    glob_t files;
    int count = audit_files(log, stamp / 1000, &files);
    bool all_read = count >= 0;

    for (int i = 0; i < count; i++) {
        struct run_log_query query = {.paths = (const char **)&files.gl_pathv[i], .npaths = 1};
        all_read &= run_log_read(&query, tick_off, search, NULL, NULL) == 0;
    }
    globfree(&files);
    return all_read;
}

/* A file that stays unreadable is given up: a doubled line is better than a lost one, or than no
 * more lines at all. */
int audit_drop_present(const char *log, int64_t stamp, struct keys *keys, struct sj_error *err)
{
    struct search search = {keys, calloc(keys->count, sizeof(bool))};
    size_t kept = 0;

    if (!search.present)
        return sj_errprintf(err, "out of memory");
    for (unsigned tries = 1; !search_files(log, stamp, &search) && tries < TRIES; tries++)
        sleep(tries);
    for (size_t i = 0; i < keys->count; i++)
        if (!search.present[i])
            keys->keys[kept++] = keys->keys[i];
    keys->count = kept;
    free(search.present);
    return 0;
}
