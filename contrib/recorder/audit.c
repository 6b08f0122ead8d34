/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking for lines in the log and in its recent rotated copies. */
#include "recorder/audit.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/root.h"
#include "sjoule/runs/log.h"

/* A copy is finished a little before the lines that it misses, and a file server has a clock of its
 * own. */
#define SLACK_SECONDS 120
#define TRIES 5

typedef int (*file_fn)(const char *path, void *arg, struct sj_error *err);

/* Stops at a result other than 0, and returns it. */
static int each_copy(const char *log, int64_t stamp, file_fn visit, void *arg, struct sj_error *err)
{
    const char *base = strrchr(log, '/') + 1;
    int folder = (int)(base - log), rc = 0;
    struct sj_root *root = sj_root_create("/", err);
    char path[2 * PATH_MAX];
    struct stat file;

    if (!root)
        return -1;
    struct sj_names list = sj_root_list(root, "*", "%.*s", folder, log);
    for (size_t i = 0; !rc && i < list.count; i++) {
        const char *name = list.names[i];
        if (strncmp(name, base, strlen(base)) != 0 || !strspn(name + strlen(base), ".-"))
            continue;
        snprintf(path, sizeof(path), "%.*s%s", folder, log, name);
        /* One that has gone is being compressed: visit it, so that the search fails and repeats. */
        if (stat(path, &file) < 0 ||
            (S_ISREG(file.st_mode) && file.st_mtime >= stamp / 1000 - SLACK_SECONDS))
            rc = visit(path, arg, err);
    }
    sj_names_free(&list);
    sj_root_destroy(root);
    return rc;
}

static int found(const char *path, void *arg, struct sj_error *err)
{
    (void)path, (void)arg, (void)err;
    return 1;
}

bool audit_has_copy(const char *log, int64_t stamp)
{
    return each_copy(log, stamp, found, NULL, NULL) == 1;
}

struct search {
    const struct keys *keys;
    bool *present;
    bool failed;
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

static int search_file(const char *path, void *arg, struct sj_error *err)
{
    struct search *search = arg;
    struct run_log_query query = {.paths = &path, .npaths = 1};

    search->failed |= run_log_read(&query, tick_off, search, NULL, err) < 0;
    return 0;
}

/* The log comes first, since lines move from it to the copies. A file that stays unreadable is
 * given up: a doubled line is better than a lost one, or than no more lines at all. */
int audit_drop_present(const char *log, int64_t stamp, struct keys *keys, struct sj_error *err)
{
    struct search search = {keys, calloc(keys->count, sizeof(bool)), true};
    size_t kept = 0;

    if (!search.present)
        return sj_errprintf(err, "out of memory");
    for (unsigned try = 0; search.failed && try < TRIES; try++) {
        sleep(try);
        search.failed = false;
        if (access(log, F_OK) == 0)
            search_file(log, &search, NULL);
        search.failed |= each_copy(log, stamp, search_file, &search, NULL) < 0;
    }
    for (size_t i = 0; i < keys->count; i++)
        if (!search.present[i])
            keys->keys[kept++] = keys->keys[i];
    keys->count = kept;
    free(search.present);
    return 0;
}
