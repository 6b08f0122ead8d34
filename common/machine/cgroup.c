/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's cgroups, v1 and v2. Paths vary by release and build, so none is assumed. */
#include "machine/cgroup.h"

#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

struct sj_cgroup_mounts {
    const struct sj_root *root;
    char *points[3]; /* by version */
};

/* The end of the last component of path that is `name`, which starts with a slash. */
static const char *component_end(const char *path, const char *name)
{
    const char *found = NULL;

    for (const char *at = path; (at = strstr(at, name));) {
        at += strlen(name);
        if (*at == '/' || *at == '\0')
            found = at;
    }
    return found;
}

static bool set_path(struct sj_cgroup *cgroup, uint8_t version, const char *start, const char *end,
                     const char *rest)
{
    if (!end || (size_t)snprintf(cgroup->path, sizeof(cgroup->path), "%.*s%s", (int)(end - start),
                                 start, rest) >= sizeof(cgroup->path))
        return false;
    cgroup->version = version;
    return true;
}

struct sj_cgroup sj_cgroup_of_step(const struct sj_root *root, uint32_t job_id, const char *step)
{
    struct sj_cgroup cgroup = {0};
    FILE *file = sj_root_fopen(root, "/proc/self/cgroup");
    char line[PATH_MAX], job_folder[32], step_folder[32];

    snprintf(job_folder, sizeof(job_folder), "/job_%u", job_id);
    snprintf(step_folder, sizeof(step_folder), "/step_%s", step);
    while (file && fgets(line, sizeof(line), file)) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (!path)
            continue;
        /* On v2 slurmstepd sits beside `user`, and the job's folder may be named by SLUID. On v1
         * it is in no cpuacct group, but in its job's freezer or cpuset, and the paths match. */
        if (strncmp(line, "0::", 3) == 0
                ? set_path(&cgroup, 2, path, component_end(path, step_folder), "/user")
                : set_path(&cgroup, 1, path, component_end(path, job_folder), step_folder))
            break;
    }
    if (file)
        fclose(file);
    return cgroup;
}

/* Other mounts are views of a part, such as containers'. The system's own is the topmost one in the
 * usual place, and of equals the last, which hides the earlier. */
static bool is_better_mount(const char *point, const char *best)
{
    static const char usual[] = "/sys/fs/cgroup";

    if (!best)
        return true;
    if (strncmp(point, usual, strlen(usual)) != 0)
        return false;
    return strncmp(best, usual, strlen(usual)) != 0 || strncmp(point, best, strlen(best)) != 0 ||
           point[strlen(best)] != '/';
}

struct sj_cgroup_mounts *sj_cgroup_mounts_read(const struct sj_root *root)
{
    struct sj_cgroup_mounts *mounts = calloc(1, sizeof(*mounts));
    FILE *file = mounts ? sj_root_fopen(root, "/proc/self/mounts") : NULL;
    struct mntent entry;
    char text[2 * PATH_MAX];

    if (mounts)
        mounts->root = root;
    while (file && getmntent_r(file, &entry, text, sizeof(text))) {
        int version = 0;
        if (strcmp(entry.mnt_type, "cgroup2") == 0)
            version = 2;
        else if (strcmp(entry.mnt_type, "cgroup") == 0 && hasmntopt(&entry, "cpuacct"))
            version = 1;
        if (version && is_better_mount(entry.mnt_dir, mounts->points[version])) {
            free(mounts->points[version]);
            mounts->points[version] = strdup(entry.mnt_dir);
        }
    }
    if (file)
        fclose(file);
    return mounts;
}

void sj_cgroup_mounts_destroy(struct sj_cgroup_mounts *mounts)
{
    if (!mounts)
        return;
    free(mounts->points[1]);
    free(mounts->points[2]);
    free(mounts);
}

int sj_cgroup_open_usage(const struct sj_cgroup_mounts *mounts, const struct sj_cgroup *cgroup)
{
    if (cgroup->version > 2 || !mounts->points[cgroup->version]) {
        errno = ENOENT;
        return -1;
    }
    return sj_root_open(mounts->root, "%s%.*s/%s", mounts->points[cgroup->version],
                        (int)sizeof(cgroup->path), cgroup->path,
                        cgroup->version == 2 ? "cpu.stat" : "cpuacct.usage");
}

int sj_cgroup_usage_ns(int fd, const struct sj_cgroup *cgroup, uint64_t *usage_ns)
{
    static const char key[] = "usage_usec ";
    char text[64];

    if (cgroup->version == 1)
        return sj_pread_u64(fd, usage_ns);
    ssize_t length = pread(fd, text, sizeof(text) - 1, 0);
    if (length < 0)
        return -1;
    text[length] = '\0';
    if (strncmp(text, key, strlen(key)) != 0 || !sj_parse_u64(text + strlen(key), usage_ns)) {
        errno = EINVAL;
        return -1;
    }
    *usage_ns *= 1000;
    return 0;
}

int sj_cgroup_open_usage_by_cpu(const struct sj_cgroup_mounts *mounts)
{
    errno = ENOENT;
    return mounts->points[1]
               ? sj_root_open(mounts->root, "%s/cpuacct.usage_percpu", mounts->points[1])
               : -1;
}

int sj_cgroup_memory_folder(const struct sj_cgroup_mounts *mounts, int version, char *folder,
                            size_t size)
{
    const char *point = version == 1 || version == 2 ? mounts->points[version] : NULL;
    const char *last = point ? strrchr(point, '/') : NULL;

    if (!last) {
        errno = ENOENT;
        return -1;
    }
    /* Slurm expects v1's controllers side by side. */
    if (version == 1)
        snprintf(folder, size, "%.*s/memory", (int)(last - point), point);
    else
        snprintf(folder, size, "%s", point);
    return 0;
}

struct sj_cgroup sj_cgroup_job_of(const struct sj_cgroup *step)
{
    struct sj_cgroup job = {0};
    const char *end = NULL;

    for (const char *at = step->path; (at = strstr(at, "/step_")); at++)
        end = at;
    set_path(&job, step->version, step->path, end, "");
    return job;
}

int sj_membership_read(struct sj_membership *membership, const struct sj_root *root, int pid)
{
    int fd = sj_root_open(root, "/proc/%d/cgroup", pid);
    ssize_t length = fd < 0 ? -1 : read(fd, membership->text, sizeof(membership->text) - 1);

    sj_close(fd);
    membership->text[length > 0 ? length : 0] = '\0';
    return length > 0 ? 0 : -1;
}

bool sj_membership_has(const struct sj_membership *membership, const struct sj_cgroup *cgroup)
{
    size_t length = strlen(cgroup->path);

    for (const char *at = membership->text; cgroup->version && (at = strstr(at, ":/")); at++)
        if (strncmp(at + 1, cgroup->path, length) == 0 && strchr("/\n", at[1 + length]))
            return true;
    return false;
}
