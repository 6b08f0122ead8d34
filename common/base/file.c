/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Folders and files that sjoule itself owns. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/root.h"

int sj_make_folders(const char *path, struct sj_error *err)
{
    char prefix[PATH_MAX];

    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(prefix, sizeof(prefix), "%.*s", (int)(end - path), path);
        if (mkdir(prefix, 0755) == 0 ? chmod(prefix, 0755) < 0 : errno != EEXIST)
            return sj_errprintf(err, "cannot create %s: %m", prefix);
    }
    return 0;
}

static int write_all(int fd, const char *data, size_t size)
{
    while (size) {
        ssize_t written = write(fd, data, size);
        if (written < 0)
            return -1;
        data += written;
        size -= (size_t)written;
    }
    return 0;
}

int sj_replace_file(const char *path, const void *data, size_t size, mode_t mode,
                    struct sj_error *err)
{
    char draft[PATH_MAX];
    int rc = 0;

    snprintf(draft, sizeof(draft), "%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return sj_errprintf(err, "cannot write %s: %m", path);
    if (fchmod(fd, mode) < 0 || write_all(fd, data, size) < 0 || fsync(fd) < 0 ||
        rename(draft, path) < 0) {
        rc = sj_errprintf(err, "cannot write %s: %m", path);
        unlink(draft);
    }
    sj_close(fd);
    return rc;
}
