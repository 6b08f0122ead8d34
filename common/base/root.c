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

/* Links in sysfs form loops, so a pattern with many stars has no end of matches. */
#define MAX_MATCHES 4096

struct sj_root {
    int fd;
    _Atomic int holders;
    sj_root_trace_fn trace;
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
    *root = (struct sj_root){.fd = fd, .holders = 1};
    return root;
}

void sj_root_destroy(struct sj_root *root)
{
    if (!root || --root->holders)
        return;
    sj_close(root->fd);
    free(root);
}

struct sj_root *sj_root_share(const struct sj_root *root)
{
    struct sj_root *shared = (struct sj_root *)root;

    shared->holders++;
    return shared;
}

bool sj_root_is_live(const struct sj_root *root)
{
    struct stat own, live;

    return fstat(root->fd, &own) == 0 && stat("/", &live) == 0 && own.st_dev == live.st_dev &&
           own.st_ino == live.st_ino;
}

void sj_root_trace(struct sj_root *root, sj_root_trace_fn trace)
{
    root->trace = trace;
}

static const char *relative(const struct sj_root *root, const char *path, bool opened)
{
    if (root->trace)
        root->trace(path, opened);
    path += strspn(path, "/");
    return *path ? path : ".";
}

SJ_PRINTF(2, 0) static bool vformat(char path[PATH_MAX], const char *format, va_list args)
{
    if ((size_t)vsnprintf(path, PATH_MAX, format, args) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

int sj_root_stat(const struct sj_root *root, const char *path, struct stat *status)
{
    return fstatat(root->fd, relative(root, path, false), status, 0);
}

bool sj_root_exists(const struct sj_root *root, const char *format, ...)
{
    char path[PATH_MAX];
    struct stat status;
    va_list args;

    va_start(args, format);
    bool fits = vformat(path, format, args);
    va_end(args);
    return fits && sj_root_stat(root, path, &status) == 0;
}

bool sj_root_target(const struct sj_root *root, const char *link, char *name, size_t size)
{
    int fd = sj_root_open(root, "%s/.", link);
    char self[32], target[PATH_MAX] = "";

    snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
    bool found = fd >= 0 && readlink(self, target, sizeof(target) - 1) > 0;
    sj_close(fd);
    if (found)
        snprintf(name, size, "%s", basename(target));
    return found;
}

SJ_PRINTF(2, 0) static int vopen(const struct sj_root *root, const char *format, va_list args)
{
    char path[PATH_MAX];

    if (!vformat(path, format, args))
        return -1;
    /* Non-blocking, so that a pipe in a captured tree cannot hold the open. */
    return openat(root->fd, relative(root, path, true),
                  O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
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

int sj_root_text(const struct sj_root *root, const char *path, char *text, size_t size)
{
    int fd = sj_root_open(root, "%s", path);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

    sj_close(fd);
    text[length < 0 ? 0 : length] = '\0';
    return length < 0 ? -1 : 0;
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

static void trace_entry(const struct sj_root *root, const char *folder, const char *name)
{
    if (root->trace)
        sj_root_exists(root, "%s/%s", folder, name);
}

struct sj_names sj_root_list(const struct sj_root *root, const char *pattern, const char *format,
                             ...)
{
    struct sj_names list = {0};
    struct dirent **entries = NULL;
    char folder[PATH_MAX];
    va_list args;

    va_start(args, format);
    vsnprintf(folder, sizeof(folder), format, args);
    va_end(args);
    /* With the dot, what is no folder is not opened. */
    int fd = sj_root_open(root, "%s/.", folder);
    int count = fd < 0 ? -1 : scandirat(fd, ".", &entries, NULL, versionsort);
    sj_close(fd);
    if (count > 0)
        list.names = calloc((size_t)count, sizeof(*list.names));
    for (int i = 0; i < count; i++) {
        if (list.names && fnmatch(pattern, entries[i]->d_name, FNM_PERIOD) == 0 &&
            (list.names[list.count] = strdup(entries[i]->d_name)))
            trace_entry(root, folder, list.names[list.count++]);
        free(entries[i]);
    }
    free(entries);
    return list;
}

static void add_if_there(const struct sj_root *root, struct sj_names *list, const char *folder,
                         const char *name)
{
    char **names;

    if (list->count == MAX_MATCHES || !sj_root_exists(root, "%s/%s", folder, name) ||
        !(names = reallocarray(list->names, list->count + 1, sizeof(*names))))
        return;
    list->names = names;
    list->count += asprintf(&names[list->count], "%s/%s", folder, name) >= 0;
}

static void add_matches(const struct sj_root *root, struct sj_names *list, const char *folder,
                        const char *part)
{
    if (!strpbrk(part, "*?[")) {
        add_if_there(root, list, folder, part);
        return;
    }
    struct sj_names entries = sj_root_list(root, part, "%s", folder);
    for (size_t i = 0; i < entries.count; i++)
        add_if_there(root, list, folder, entries.names[i]);
    sj_names_free(&entries);
}

struct sj_names sj_root_glob(const struct sj_root *root, const char *format, ...)
{
    char pattern[PATH_MAX], *rest;
    struct sj_names found = {0};
    va_list args;

    va_start(args, format);
    vsnprintf(pattern, sizeof(pattern), format, args);
    va_end(args);
    const char *part = strtok_r(pattern, "/", &rest);
    if (part)
        add_matches(root, &found, "", part);
    while (found.count && (part = strtok_r(NULL, "/", &rest))) {
        struct sj_names folders = found;
        found = (struct sj_names){0};
        for (size_t i = 0; i < folders.count; i++)
            add_matches(root, &found, folders.names[i], part);
        sj_names_free(&folders);
    }
    return found;
}

bool sj_root_matches(const struct sj_root *root, const char *pattern)
{
    struct sj_names paths = sj_root_glob(root, "%s", pattern);
    bool any = paths.count > 0;

    sj_names_free(&paths);
    return any;
}

void sj_names_free(struct sj_names *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    *list = (struct sj_names){0};
}
