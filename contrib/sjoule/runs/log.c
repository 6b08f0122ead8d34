/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading completion logs. */
#include "sjoule/runs/log.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sjoule/runs/line.h"
#include "sjoule/runs/seen.h"

#define BLOCK_SIZE (128 << 10)
#define OPENING "{\"version\":"
#define ROTATED "[.-][0-9]*"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader {
    const struct run_log_query *query;
    run_visit_fn visit;
    void *arg;
    struct sj_error *err;
    struct run_log_counts counts;
    struct run_set seen;
    const char *path;
    uint64_t bytes_done, bytes_in_all;
    char buffer[RUN_LOG_MAX_LINE + BLOCK_SIZE + 1];
};

static int take_record(struct reader *reader, char *text)
{
    struct run run;

    if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        text += strlen(BYTE_ORDER_MARK);
    if (!text[strspn(text, " \t\r")])
        return 0;
    enum run_line result = run_from_line(text, &run);
    if (result == RUN_LINE_NEWER)
        return sj_errprintf(reader->err, "%s holds records of a later sjoule; read it with that",
                            reader->path);
    reader->counts.torn += result == RUN_LINE_TORN;
    reader->counts.records += result == RUN_LINE_READ;
    if (result == RUN_LINE_TORN || !run_overlaps(&run, reader->query->start, reader->query->end))
        return 0;
    int added = run_set_add(&reader->seen, &run);
    if (added < 0)
        return sj_errprintf(reader->err, "out of memory");
    reader->counts.repeated += !added;
    return added ? reader->visit(&run, reader->arg) : 0;
}

/* A torn line has no newline, so `cat` or a writer may have put a whole record after it. A text
 * cannot hold OPENING, since its quotes would be escaped. */
static int take_line(struct reader *reader, char *line, char *end)
{
    *end = '\0';
    for (char *next = line + 1; next < end && (next = memchr(next, '{', (size_t)(end - next)));
         next++) {
        if (strncmp(next, OPENING, strlen(OPENING)) != 0)
            continue;
        *next = '\0';
        int result = take_record(reader, line);
        if (result)
            return result;
        *(line = next) = '{';
    }
    return take_record(reader, line);
}

static int take_lines(struct reader *reader, struct archive *archive)
{
    char *buffer = reader->buffer, *newline;
    size_t held = 0;
    la_ssize_t got;

    while ((got = archive_read_data(archive, buffer + held, BLOCK_SIZE)) > 0) {
        char *line = buffer, *end = buffer + held + got;
        for (; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
            int result = take_line(reader, line, newline);
            if (result)
                return result;
        }
        /* What is left of an endless line counts as torn at its end. */
        held = end - line > RUN_LOG_MAX_LINE ? 1 : (size_t)(end - line);
        memmove(buffer, line, held);
        if (reader->query->progress)
            reader->query->progress(reader->bytes_done +
                                        (uint64_t)archive_filter_bytes(archive, -1),
                                    reader->bytes_in_all, reader->arg);
    }
    if (got < 0)
        return sj_errprintf(reader->err, "cannot read %s to its end: %s", reader->path,
                            archive_error_string(archive));
    reader->bytes_done += (uint64_t)archive_filter_bytes(archive, -1);
    return take_line(reader, buffer, buffer + held);
}

static int take_stream(struct reader *reader, int fd)
{
    struct archive *archive = archive_read_new();
    struct archive_entry *entry;
    int result;

    if (!archive)
        return sj_errprintf(reader->err, "out of memory");
    archive_read_support_filter_all(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    if ((result = archive_read_open_fd(archive, fd, BLOCK_SIZE)) == ARCHIVE_OK)
        result = archive_read_next_header(archive, &entry);
    if (result == ARCHIVE_OK)
        result = take_lines(reader, archive);
    else if (result == ARCHIVE_EOF)
        result = 0;
    else
        result = sj_errprintf(reader->err, "cannot read %s: %s", reader->path,
                              archive_error_string(archive));
    archive_read_free(archive);
    return result;
}

static int take_file(struct reader *reader, const char *path)
{
    int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    struct stat status;

    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        return sj_errprintf(reader->err, "%s is a folder, not a log", path);
    }
    if (fd < 0)
        return sj_errprintf(reader->err, "cannot read %s: %m", path);
    reader->path = path;
    reader->counts.files++;
    int result = take_stream(reader, fd);
    close(fd);
    return result;
}

/* logrotate appends a number or a date, and then perhaps the suffix of a compressor. */
int run_log_files(const char *path, bool rotated, glob_t *files)
{
    char *escaped = malloc(2 * strlen(path) + sizeof(ROTATED)), *end = escaped;
    int append = files->gl_pathc ? GLOB_APPEND : 0, result = 0;

    if (!escaped)
        return -1;
    for (const char *c = path; *c; *end++ = *c++)
        if (strchr("*?[\\", *c))
            *end++ = '\\';
    *end = '\0';
    if (glob(escaped, append | GLOB_NOCHECK, NULL, files) != 0)
        result = -1;
    memcpy(end, ROTATED, sizeof(ROTATED));
    if (!result && rotated && strcmp(path, "-") != 0 &&
        glob(escaped, GLOB_APPEND, NULL, files) == GLOB_NOSPACE)
        result = -1;
    free(escaped);
    return result;
}

int run_log_read(const struct run_log_query *query, run_visit_fn visit, void *arg,
                 struct run_log_counts *counts, struct sj_error *err)
{
    struct reader *reader = calloc(1, sizeof(*reader));
    glob_t files = {0};
    struct stat status;
    int result = 0;

    if (!reader)
        return sj_errprintf(err, "out of memory");
    reader->query = query;
    reader->visit = visit;
    reader->arg = arg;
    reader->err = err;
    for (size_t i = 0, first = 0; i < query->npaths && !result; i++, first = files.gl_pathc) {
        if (run_log_files(query->paths[i], query->rotated, &files) < 0)
            result = sj_errprintf(err, "out of memory");
        /* From a rotation to the next job's end there are only the copies. */
        else if (files.gl_pathc > first + 1 && stat(query->paths[i], &status) < 0 &&
                 errno == ENOENT)
            *files.gl_pathv[first] = '\0';
    }
    for (size_t i = 0; i < files.gl_pathc; i++)
        if (stat(files.gl_pathv[i], &status) == 0)
            reader->bytes_in_all += (uint64_t)status.st_size;
    for (size_t i = 0; i < files.gl_pathc && !result; i++)
        result = *files.gl_pathv[i] ? take_file(reader, files.gl_pathv[i]) : 0;
    if (counts)
        *counts = reader->counts;
    globfree(&files);
    run_set_clear(&reader->seen);
    free(reader);
    return result;
}
