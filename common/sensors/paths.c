/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files below the root, by the descriptor of its folder. */
#include "sensors/paths.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Links in sysfs form loops, so a pattern with many stars has no end of matches. */
#define MAX_MATCHES 4096

static const char *relative(const char *path)
{
    path += strspn(path, "/");
    return *path ? path : ".";
}

int sj_path_stat(int top, const char *path, struct stat *status)
{
    return fstatat(top, relative(path), status, 0);
}

bool sj_path_exists(int top, const char *format, ...)
{
    char path[PATH_MAX];
    struct stat status;
    va_list args;

    va_start(args, format);
    vsnprintf(path, sizeof(path), format, args);
    va_end(args);
    return sj_path_stat(top, path, &status) == 0;
}

int sj_path_read(int top, const char *path, char *text, size_t size)
{
    int fd = openat(top, relative(path), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

    sj_close(fd);
    text[length < 0 ? 0 : length] = '\0';
    return length < 0 ? -1 : 0;
}

bool sj_path_asleep(int top, const char *device)
{
    char path[SJ_PATH_BYTES + 32], status[16];

    snprintf(path, sizeof(path), "%s/power/runtime_status", device);
    return sj_path_read(top, path, status, sizeof(status)) == 0 &&
           strncmp(status, "suspend", strlen("suspend")) == 0;
}

static void add_if_there(int top, struct sj_names *list, const char *folder, const char *name)
{
    char **names;

    if (list->count == MAX_MATCHES || !sj_path_exists(top, "%s/%s", folder, name) ||
        !(names = reallocarray(list->names, list->count + 1, sizeof(*names))))
        return;
    list->names = names;
    list->count += asprintf(&names[list->count], "%s/%s", folder, name) >= 0;
}

static void add_matches(const struct sj_probe *probe, struct sj_names *list, const char *folder,
                        const char *part)
{
    if (!strpbrk(part, "*?[")) {
        add_if_there(probe->top, list, folder, part);
        return;
    }
    /* With the dot, what is no folder is not opened. */
    struct sj_names entries = sj_root_list(probe->root, part, "%s/.", folder);
    for (size_t i = 0; i < entries.count; i++)
        add_if_there(probe->top, list, folder, entries.names[i]);
    sj_names_free(&entries);
}

struct sj_names sj_path_glob(const struct sj_probe *probe, const char *format, ...)
{
    char pattern[PATH_MAX], *rest;
    struct sj_names found = {0};
    va_list args;

    va_start(args, format);
    vsnprintf(pattern, sizeof(pattern), format, args);
    va_end(args);
    const char *part = strtok_r(pattern, "/", &rest);
    if (part)
        add_matches(probe, &found, "", part);
    while (found.count && (part = strtok_r(NULL, "/", &rest))) {
        struct sj_names folders = found;
        found = (struct sj_names){0};
        for (size_t i = 0; i < folders.count; i++)
            add_matches(probe, &found, folders.names[i], part);
        sj_names_free(&folders);
    }
    return found;
}

bool sj_path_target(const struct sj_probe *probe, const char *link, char *name, size_t size)
{
    int fd = sj_root_open(probe->root, "%s/.", link);
    char self[32], target[PATH_MAX] = "";

    snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
    bool found = fd >= 0 && readlink(self, target, sizeof(target) - 1) > 0;
    sj_close(fd);
    if (found)
        snprintf(name, size, "%s", sj_path_base(target));
    return found;
}

const char *sj_path_base(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

void sj_path_up(char *path)
{
    char *slash = strrchr(path, '/');

    *(slash ? slash : path) = '\0';
}
