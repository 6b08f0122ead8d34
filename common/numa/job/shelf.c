/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting profiles into ProfileDirectory, which users may be able to write to. */
#include "numa/job/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 8

/* The entry itself, be it a folder or a link. Other nodes may be making it too. */
static int open_entry(int parent, const char *name, struct stat *status, struct sj_error *err)
{
    bool made = mkdirat(parent, name, 0755) == 0;
    int cause = made || errno == EEXIST ? 0 : errno;
    int fd = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || fstat(fd, status) < 0) {
        errno = cause ? cause : errno;
        sj_close(fd);
        return sj_errprintf(err, "cannot make %s: %m", name);
    }
    /* Whatever the umask. */
    if (made && S_ISDIR(status->st_mode) && status->st_uid == geteuid() &&
        (status->st_mode & 0777) != 0755 && fchmodat(fd, ".", 0755, 0) == 0)
        fstat(fd, status);
    return fd;
}

static int refuse(int fd, const char *name, const char *why, struct sj_error *err)
{
    sj_close(fd);
    errno = EPERM;
    return sj_errprintf(err, "%s %s", name, why);
}

/* Closes `folder`. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by `links`
static int descend(int folder, char *path, int links, struct sj_error *err)
{
    char target[PATH_MAX], *name, *rest;
    struct stat status = {0};

    if (*path == '/') {
        sj_close(folder);
        if ((folder = open("/", O_PATH | O_CLOEXEC)) < 0)
            return sj_errprintf(err, "%m");
    }
    for (; folder >= 0 && (name = strtok_r(path, "/", &rest)); path = NULL) {
        int entry = open_entry(folder, name, &status, err);
        if (entry < 0 || !S_ISLNK(status.st_mode)) {
            sj_close(folder);
            folder = entry;
            continue;
        }
        ssize_t length = readlinkat(entry, "", target, sizeof(target) - 1);
        sj_close(entry);
        if (status.st_uid != geteuid())
            return refuse(folder, name, "is a link that does not belong to root", err);
        if (length <= 0 || !links)
            return refuse(folder, name, "is a link that leads nowhere", err);
        target[length] = '\0';
        folder = descend(folder, target, links - 1, err);
    }
    return folder;
}

int sj_shelf_open(const char *directory, struct sj_error *err)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "/%s", directory);
    return descend(-1, path, MAX_LINKS, err);
}

static int open_own_folder(int parent, uint32_t number, struct sj_error *err)
{
    struct stat status = {0};
    char name[16];

    snprintf(name, sizeof(name), "%u", number);
    int fd = open_entry(parent, name, &status, err);
    if (fd >= 0 && (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 022))
        return refuse(fd, name, "is not a folder that only root can change (is root squashed?)",
                      err);
    return fd;
}

static int copy(int to, int from)
{
    char block[65536];
    ssize_t length;

    for (off_t at = 0; (length = pread(from, block, sizeof(block), at)) > 0; at += length)
        if ((length = write(to, block, (size_t)length)) < 0)
            break;
    return length < 0 ? -1 : 0;
}

static int put(int folder, const char *name, uint32_t uid, int source, struct sj_error *err)
{
    char draft[NAME_MAX + 1];
    int rc = 0;

    snprintf(draft, sizeof(draft), ".%s", name);
    unlinkat(folder, draft, 0);
    int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || copy(fd, source) < 0 || fsync(fd) < 0 || fchmod(fd, 0400) < 0 ||
        fchown(fd, uid, (gid_t)-1) < 0 || renameat(folder, draft, folder, name) < 0) {
        rc = sj_errprintf(err, "cannot write a profile: %m");
        unlinkat(folder, draft, 0);
    }
    sj_close(fd);
    return rc;
}

int sj_shelf_put(int shelf, const char *node, const struct sj_spooled *run, int source,
                 struct sj_error *err)
{
    char name[NAME_MAX];
    int group = open_own_folder(shelf, run->job_id - run->job_id % SJ_SHELF_GROUP, err);
    int folder = group < 0 ? -1 : open_own_folder(group, run->job_id, err);

    snprintf(name, sizeof(name), "%s.%" PRId64 SJ_SHELF_SUFFIX, node, run->began);
    int rc = folder < 0 ? -1 : put(folder, name, run->uid, source, err);
    sj_close(folder);
    sj_close(group);
    return rc;
}
