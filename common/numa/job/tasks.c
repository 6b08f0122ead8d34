/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Placement from the cgroups of a job's tasks. */
#include "numa/job/tasks.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

/* Of a task with more threads, an even selection is read. */
#define MAX_THREADS 512
/* Containers make groups below their task's. */
#define MAX_NESTING 3
#define MAX_JOB_DEPTH 6
/* Fields of /proc/PID/stat. */
enum {
    COMMAND = 2,
    USER_TICKS = 14,
    SYSTEM_TICKS = 15,
    PROCESSOR = 39
};

struct walk {
    const struct sj_root *root;
    const struct sj_geometry *geometry;
    int version;
};

void sj_add_node_counts(uint64_t *counts, const struct sj_geometry *geometry, const char *line,
                        uint64_t unit)
{
    for (const char *at = line; (at = strstr(at, " N")); at++) {
        int id;
        uint64_t count;
        const char *rest = sj_after_number(at, " N", &id);
        if (!rest || *rest++ != '=' || !sj_scan_u64(&rest, &count))
            continue;
        int node = sj_geometry_find(geometry, id);
        if (node >= 0)
            counts[node] += count * unit;
    }
}

bool sj_add_thread_time(double *times, const struct sj_root *root,
                        const struct sj_geometry *geometry, int tid)
{
    char text[1024];
    uint64_t fields[PROCESSOR + 1] = {0};
    /* Not /proc/TID/stat, which adds up the whole process. */
    int fd = sj_root_open(root, "/proc/%d/task/%d/stat", tid, tid);
    ssize_t length = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);

    sj_close(fd);
    text[length > 0 ? length : 0] = '\0';
    const char *at = strrchr(text, ')');
    for (int i = COMMAND + 1; at && i <= PROCESSOR; i++)
        if ((at = strchr(at, ' ')) && ++at)
            sj_scan_u64(&(const char *){at}, &fields[i]);
    int node = at ? sj_geometry_cpu_node(geometry, (int)sj_min(fields[PROCESSOR], INT_MAX)) : -1;
    /* Threads too young for a tick count alike. */
    if (node >= 0)
        times[node] += (double)(fields[USER_TICKS] + fields[SYSTEM_TICKS]) + 0.001;
    return node >= 0;
}

static FILE *open_in(const struct walk *walk, const char *folder, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", folder, name);
    return sj_root_fopen(walk->root, path);
}

/* v1 counts pages by list: shared memory is on the anonymous ones, and locked memory on its own. */
static bool read_memory(struct sj_placed *task, const struct walk *walk, const char *folder)
{
    static const char *const v1[] = {"hierarchical_anon=", "hierarchical_unevictable=", NULL};
    static const char *const v2[] = {"anon ", "shmem ", "hugetlb ", NULL};
    uint64_t unit = walk->version == 1 ? (uint64_t)sysconf(_SC_PAGESIZE) : 1;
    FILE *file = open_in(walk, folder, "memory.numa_stat");
    char line[32 * SJ_MAX_NODES];

    if (!file)
        return false;
    while (fgets(line, sizeof(line), file))
        for (const char *const *key = walk->version == 1 ? v1 : v2; *key; key++)
            if (strncmp(line, *key, strlen(*key)) == 0)
                sj_add_node_counts(task->bytes, walk->geometry, line, unit);
    fclose(file);
    return true;
}

static size_t list_threads(int tids[MAX_THREADS], const struct walk *walk, const char *folder)
{
    FILE *file = open_in(walk, folder, walk->version == 1 ? "tasks" : "cgroup.threads");
    size_t count = 0, stride = 1;
    char line[32];
    int tid;

    for (size_t seen = 0; file && fgets(line, sizeof(line), file); seen++) {
        if (count == MAX_THREADS) {
            for (count = 0; count < MAX_THREADS / 2; count++)
                tids[count] = tids[2 * count];
            stride *= 2;
        }
        if (seen % stride == 0 && sj_after_number(line, "", &tid))
            tids[count++] = tid;
    }
    if (file)
        fclose(file);
    return count;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool read_threads(struct sj_placed *task, const struct walk *walk, const char *folder,
                         int depth)
{
    int tids[MAX_THREADS];
    char below[PATH_MAX];
    bool found = false;

    for (size_t i = 0, count = list_threads(tids, walk, folder); i < count; i++)
        found |= sj_add_thread_time(task->cpu_time, walk->root, walk->geometry, tids[i]);
    if (found || !depth)
        return found;
    struct sj_names names = sj_root_list(walk->root, "*", "%s", folder);
    for (size_t i = 0; i < names.count; i++) {
        snprintf(below, sizeof(below), "%s/%s", folder, names.names[i]);
        found |= read_threads(task, walk, below, depth - 1);
    }
    sj_names_free(&names);
    return found;
}

/* What a task leaves behind, as in /dev/shm, is near no CPU and is left out. False if the group
 * has no memory controller. */
static bool add_task(struct sj_placed *sum, const struct walk *walk, const char *folder)
{
    struct sj_placed task = {0};

    if (!read_memory(&task, walk, folder))
        return false;
    if (walk->geometry->count > 1 &&
        (!sj_placed_total(&task) || !read_threads(&task, walk, folder, MAX_NESTING)))
        return true;
    sj_placed_judge(&task, walk->geometry);
    sj_placed_add(sum, &task);
    return true;
}

/* Only jobacct_gather/cgroup gives each task a group. Otherwise the step counts as one task. */
static struct sj_placed read_step(const struct walk *walk, const char *job, const char *step)
{
    char folder[PATH_MAX], task[PATH_MAX];
    struct sj_placed placed = {0};
    bool has_tasks = false;

    snprintf(folder, sizeof(folder), "%s/%s%s", job, step, walk->version == 2 ? "/user" : "");
    struct sj_names tasks = sj_root_list(walk->root, "task_*", "%s", folder);
    for (size_t i = 0; i < tasks.count; i++) {
        snprintf(task, sizeof(task), "%s/%s", folder, tasks.names[i]);
        has_tasks |= add_task(&placed, walk, task);
    }
    sj_names_free(&tasks);
    if (!has_tasks)
        add_task(&placed, walk, folder);
    return placed;
}

void sj_placed_of_tasks(struct sj_placed *placed, const struct sj_root *root,
                        const struct sj_geometry *geometry, const struct sj_job_folder *job,
                        sj_step_placed_fn each, void *arg)
{
    const struct walk walk = {root, geometry, job->version};
    struct sj_names steps = sj_root_list(root, "step_*", "%s", job->path);

    *placed = (struct sj_placed){0};
    for (size_t i = 0; i < steps.count; i++) {
        struct sj_placed step = read_step(&walk, job->path, steps.names[i]);
        sj_placed_add(placed, &step);
        if (each)
            each(arg, steps.names[i] + strlen("step_"), &step);
    }
    sj_names_free(&steps);
}

uint64_t sj_job_resident_bytes(const struct sj_root *root, const struct sj_geometry *geometry,
                               const struct sj_job_folder *job)
{
    struct sj_placed all = {0};

    read_memory(&all, &(struct walk){root, geometry, job->version}, job->path);
    return sj_placed_total(&all);
}

/* The latest look at the peak counts, not the first: a program that fills its memory from one
 * thread looks all local until its other threads have run. */
bool sj_peak_note(struct sj_peak *peak, const struct sj_placed *now)
{
    uint64_t bytes = sj_placed_total(now);

    peak->bytes = sj_max(peak->bytes, bytes);
    if (!bytes || bytes < peak->bytes - peak->bytes / SJ_PLATEAU)
        return false;
    peak->placed = *now;
    return true;
}

struct sj_job_folder sj_job_folder_of(const struct sj_root *root, const struct sj_cgroup *job)
{
    struct sj_cgroup_mounts *mounts = sj_cgroup_mounts_read(root);
    struct sj_job_folder folder = {0};
    char top[sizeof(folder.path)];

    if (mounts && sj_cgroup_memory_folder(mounts, job->version, top, sizeof(top)) == 0) {
        folder.version = job->version;
        snprintf(folder.path, sizeof(folder.path), "%s%s", top, job->path);
    }
    sj_cgroup_mounts_destroy(mounts);
    return folder;
}

/* From 26.05 a job's folder is named by SLUID. Its slurmstepd's title still has the id. */
static bool has_stepd_of(const struct sj_root *root, const char *folder, uint32_t job_id)
{
    struct sj_names steps = sj_root_list(root, "step_*", "%s", folder);
    char pid[32], title[128], wanted[32];
    bool found = false;

    snprintf(wanted, sizeof(wanted), "[%u.", job_id);
    for (size_t i = 0; !found && i < steps.count; i++)
        found = sj_root_line(root, pid, sizeof(pid), "%s/%s/slurm/cgroup.procs", folder,
                             steps.names[i]) == 0 &&
                sj_root_line(root, title, sizeof(title), "/proc/%s/cmdline", pid) == 0 &&
                strstr(title, wanted);
    sj_names_free(&steps);
    return found;
}

/* Extends job->path to the job's folder. Users can name groups of their own as they like, so
 * user.slice and other jobs' groups are not searched. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool find_job(struct sj_job_folder *job, const struct sj_root *root, uint32_t job_id,
                     int depth)
{
    struct sj_names names = sj_root_list(root, "*", "%s", job->path);
    size_t length = strlen(job->path);
    bool found = false;
    int id;

    for (size_t i = 0; !found && i < names.count; i++) {
        const char *name = names.names[i];
        snprintf(job->path + length, sizeof(job->path) - length, "/%s", name);
        if (sj_is_numbered(name, "job_", &id))
            found = (uint32_t)id == job_id;
        else if (name[0] == 's' && strspn(name + 1, "0123456789ABCDEFGHJKMNPQRSTVWXYZ") == 13)
            found = has_stepd_of(root, job->path, job_id);
        else if (depth && strcmp(name, "user.slice") != 0)
            found = find_job(job, root, job_id, depth - 1);
    }
    sj_names_free(&names);
    return found;
}

struct sj_cgroup sj_job_find(const struct sj_root *root, uint32_t job_id)
{
    for (uint8_t version = 1; version <= 2; version++) {
        struct sj_cgroup cgroup = {.version = version};
        struct sj_job_folder folder = sj_job_folder_of(root, &cgroup);
        size_t top = strlen(folder.path);
        if (folder.version && find_job(&folder, root, job_id, MAX_JOB_DEPTH)) {
            snprintf(cgroup.path, sizeof(cgroup.path), "%s", folder.path + top);
            return cgroup;
        }
    }
    return (struct sj_cgroup){0};
}
