/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Appending to the completion log. A batch is declared doubtful, counted as written, appended, and
 * declared sure. Whoever finds a doubtful batch looks in the log for its lines. */
#include "recorder/logfile.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/root.h"
#include "recorder/audit.h"
#include "sjoule/runs/line.h"

/* copytruncate loses what is appended between its copy and its truncation. That takes no longer. */
#define TRUNCATION_MS 120000

static pthread_mutex_t appending = PTHREAD_MUTEX_INITIALIZER;

void logfile_shut(void)
{
    struct timespec limit = {time(NULL) + 5, 0};

    pthread_mutex_timedlock(&appending, &limit);
}

static int revoke_keys(const struct logfile *logfile, struct key *keys, size_t count,
                       struct sj_error *err)
{
    for (size_t i = 0; i < count; i++)
        keys[i].revoked = true;
    return written_put(logfile->written, keys, count, err);
}

/* The tasks are saved first, so that a kill on the way loses nothing. */
static int write_again(const struct logfile *logfile, int64_t stamp, struct sj_error *err)
{
    struct keys keys = {0};
    int rc = written_since(logfile->written, stamp, &keys, err);

    if (!rc && keys.count)
        rc = audit_drop_present(logfile->path, stamp, &keys, err);
    for (size_t i = 0; !rc && i < keys.count; i++)
        rc = state_add(logfile->state, keys.keys[i].job_id, logfile->state->marks.floor, err);
    if (!rc && keys.count && !(rc = state_save(logfile->state, err))) {
        sj_logf(logfile->log, SJ_LOG_INFO, "%zu records did not stay in %s, and are written again",
                keys.count, logfile->path);
        rc = revoke_keys(logfile, keys.keys, keys.count, err);
    }
    keys_free(&keys);
    return rc;
}

/* Without the copy to look in, writing the last lines again would double them. */
static void doubt_truncated(const struct logfile *logfile)
{
    struct marks *marks = &logfile->state->marks;
    int64_t stamp = marks->stamp - TRUNCATION_MS;

    if (stamp < marks->log_stamp)
        stamp = marks->log_stamp;
    if (audit_has_copy(logfile->path, stamp))
        marks->doubtful = stamp;
}

int logfile_mend(const struct logfile *logfile, struct sj_error *err)
{
    struct marks *marks = &logfile->state->marks;
    struct stat file;

    if (stat(logfile->path, &file) == 0 && file.st_ino == marks->log_inode &&
        file.st_size < marks->log_size) {
        doubt_truncated(logfile);
        marks->log_inode = 0;
    }
    if (!marks->doubtful)
        return 0;
    if (write_again(logfile, marks->doubtful, err) < 0)
        return -1;
    marks->doubtful = 0;
    return state_save(logfile->state, err);
}

static int open_log(const char *path, struct stat *file, struct sj_error *err)
{
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int fd = open(path, flags, 0640);

    if (fd < 0 && errno == ENOENT) {
        char *folder = strndup(path, (size_t)(strrchr(path, '/') - path));
        if (folder && sj_make_folders(folder, NULL) == 0)
            fd = open(path, flags, 0640);
        free(folder);
    }
    if (fd < 0 || fstat(fd, file) < 0)
        sj_errprintf(err, "cannot open %s: %m", path);
    else if (!S_ISREG(file->st_mode))
        sj_errprintf(err, "%s is not a regular file", path);
    else if (file->st_mode & S_IRWXO && fchmod(fd, file->st_mode & (S_IRWXU | S_IRWXG)) < 0)
        sj_errprintf(err, "%s is open to all users, and cannot be closed to them: %m", path);
    else
        return fd;
    sj_close(fd);
    return -1;
}

void logfile_create(const struct logfile *logfile)
{
    struct stat file;

    sj_close(open_log(logfile->path, &file, NULL));
}

static bool ends_torn(int fd, off_t size)
{
    char last;

    return size && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
}

/* Whole or not at all, as far as the file system allows. `cut` tells that nothing of it is left. */
static int append_line(int fd, const char *line, bool *cut)
{
    size_t length = strlen(line), done = 0;
    ssize_t written = 0;

    while (done < length && (written = write(fd, line + done, length - done)) > 0)
        done += (size_t)written;
    if (done == length)
        return 0;
    int cause = errno;
    off_t end = lseek(fd, 0, SEEK_END);
    *cut = !done || (end >= (off_t)done && ftruncate(fd, end - (off_t)done) == 0);
    errno = cause;
    return -1;
}

static int append_lines(const struct logfile *logfile, int fd, struct run *const *runs,
                        struct keys *keys, struct sj_error *err)
{
    struct marks *marks = &logfile->state->marks;
    bool cut = false;
    size_t done = 0;
    int rc = 0;

    if (ends_torn(fd, marks->log_size) && !(rc = append_line(fd, "\n", &cut)))
        marks->log_size++;
    while (!rc && done < keys->count) {
        char *line = run_to_line(runs[done]);
        if (!(rc = line ? append_line(fd, line, &cut) : -1)) {
            marks->log_size += (int64_t)strlen(line);
            done++;
        }
        free(line);
    }
    if (rc < 0)
        sj_errprintf(err, "cannot write %s: %m", logfile->path);
    if (fdatasync(fd) < 0)
        return sj_errprintf(err, "cannot write %s: %m", logfile->path);
    /* A full disk is tried often, so spare the search of the log. */
    if (!rc || (cut && revoke_keys(logfile, keys->keys + done, keys->count - done, NULL) == 0))
        marks->doubtful = 0;
    return rc;
}

static int64_t next_stamp(int64_t last)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    int64_t stamp = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return stamp > last ? stamp : last + 1;
}

static int append_batch(const struct logfile *logfile, int fd, const struct stat *file,
                        struct run *const *runs, size_t count, struct sj_error *err)
{
    struct marks *marks = &logfile->state->marks;
    struct keys keys = {0};
    int rc = 0;

    marks->doubtful = marks->stamp = next_stamp(marks->stamp);
    if (marks->log_inode != file->st_ino)
        marks->log_stamp = marks->stamp;
    marks->log_inode = file->st_ino;
    marks->log_size = file->st_size;
    for (size_t i = 0; !rc && i < count; i++)
        rc = keys_add(&keys, (struct key){runs[i]->job_id, false, runs[i]->submit, marks->stamp},
                      err);
    if (rc < 0 || state_save(logfile->state, err) < 0 ||
        written_put(logfile->written, keys.keys, count, err) < 0 ||
        append_lines(logfile, fd, runs, &keys, err) < 0)
        rc = -1;
    keys_free(&keys);
    return rc;
}

int logfile_append(const struct logfile *logfile, struct run *const *runs, size_t count,
                   struct sj_error *err)
{
    const struct marks *marks = &logfile->state->marks;
    struct stat file;
    int fd = open_log(logfile->path, &file, err), rc = 0;

    if (fd < 0)
        return -1;
    if (file.st_ino == marks->log_inode && file.st_size < marks->log_size) {
        rc = sj_errprintf(err, "%s has just been truncated", logfile->path);
    } else {
        pthread_mutex_lock(&appending);
        rc = append_batch(logfile, fd, &file, runs, count, err);
        if (!rc)
            rc = state_save(logfile->state, err);
        pthread_mutex_unlock(&appending);
    }
    sj_close(fd);
    return rc;
}
