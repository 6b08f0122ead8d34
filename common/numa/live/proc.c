/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading /proc/PID. */
#include "numa/live/proc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

#define PF_EXITING 0x4

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_THREADS = 20,
    STAT_START = 22
};

/* Not by lines: a command may hold any byte. */
static int read_text(int fd, char *text, size_t size)
{
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

    sj_close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0 ? 0 : -1;
}

int sj_proc_read(struct sj_proc_stat *task, const struct sj_root *root, int pid, int tid)
{
    uint64_t fields[STAT_START + 1], tick_ns = SJ_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    char text[640];
    int fd = tid ? sj_root_open(root, "/proc/%d/task/%d/stat", pid, tid)
                 : sj_root_open(root, "/proc/%d/stat", pid);

    if (read_text(fd, text, sizeof(text)) < 0)
        return -1;
    char *start = strchr(text, '('), *end = strrchr(text, ')');
    if (!start || !end || end < start || strlen(end) < 4) {
        errno = EINVAL;
        return -1;
    }
    snprintf(task->command, sizeof(task->command), "%.*s", (int)(end - start - 1), start + 1);
    end += strlen(") S");
    for (int i = STAT_PARENT; i <= STAT_START; i++)
        fields[i] = strtoull(end, &end, 10);
    task->parent = (int)fields[STAT_PARENT];
    task->exiting = (fields[STAT_FLAGS] & PF_EXITING) && (tid || fields[STAT_THREADS] <= 1);
    task->cpu_ns = (fields[STAT_USER] + fields[STAT_SYSTEM]) * tick_ns;
    task->started_ns = fields[STAT_START] * tick_ns;
    return 0;
}

int sj_proc_process_of(const struct sj_root *root, int tid)
{
    char text[512];
    int pid;

    if (read_text(sj_root_open(root, "/proc/%d/status", tid), text, sizeof(text)) < 0)
        return -1;
    const char *line = strstr(text, "\nTgid:");
    return line && sj_after_number(line, "\nTgid:\t", &pid) ? pid : -1;
}

void sj_proc_map(const struct sj_root *root, int pid, struct sj_stream *stream)
{
    char path[32], *line = NULL;
    size_t size = 0;

    snprintf(path, sizeof(path), "/proc/%d/maps", pid);
    FILE *file = sj_root_fopen(root, path);
    while (file && getline(&line, &size, file) > 0) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16);
        uint64_t end = *rest == '-' ? strtoull(rest + 1, &rest, 16) : 0;
        /* Past the permissions, offset, device and inode. */
        for (int i = 0; i < 4; i++) {
            rest += strspn(rest, " ");
            rest += strcspn(rest, " \n");
        }
        rest += strspn(rest, " ");
        rest[strcspn(rest, "\n")] = '\0';
        if (start < end)
            sj_stream_map(stream, pid, start, end, rest);
    }
    free(line);
    if (file)
        fclose(file);
}

bool sj_ids_has(const struct sj_ids *list, int id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return true;
    return false;
}

static int append(struct sj_ids *list, int id)
{
    int *ids = reallocarray(list->ids, list->count + 1, sizeof(*ids));

    if (!ids)
        return -1;
    list->ids = ids;
    ids[list->count++] = id;
    return 0;
}

/* By every process's parent, since not all kernels list a task's children. */
static int add_descendants(const struct sj_root *root, struct sj_ids *processes)
{
    struct sj_names names = sj_root_list(root, "[0-9]*", "/proc");
    struct {
        int pid, parent;
    } *all = calloc(names.count + 1, sizeof(*all));
    int rc = all ? 0 : -1;

    for (size_t i = 0; rc == 0 && i < names.count; i++) {
        struct sj_proc_stat task;
        if (sj_is_numbered(names.names[i], "", &all[i].pid) && all[i].pid != getpid() &&
            sj_proc_read(&task, root, all[i].pid, 0) == 0)
            all[i].parent = task.parent;
    }
    for (size_t known = 0; rc == 0 && known < processes->count; known++)
        for (size_t i = 0; rc == 0 && i < names.count; i++)
            if (all[i].parent == processes->ids[known] && !sj_ids_has(processes, all[i].pid))
                rc = append(processes, all[i].pid);
    free(all);
    sj_names_free(&names);
    return rc;
}

static int add_threads(const struct sj_root *root, int pid, struct sj_ids *threads)
{
    struct sj_names names = sj_root_list(root, "[0-9]*", "/proc/%d/task", pid);
    int rc = 0, tid;

    for (size_t i = 0; rc == 0 && i < names.count; i++)
        if (sj_is_numbered(names.names[i], "", &tid))
            rc = append(threads, tid);
    sj_names_free(&names);
    return rc;
}

int sj_proc_list(const struct sj_root *root, const int *pids, size_t npids,
                 struct sj_ids *processes, struct sj_ids *threads, struct sj_error *err)
{
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < npids; i++) {
        int pid = sj_proc_process_of(root, pids[i]);
        if (pid <= 0) {
            errno = ESRCH;
            return sj_errprintf(err, "there is no process %d", pids[i]);
        }
        if (!sj_ids_has(processes, pid))
            rc = append(processes, pid);
    }
    if (rc == 0)
        rc = add_descendants(root, processes);
    for (size_t i = 0; rc == 0 && i < processes->count; i++)
        rc = add_threads(root, processes->ids[i], threads);
    return rc < 0 ? sj_errprintf(err, "cannot list the processes: %m") : 0;
}
