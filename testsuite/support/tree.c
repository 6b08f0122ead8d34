/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A throw-away folder that stands in for a machine's root. */
#include "support/tree.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "machine/cpuset.h"

char log_text[8192];

void log_keep(enum sj_log_level level, const char *message)
{
    size_t used = strlen(log_text);

    snprintf(log_text + used, sizeof(log_text) - used, "%s%s\n",
             level == SJ_LOG_ERROR ? "error: " : "", message);
}

int log_lines(void)
{
    int lines = 0;

    for (const char *c = log_text; *c; c++)
        lines += *c == '\n';
    return lines;
}

struct tree tree_create(void)
{
    struct tree tree = {"/dev/shm/sjoule-test.XXXXXX"};

    if (!mkdtemp(tree.path))
        err(1, "%s", tree.path);
    *log_text = '\0';
    return tree;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)status, (void)type, (void)where;
    return remove(path);
}

void tree_remove(const struct tree *tree)
{
    if (nftw(tree->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
        err(1, "%s", tree->path);
}

const char *tree_file(const struct tree *tree, const char *format, ...)
{
    static _Thread_local char path[PATH_MAX];
    int used = snprintf(path, sizeof(path), "%s", tree->path);
    va_list args;

    va_start(args, format);
    vsnprintf(path + used, sizeof(path) - (size_t)used, format, args);
    va_end(args);
    char *slash = strrchr(path, '/');
    *slash = '\0';
    if (access(path, F_OK) < 0 && sj_make_folders(path, NULL) < 0)
        err(1, "%s", path);
    *slash = '/';
    return path;
}

/* Written before it is cut to length, so that another thread never finds it empty. */
void put(const char *path, const char *format, ...)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    char *text;
    va_list args;

    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (fd < 0 || length < 0 || write(fd, text, (size_t)length) != length || ftruncate(fd, length))
        err(1, "%s", path);
    free(text);
    close(fd);
}

void put_number(const char *path, uint64_t value)
{
    put(path, "%" PRIu64 "\n", value);
}

void put_at(const char *path, uint64_t offset, uint64_t value)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

    if (fd < 0 || pwrite(fd, &value, sizeof(value), (off_t)offset) != sizeof(value))
        err(1, "%s", path);
    close(fd);
}

static void put_cpus(const char *path, const struct sj_cpuset *cpus)
{
    char list[SJ_CPULIST_BYTES];

    sj_cpuset_format(cpus, list, sizeof(list));
    put(path, "%s\n", list);
}

static int or_one(int count)
{
    return count ? count : 1;
}

int tree_add_cpus(const struct tree *tree, struct shape shape)
{
    int per_die = or_one(shape.cores), per_socket = or_one(shape.dies) * per_die;
    int cores = or_one(shape.sockets) * per_socket, threads = or_one(shape.threads);
    int per_node = per_socket / or_one(shape.nodes);
    struct sj_cpuset node = {0};

    put(tree_file(tree, "/proc/cpuinfo"),
        "processor\t: 0\nvendor_id\t: %s\ncpu family\t: %d\nmodel\t\t: %d\n"
        "model name\t: Simulated\n\n",
        shape.vendor ? shape.vendor : "GenuineIntel", shape.family, shape.model);
    put(tree_file(tree, "/sys/devices/system/cpu/online"), "0-%d\n", cores * threads - 1);
    for (int core = 0; core < cores; core++) {
        struct sj_cpuset siblings = {0};
        for (int i = 0; i < threads; i++)
            sj_cpuset_add(&siblings,
                          shape.adjacent_siblings ? core * threads + i : core + i * cores);
        SJ_FOR_EACH_CPU (cpu, &siblings) {
            static const char file[] = "/sys/devices/system/cpu/cpu%d/topology/%s";
            put(tree_file(tree, file, cpu, "physical_package_id"), "%d\n", core / per_socket);
            put(tree_file(tree, file, cpu, "die_id"), "%d\n", core % per_socket / per_die);
            put_cpus(tree_file(tree, file, cpu, "thread_siblings_list"), &siblings);
            sj_cpuset_add(&node, cpu);
        }
        if ((core + 1) % per_node == 0) {
            put_cpus(tree_file(tree, "/sys/devices/system/node/node%d/cpulist", core / per_node),
                     &node);
            node = (struct sj_cpuset){0};
        }
    }
    return cores * threads;
}

void tree_add_zone(const struct tree *tree, const char *zone, const char *name, uint64_t uj,
                   uint64_t range_uj)
{
    put(tree_file(tree, "/sys/class/powercap/%s/name", zone), "%s\n", name);
    put_number(tree_file(tree, "/sys/class/powercap/%s/energy_uj", zone), uj);
    if (range_uj)
        put_number(tree_file(tree, "/sys/class/powercap/%s/max_energy_range_uj", zone), range_uj);
}
