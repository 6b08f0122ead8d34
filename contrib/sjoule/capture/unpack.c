/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unpacks an archive that a stranger made, for a reader that may be root. Only folders, plain files
 * and links that stay inside come out, with no owner or mode of the archive's choosing. */
#include "sjoule/capture/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/root.h"
#include "sjoule/command.h"

#define MAX_ENTRIES 200000
#define MAX_FILE_MB 16
#define MAX_TOTAL_MB 256
#define MAX_NAME 1024
#define MAX_DEPTH 64

struct unpacking {
    struct archive *archive;
    int top;
    size_t entries;
    int64_t bytes;
    struct sj_error err;
};

static char folder[PATH_MAX];
static int lifeline = -1;
static pid_t janitor;

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void dismiss_janitor(void)
{
    sj_close(lifeline);
    waitpid(janitor, NULL, 0);
}

/* A process that removes the folder when this one's end closes a pipe, whatever signal ended it. */
static int hire_janitor(void)
{
    int ends[2];
    char byte;

    if (pipe2(ends, O_CLOEXEC) < 0 || (janitor = fork()) < 0)
        return -1;
    if (janitor == 0) {
        setsid();
        close(ends[1]);
        while (read(ends[0], &byte, 1) < 0 && errno == EINTR)
            continue;
        _exit(nftw(folder, remove_one, MAX_DEPTH, FTW_DEPTH | FTW_PHYS) != 0);
    }
    close(ends[0]);
    lifeline = ends[1];
    return atexit(dismiss_janitor);
}

/* Follow `path` from the folder in `name`, leaving no ".", ".." or outer slash. Fails if it climbs
 * above the top. */
static bool follow(char name[MAX_NAME], const char *path)
{
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        size_t used = strlen(name);
        length = strcspn(path, "/");
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            char *slash = strrchr(name, '/');
            if (!used)
                return false;
            *(slash ? slash : name) = '\0';
        } else if (length != 1 || *path != '.') {
            if (used + length + 2 > MAX_NAME)
                return false;
            snprintf(name + used, MAX_NAME - used, "%s%.*s", used ? "/" : "", (int)length, path);
        }
    }
    return true;
}

static int depth_of(const char *name)
{
    int depth = 0;

    while ((name = strchr(name, '/')) && name++)
        depth++;
    return depth;
}

/* Open the folder that holds `name`, making it if need be. No link is followed, so the folder is as
 * deep as the name says. */
static int open_parent(struct unpacking *work, const char *name)
{
    int fd = fcntl(work->top, F_DUPFD_CLOEXEC, 0);

    for (const char *slash; fd >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        char part[MAX_NAME];
        snprintf(part, sizeof(part), "%.*s", (int)(slash - name), name);
        work->entries += mkdirat(fd, part, 0700) == 0;
        int inner = openat(fd, part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        sj_close(fd);
        fd = inner;
    }
    return fd;
}

/* Rewritten to climb exactly to the top and then only descend, so that no chain of links leads out.
 */
static int make_link(int parent, const char *name, struct archive_entry *entry)
{
    const char *hard = archive_entry_hardlink(entry);
    const char *given = hard ? hard : archive_entry_symlink(entry);
    char target[MAX_NAME] = "", text[3 * MAX_DEPTH + MAX_NAME + 2], *end = text;

    if (given && !hard && *given != '/' && follow(target, name))
        follow(target, "..");
    if (!given || !follow(target, given))
        return 0; /* it leads to nothing that the archive holds */
    for (int i = depth_of(name); i > 0; i--)
        end = stpcpy(end, "../");
    stpcpy(end, *target ? target : ".");
    return symlinkat(text, parent, basename(name));
}

/* A device becomes a file with its number, as a capture has it. */
static int make_file(struct unpacking *work, int parent, const char *name,
                     struct archive_entry *entry)
{
    int fd =
        openat(parent, basename(name), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    int rc = fd < 0 ? -1 : 0;

    if (fd >= 0 && archive_entry_filetype(entry) == AE_IFCHR)
        rc = dprintf(fd, "%u:%u\n", (unsigned)archive_entry_rdevmajor(entry),
                     (unsigned)archive_entry_rdevminor(entry));
    else if (fd >= 0 && archive_read_data_into_fd(work->archive, fd) != ARCHIVE_OK)
        rc = -1;
    sj_close(fd);
    return rc;
}

static int make(struct unpacking *work, int parent, const char *name, struct archive_entry *entry)
{
    mode_t type = archive_entry_filetype(entry);

    if (type == AE_IFLNK || archive_entry_hardlink(entry))
        return make_link(parent, name, entry);
    if (type == AE_IFDIR)
        return mkdirat(parent, basename(name), 0700) == 0 || errno == EEXIST ? 0 : -1;
    return type == AE_IFREG || type == AE_IFCHR ? make_file(work, parent, name, entry) : 0;
}

/* Readers trust what root posts under /run, and go where these files' paths send them. */
static bool is_trusted(const char *name)
{
    return (strncmp(name, "run", 3) == 0 && (!name[3] || name[3] == '/')) ||
           strcmp(basename(name), "mountinfo") == 0 || strcmp(basename(name), "mounts") == 0;
}

static const char *archive_fault(struct archive *archive)
{
    return archive_error_string(archive) ? archive_error_string(archive) : strerror(errno);
}

static int take(struct unpacking *work, struct archive_entry *entry)
{
    const char *path = archive_entry_pathname(entry);
    int64_t size = archive_entry_size(entry);
    char name[MAX_NAME] = "";

    if (++work->entries > MAX_ENTRIES || size < 0 || size > MAX_FILE_MB << 20 ||
        (work->bytes += size) > MAX_TOTAL_MB << 20)
        return sj_errprintf(&work->err,
                            "is past the limit of %d files, %d MB in one and %d MB in all",
                            MAX_ENTRIES, MAX_FILE_MB, MAX_TOTAL_MB);
    if (!path || !follow(name, path) || depth_of(name) > MAX_DEPTH)
        return sj_errprintf(&work->err, "has a name that leads out of it or is too long");
    if (!*name || is_trusted(name))
        return 0;
    int parent = open_parent(work, name);
    int rc = parent < 0 ? -1 : make(work, parent, name, entry);
    sj_close(parent);
    return rc < 0 ? sj_errprintf(&work->err, "has a file that cannot be unpacked: %s",
                                 archive_fault(work->archive))
                  : 0;
}

static int check_version(struct unpacking *work)
{
    struct sj_root *root = sj_root_create(folder, NULL);
    uint64_t version = 0;

    if (root)
        sj_root_u64(root, &version, CAPTURE_MARK);
    sj_root_destroy(root);
    return version > CAPTURE_VERSION ? sj_errprintf(&work->err, "was made by a later sjoule") : 0;
}

static int unpack(struct unpacking *work, const char *path)
{
    struct archive_entry *entry;

    archive_read_support_format_tar(work->archive);
    archive_read_support_filter_gzip(work->archive);
    archive_read_support_filter_bzip2(work->archive);
    archive_read_support_filter_xz(work->archive);
    int rc = archive_read_open_filename(work->archive, path, 1 << 16);
    while (rc == ARCHIVE_OK && (rc = archive_read_next_header(work->archive, &entry)) == ARCHIVE_OK)
        if (take(work, entry) < 0)
            return -1;
    if (rc != ARCHIVE_EOF || !work->entries)
        return sj_errprintf(&work->err, "is neither a folder nor a whole tar archive: %s",
                            rc == ARCHIVE_EOF ? "it is empty" : archive_fault(work->archive));
    return check_version(work);
}

const char *root_folder(const char *path)
{
    const char *temporary = getenv("TMPDIR");
    struct unpacking work = {0};
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return path;
    snprintf(folder, sizeof(folder), "%s/sjoule.XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder) || hire_janitor() < 0 ||
        (work.top = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        !(work.archive = archive_read_new())) {
        complain("cannot unpack %s into %s: %m", path, folder);
        return NULL;
    }
    int rc = unpack(&work, path);
    archive_read_free(work.archive);
    sj_close(work.top);
    if (rc < 0)
        complain("%s %s", path, work.err.text);
    return rc < 0 ? NULL : folder;
}
