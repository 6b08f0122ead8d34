/* SPDX-License-Identifier: GPL-2.0-or-later */
/* inih, with Slurm's comments and a line number for every problem. */
#include "base/conffile.h"

#include <errno.h>
#include <ini.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (1 << 20)
#define MAX_REPORTS 20
#define BLANKS " \t\r\n"

struct reader {
    const char *path;
    FILE *file;
    sj_conf_fn take;
    sj_conf_end_fn end;
    void *arg;
    sj_log_fn log;
    char *line;
    size_t capacity;
    int number;
    int problems;
    char section[64];
    int section_number; /* the line of its heading; 0 before the first */
    bool expecting;     /* inih was given a line that should yield a setting */
};

static void report_at(struct reader *reader, int number, const char *reason)
{
    if (++reader->problems <= MAX_REPORTS)
        sj_logf(reader->log, SJ_LOG_ERROR, "%s:%d: %s", reader->path, number, reason);
}

static void report(struct reader *reader, const char *reason)
{
    report_at(reader, reader->number, reason);
}

static void end_section(struct reader *reader)
{
    struct sj_error reason;

    if (reader->end && reader->section_number &&
        reader->end(reader->arg, reader->section, &reason) < 0)
        report_at(reader, reader->section_number, reason.text);
}

/* Headings are followed here because inih does not tell of one that is empty or repeated. */
static void begin_section(struct reader *reader, const char *heading)
{
    const char *name = heading + 1 + strspn(heading + 1, BLANKS);
    size_t length = strcspn(name, "]");

    end_section(reader);
    while (length && strchr(BLANKS, name[length - 1]))
        length--;
    snprintf(reader->section, sizeof(reader->section), "%.*s", (int)length, name);
    reader->section_number = reader->number;
}

/* Indentation goes because inih would take the line for the rest of the one above. */
static char *bare(char *line)
{
    if (strncmp(line, "\xEF\xBB\xBF", 3) == 0)
        line += 3;
    line += strspn(line, BLANKS);
    size_t length = *line == ';' ? 0 : strcspn(line, "#");
    while (length && strchr(BLANKS ";", line[length - 1]))
        length--;
    line[length] = '\0';
    return line;
}

static char *next_line(char *out, int size, void *arg)
{
    struct reader *reader = arg;

    if (reader->expecting)
        report(reader, "expected Key=Value or [heading]; line skipped");
    reader->expecting = false;
    ssize_t length = getline(&reader->line, &reader->capacity, reader->file);
    if (length < 0)
        return NULL;
    reader->number++;
    if (memchr(reader->line, '\0', (size_t)length)) {
        report(reader, "not plain text; save the file as UTF-8, not UTF-16");
        return NULL;
    }
    const char *line = bare(reader->line);
    if (strlen(line) + 3 > (size_t)size) {
        report(reader, "line too long; line skipped");
        line = "";
    }
    snprintf(out, (size_t)size, "%s", line);
    if (*line == '[' && strchr(line, ']'))
        begin_section(reader, line);
    else
        reader->expecting = *line;
    return out;
}

static int on_setting(void *arg, const char *section, const char *key, const char *value)
{
    struct reader *reader = arg;
    struct sj_error reason, message;
    size_t length = strlen(value);
    bool quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    char plain[512];

    (void)section;
    reader->expecting = false;
    snprintf(plain, sizeof(plain), "%.*s", (int)(quoted ? length - 2 : length), value + quoted);
    if (reader->take(reader->arg, reader->section, key, plain, &reason) < 0) {
        sj_errprintf(&message, "%.280s; line skipped", reason.text);
        report(reader, message.text);
    }
    return 1;
}

int sj_conffile_read_sections(const char *path, sj_conf_fn take, sj_conf_end_fn end, void *arg,
                              sj_log_fn log)
{
    struct reader reader = {.path = path, .take = take, .end = end, .arg = arg, .log = log};
    struct stat status;

    if (stat(path, &status) < 0 && errno == ENOENT)
        return 0;
    if (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)) {
        sj_logf(log, SJ_LOG_ERROR, "%s: not a text file of at most 1 MB; using the defaults", path);
        return 1;
    }
    if (!(reader.file = fopen(path, "re"))) {
        sj_logf(log, SJ_LOG_ERROR, "%s: %m; using the defaults", path);
        return 1;
    }
    ini_parse_stream(next_line, &reader, on_setting, &reader);
    end_section(&reader);
    if (reader.problems > MAX_REPORTS)
        sj_logf(log, SJ_LOG_ERROR, "%s: %d more bad lines", path, reader.problems - MAX_REPORTS);
    free(reader.line);
    fclose(reader.file);
    return reader.problems;
}

int sj_conffile_read(const char *path, sj_conf_fn take, void *arg, sj_log_fn log)
{
    return sj_conffile_read_sections(path, take, NULL, arg, log);
}
