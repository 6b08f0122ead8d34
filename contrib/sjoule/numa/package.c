/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report as a tar. */
#include "sjoule/numa/package.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "numa/stored.h"
#include "sjoule/command.h"

#define FORMAT "sjoule-numa"
#define FORMAT_VERSION 1
#define MANIFEST "manifest.json"
#define MAX_MANIFEST_BYTES 65536
#define MAX_MEMBERS 65536
#define MAX_UNPACKED_BYTES (INT64_C(4) << 30)

static int put(struct archive *tar, const char *name, const void *data, size_t size)
{
    struct archive_entry *entry = archive_entry_new();
    char path[64];

    if (!entry || !data) {
        archive_entry_free(entry);
        return -1;
    }
    snprintf(path, sizeof(path), FORMAT "/%s", name);
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | 0600);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, time(NULL), 0);
    bool written = archive_write_header(tar, entry) == ARCHIVE_OK &&
                   archive_write_data(tar, data, size) == (la_ssize_t)size;
    archive_entry_free(entry);
    return written ? 0 : -1;
}

static int put_text(struct archive *tar, const char *name, const char *text)
{
    return put(tar, name, text, text ? strlen(text) : 0);
}

static int put_report(struct archive *tar, const struct numa_report *report)
{
    json_t *manifest =
        json_pack("{ss si so sI}", "format", FORMAT, "version", FORMAT_VERSION, "subject",
                  json_text(report->subject), "profiles", (json_int_t)report->count);
    char *text = json_dumps(manifest, JSON_INDENT(2));
    int result = put_text(tar, MANIFEST, text);

    free(text);
    json_decref(manifest);
    for (size_t i = 0; i < report->count && result == 0; i++) {
        size_t size = 0;
        void *data = sj_profile_encode(report->profiles[i], &size);
        char name[32];

        snprintf(name, sizeof(name), "%zu.profile", i);
        result = put(tar, name, data, size);
        free(data);
    }
    return result;
}

void *package_encode(const struct numa_report *report, const char *json, const char *html,
                     size_t *size, struct sj_error *err)
{
    char *data = NULL;
    FILE *out = open_memstream(&data, size);
    struct archive *tar = archive_write_new();
    bool written = out && tar && archive_write_set_format_ustar(tar) == ARCHIVE_OK &&
                   archive_write_open_FILE(tar, out) == ARCHIVE_OK &&
                   put_report(tar, report) == 0 && put_text(tar, "report.json", json) == 0 &&
                   put_text(tar, "report.html", html) == 0 &&
                   archive_write_close(tar) == ARCHIVE_OK;

    archive_write_free(tar);
    if (out && fclose(out) == 0 && written)
        return data;
    free(data);
    sj_errprintf(err, "out of memory for the package");
    return NULL;
}

struct reader {
    struct archive *tar;
    struct numa_report *report;
    struct sj_error *err;
    json_int_t profiles; /* that the manifest promises; 0 before it */
};

static int damaged(const struct reader *reader)
{
    const char *cause = archive_error_string(reader->tar);

    return sj_errprintf(reader->err, "the package is damaged: %s", cause ? cause : "it ends early");
}

static int take_manifest(struct reader *reader, const void *data, size_t size)
{
    json_t *manifest = json_loadb(data, size, 0, NULL);
    json_int_t version = json_integer_value(json_object_get(manifest, "version"));
    const char *format = json_string_value(json_object_get(manifest, "format")), *subject;
    int result = 0;

    if (!format || strcmp(format, FORMAT) != 0) {
        result = sj_errprintf(reader->err, "its " MANIFEST " is not that of a sjoule package");
    } else if (version > FORMAT_VERSION) {
        result = sj_errprintf(reader->err, "a package of version %lld needs a newer sjoule",
                              (long long)version);
    } else if (json_unpack(manifest, "{ss sI}", "subject", &subject, "profiles",
                           &reader->profiles) < 0 ||
               version < 1 || reader->profiles < 1) {
        result = sj_errprintf(reader->err, "the package's " MANIFEST " is damaged");
    } else {
        snprintf(reader->report->subject, sizeof(reader->report->subject), "%s", subject);
    }
    json_decref(manifest);
    return result;
}

static int take_profile(struct reader *reader, const void *data, size_t size)
{
    struct sj_profile *profile = sj_profile_decode(data, size, reader->err);

    return profile ? numa_report_add(reader->report, profile, reader->err) : -1;
}

static int take_member(struct reader *reader, struct archive_entry *entry)
{
    const char *path = archive_entry_pathname(entry), *name = path ? basename(path) : "";
    bool is_manifest = !strcmp(name, MANIFEST);
    size_t size = (size_t)archive_entry_size(entry);

    if (archive_entry_filetype(entry) != AE_IFREG ||
        (!is_manifest && fnmatch("*.profile", name, FNM_PERIOD) != 0))
        return 0;
    if (size > (is_manifest ? MAX_MANIFEST_BYTES : SJ_STORED_MAX_BYTES))
        return sj_errprintf(reader->err, "the package's %s has %zu bytes, more than any can have",
                            is_manifest ? "manifest" : "profile", size);
    void *data = malloc(size + 1);
    if (!data)
        return sj_errprintf(reader->err, "out of memory");
    int result = archive_read_data(reader->tar, data, size) != (la_ssize_t)size ? damaged(reader)
                 : is_manifest ? take_manifest(reader, data, size)
                               : take_profile(reader, data, size);
    free(data);
    return result;
}

static int take_members(struct reader *reader)
{
    struct archive_entry *entry;
    int64_t left_bytes = MAX_UNPACKED_BYTES;

    for (int members = 0, status;
         (status = archive_read_next_header(reader->tar, &entry)) != ARCHIVE_EOF; members++) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return damaged(reader);
        int64_t size = archive_entry_size(entry);
        if (members == MAX_MEMBERS || size < 0 || size > left_bytes)
            return sj_errprintf(reader->err, "a package holds at most %d files and 4 GiB",
                                MAX_MEMBERS);
        left_bytes -= size;
        if (take_member(reader, entry) < 0)
            return -1;
    }
    if (!reader->profiles)
        return sj_errprintf(reader->err, "this tar has no " MANIFEST ", so it was not written by "
                                         "sjoule numa --package");
    if ((size_t)reader->profiles != reader->report->count)
        return sj_errprintf(reader->err, "the package is damaged: it holds %zu of %lld profiles",
                            reader->report->count, (long long)reader->profiles);
    return 0;
}

int package_read(struct numa_report *report, FILE *in, struct sj_error *err)
{
    struct reader reader = {archive_read_new(), report, err, 0};

    if (!reader.tar)
        return sj_errprintf(err, "out of memory");
    archive_read_support_format_tar(reader.tar);
    archive_read_support_filter_gzip(reader.tar);
    archive_read_support_filter_zstd(reader.tar);
    bool is_tar = archive_read_open_FILE(reader.tar, in) == ARCHIVE_OK;
    int result = is_tar ? take_members(&reader) : sj_errprintf(err, "this is no tar");
    archive_read_free(reader.tar);
    errno = is_tar ? EINVAL : ENOEXEC;
    return result;
}
