/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files below a replaceable root. */
#include "base/root.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

struct sj_root {
    int fd;
};

void sj_close(int fd)
{
    int saved = errno;

    if (fd >= 0)
        close(fd);
    errno = saved;
}

struct sj_root *sj_root_create(const char *path, struct sj_error *err)
{
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sj_root *root = fd < 0 ? NULL : malloc(sizeof(*root));

    if (!root) {
        sj_errprintf(err, "%s: %m", path);
        sj_close(fd);
        return NULL;
    }
    root->fd = fd;
    return root;
}

void sj_root_destroy(struct sj_root *root)
{
    if (root)
        sj_close(root->fd);
    free(root);
}

SJ_PRINTF(2, 0) static int vopen(const struct sj_root *root, const char *format, va_list args)
{
    char path[PATH_MAX];

    if ((size_t)vsnprintf(path, sizeof(path), format, args) >= sizeof(path)) {
        errno = ENAMETOOLONG;
        return -1;
    }
    /* Non-blocking, so that a pipe in a captured tree cannot hold the open. */
    return openat(root->fd, path + strspn(path, "/"), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

int sj_root_open(const struct sj_root *root, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int fd = vopen(root, format, args);
    va_end(args);
    return fd;
}

FILE *sj_root_fopen(const struct sj_root *root, const char *path)
{
    int fd = sj_root_open(root, "%s", path);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

    if (!file)
        sj_close(fd);
    return file;
}

static int pread_line(int fd, char *line, size_t size)
{
    ssize_t length = pread(fd, line, size - 1, 0);

    if (length < 0)
        return -1;
    line[length] = '\0';
    size_t end = strcspn(line, "\n");
    if (end == size - 1) {
        errno = EOVERFLOW;
        return -1;
    }
    line[end] = '\0';
    return 0;
}

int sj_root_line(const struct sj_root *root, char *line, size_t size, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int fd = vopen(root, format, args);
    va_end(args);
    int rc = fd < 0 ? -1 : pread_line(fd, line, size);
    sj_close(fd);
    return rc;
}

int sj_pread_u64(int fd, uint64_t *value)
{
    char line[48];

    if (pread_line(fd, line, sizeof(line)) < 0)
        return -1;
    if (!sj_parse_u64(line, value)) {
        errno = EINVAL;
        return -1;
    }
    return 0;
}

int sj_root_u64(const struct sj_root *root, uint64_t *value, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int fd = vopen(root, format, args);
    va_end(args);
    int rc = fd < 0 ? -1 : sj_pread_u64(fd, value);
    sj_close(fd);
    return rc;
}

struct sj_names sj_root_list(const struct sj_root *root, const char *pattern, const char *format,
                             ...)
{
    struct sj_names list = {0};
    struct dirent **entries = NULL;
    va_list args;

    va_start(args, format);
    int fd = vopen(root, format, args);
    va_end(args);
    int count = fd < 0 ? -1 : scandirat(fd, ".", &entries, NULL, versionsort);
    sj_close(fd);
    if (count > 0)
        list.names = calloc((size_t)count, sizeof(*list.names));
    for (int i = 0; i < count; i++) {
        if (list.names && fnmatch(pattern, entries[i]->d_name, FNM_PERIOD) == 0 &&
            (list.names[list.count] = strdup(entries[i]->d_name)))
            list.count++;
        free(entries[i]);
    }
    free(entries);
    return list;
}

void sj_names_free(struct sj_names *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    *list = (struct sj_names){0};
}
