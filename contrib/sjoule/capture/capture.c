/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the files that were looked at into an archive. */
#include "sjoule/capture/capture.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "numa/geometry.h"
#include "sensors/msr.h"
#include "sjoule/capture/unpack.h"
#include "sjoule/command.h"

#define TEXT_BYTES (1 << 20)

/* What other subcommands read of the machine itself, and a search for sensors does not. */
static const char *const extras[] = {
    "/proc/stat",
    "/proc/sys/kernel/perf_event_paranoid",
    "/sys/devices/system/node/node[0-9]*/numastat",
    "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1",
    "/sys/bus/event_source/devices/*/caps/*",
    "/sys/bus/event_source/devices/arm_spe*/cpumask",
    "/sys/bus/event_source/devices/arm_spe*/type",
    "/sys/bus/event_source/devices/ibs_op/type",
    "/sys/bus/event_source/devices/cpu*/type",
};

/* By path: whether it was opened. Not on the stack, as a stuck sensor's thread may add to it. */
static json_t *noted;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct writer {
    const struct sj_root *root;
    const char *folder;
    struct archive *archive;
    json_t *wanted; /* the paths whose contents are taken, by identity */
    json_t *homes;  /* where in the archive each file is, by identity */
    json_t *names;  /* all that the archive has */
    int unreadable;
    bool failed;
};

static void note(const char *path, bool opened)
{
    pthread_mutex_lock(&lock);
    if (opened || !json_object_get(noted, path))
        json_object_set_new_nocheck(noted, path, json_boolean(opened));
    pthread_mutex_unlock(&lock);
}

void capture_begin(struct sj_root *root)
{
    noted = json_object();
    sj_root_trace(root, note);
}

/* `text` is a file's contents or a link's target. */
static void put(struct writer *writer, const char *name, mode_t type, const char *text)
{
    if (json_object_get(writer->names, name))
        return;
    struct archive_entry *entry = archive_entry_new();
    size_t size = type == AE_IFREG ? strlen(text) : 0;

    json_object_set_new_nocheck(writer->names, name, json_true());
    archive_entry_set_pathname(entry, name + 1);
    archive_entry_set_mode(entry, type | (type == AE_IFREG ? 0644 : 0755));
    archive_entry_set_size(entry, (int64_t)size);
    if (type == AE_IFLNK)
        archive_entry_set_symlink(entry, text);
    writer->failed |= archive_write_header(writer->archive, entry) < ARCHIVE_WARN ||
                      (size && archive_write_data(writer->archive, text, size) < 0);
    archive_entry_free(entry);
}

static void put_link(struct writer *writer, const char *name, const char *home)
{
    char target[2 * PATH_MAX] = "";
    size_t used = 0;

    for (const char *at = name; (at = strchr(at + 1, '/')) && used < PATH_MAX; used += 3)
        memcpy(target + used, "../", 4);
    snprintf(target + used, sizeof(target) - used, "%s", home + 1);
    put(writer, name, AE_IFLNK, target);
}

static void put_registers(struct writer *writer, const char *path, const char *home)
{
    int fd = sj_root_open(writer->root, "%s", path);

    writer->unreadable += fd < 0;
    put(writer, home, AE_IFDIR, NULL);
    for (const uint32_t *address = sj_msr_registers; fd >= 0 && *address; address++) {
        char name[PATH_MAX + 16], text[24];
        uint64_t value;
        if (sj_msr_read(fd, *address, &value) < 0)
            continue;
        snprintf(name, sizeof(name), "%s/" SJ_MSR_FILE, home, *address);
        snprintf(text, sizeof(text), "%" PRIu64 "\n", value);
        put(writer, name, AE_IFREG, text);
    }
    sj_close(fd);
}

/* `path` is NULL for a file whose contents nobody asked for. */
static void put_contents(struct writer *writer, const char *path, const char *home,
                         const struct stat *status)
{
    static char text[TEXT_BYTES];

    *text = '\0';
    if (path && fnmatch("/dev/cpu/*/msr*", path, FNM_PATHNAME) == 0) {
        put_registers(writer, path, home);
        return;
    }
    if (S_ISCHR(status->st_mode)) {
        snprintf(text, sizeof(text), "%u:%u\n", major(status->st_rdev), minor(status->st_rdev));
    } else if (S_ISREG(status->st_mode) && path) {
        writer->unreadable += sj_root_text(writer->root, path, text, sizeof(text)) < 0;
        scrub(path, text);
    }
    put(writer, home, S_ISDIR(status->st_mode) ? AE_IFDIR : AE_IFREG, text);
}

struct identity {
    char text[48];
};

/* The same for every path that leads to one file. */
static bool identify(const struct writer *writer, const char *path, struct stat *status,
                     struct identity *identity)
{
    if (sj_root_stat(writer->root, path, status) < 0)
        return false;
    snprintf(identity->text, sizeof(identity->text), "%ju:%ju", (uintmax_t)status->st_dev,
             (uintmax_t)status->st_ino);
    return true;
}

/* A linked folder keeps its own name, such as a PCI address. The way there is dropped: hypervisors
 * put UUIDs into it. */
static void choose_home(const struct writer *writer, const char *path, const char *name,
                        char home[PATH_MAX])
{
    char real[2 * PATH_MAX], target[NAME_MAX + 1];
    struct stat status;

    snprintf(real, sizeof(real), "%s%s", writer->folder, path);
    if (lstat(real, &status) == 0 && S_ISLNK(status.st_mode) &&
        sj_root_target(writer->root, path, target, sizeof(target)))
        snprintf(home, PATH_MAX, "/linked/%zu/%s", json_object_size(writer->homes), target);
    else
        snprintf(home, PATH_MAX, "%s", name);
}

/* Put the file at `path`, whose folder is at `place` in the archive, and move `place` to it. */
static bool put_part(struct writer *writer, const char *path, char place[PATH_MAX])
{
    const char *part = strrchr(path, '/');
    struct identity identity;
    struct stat status;
    char name[PATH_MAX];

    if (!identify(writer, path, &status, &identity))
        return false;
    snprintf(name, sizeof(name), "%s%s", place, part);
    const char *home = json_string_value(json_object_get(writer->homes, identity.text));
    if (home) {
        snprintf(place, PATH_MAX, "%s", home);
    } else {
        choose_home(writer, path, name, place);
        json_object_set_new(writer->homes, identity.text, json_string_nocheck(place));
        put_contents(writer, json_string_value(json_object_get(writer->wanted, identity.text)),
                     place, &status);
    }
    if (strcmp(name, place) != 0 && strcmp(part, "/.") != 0 && strcmp(part, "/..") != 0)
        put_link(writer, name, place);
    return true;
}

static void put_path(struct writer *writer, const char *path)
{
    char prefix[PATH_MAX], place[PATH_MAX] = "";

    for (const char *end = path; *end == '/' && end[1];) {
        end = strchrnul(end + 1, '/');
        snprintf(prefix, sizeof(prefix), "%.*s", (int)(end - path), path);
        if (end[-1] != '/' && !put_part(writer, prefix, place))
            return;
    }
}

static void note_extras(const struct sj_root *root)
{
    sj_geometry_destroy(sj_geometry_read(root, NULL));
    for (size_t i = 0; i < SJ_COUNT(extras); i++) {
        struct sj_names paths = sj_root_glob(root, "%s", extras[i]);
        for (size_t at = 0; at < paths.count; at++)
            note(paths.names[at], true);
        sj_names_free(&paths);
    }
}

/* A sensor that has hung once would hang the capture. */
static void drop_silent(struct writer *writer, json_t *paths, const struct sj_sensors *sensors)
{
    for (size_t i = 0; i < sj_sensors_count(sensors); i++) {
        const struct sj_sensor *sensor = sj_sensors_at(sensors, i);
        char path[sizeof(sensor->id)];
        if (sj_sampler_reading(sj_sensors_sampler(sensors), i).error != ETIMEDOUT)
            continue;
        snprintf(path, sizeof(path), "%s", sensor->id);
        if (sensor->source == SJ_SOURCE_MSR)
            *strchrnul(path, ':') = '\0';
        json_object_set_new_nocheck(paths, path, json_false());
        writer->unreadable++;
    }
}

static void put_all(struct writer *writer, const struct sj_sensors *sensors)
{
    struct identity identity;
    struct stat status;
    const char *path;
    json_t *opened;
    char version[16];

    note_extras(writer->root);
    pthread_mutex_lock(&lock);
    json_t *paths = noted;
    noted = NULL;
    pthread_mutex_unlock(&lock);
    drop_silent(writer, paths, sensors);
    json_object_foreach(paths, path, opened) if (json_is_true(opened) &&
                                                 identify(writer, path, &status, &identity))
        json_object_set_new(writer->wanted, identity.text, json_string_nocheck(path));
    if (identify(writer, "/", &status, &identity))
        json_object_set_new(writer->homes, identity.text, json_string("/."));
    snprintf(version, sizeof(version), "%d\n", CAPTURE_VERSION);
    put(writer, "/" CAPTURE_MARK, AE_IFREG, version);
    json_object_foreach(paths, path, opened) put_path(writer, path);
    json_decref(paths);
}

int capture_write(const struct sj_root *root, const char *folder, const struct sj_sensors *sensors,
                  const char *file)
{
    struct writer writer = {
        root, folder, archive_write_new(), json_object(), json_object(), json_object(), 0, false};
    int status = EXIT_SUCCESS;

    archive_write_set_format_pax_restricted(writer.archive);
    archive_write_add_filter_gzip(writer.archive);
    archive_write_set_bytes_in_last_block(writer.archive, 1);
    writer.failed =
        archive_write_open_filename(writer.archive, strcmp(file, "-") ? file : NULL) != ARCHIVE_OK;
    if (!writer.failed)
        put_all(&writer, sensors);
    if (writer.failed || archive_write_close(writer.archive) != ARCHIVE_OK)
        status = complain("cannot write %s: %s", file, strerror(archive_errno(writer.archive)));
    else if (writer.unreadable)
        complain("%d of the files could not be read and are empty in the capture%s",
                 writer.unreadable, geteuid() ? "; run this as root" : "");
    archive_write_free(writer.archive);
    json_decref(writer.wanted);
    json_decref(writer.homes);
    json_decref(writer.names);
    return status;
}
