/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is watched live. */
#include "sjoule/numa/target.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "sjoule/command.h"

struct pids {
    size_t count;
    int *items;
};

static void add_pid(struct pids *pids, int pid)
{
    for (size_t i = 0; i < pids->count; i++)
        if (pids->items[i] == pid)
            return;
    pids->items = grow_by_one(pids->items, pids->count, sizeof(int));
    pids->items[pids->count++] = pid;
}

static void add_children_of_thread(struct pids *pids, FILE *file)
{
    char *word = NULL;
    size_t size = 0;
    uint64_t pid;

    while (getdelim(&word, &size, ' ', file) > 0)
        if (sj_parse_u64(word, &pid))
            add_pid(pids, (int)pid);
    free(word);
}

static void add_children(struct pids *pids, const struct sj_root *root, int pid)
{
    struct sj_names threads = sj_root_list(root, "[0-9]*", "/proc/%d/task", pid);
    char path[96];

    for (size_t i = 0; i < threads.count; i++) {
        snprintf(path, sizeof(path), "/proc/%d/task/%s/children", pid, threads.names[i]);
        FILE *file = sj_root_fopen(root, path);
        if (file) {
            add_children_of_thread(pids, file);
            fclose(file);
        }
    }
    sj_names_free(&threads);
}

static bool is_alive(const struct sj_root *root, int pid)
{
    char line[2048];

    if (sj_root_line(root, line, sizeof(line), "/proc/%d/stat", pid) < 0)
        return false;
    const char *after_name = strrchr(line, ')');
    if (!after_name || strncmp(after_name, ") Z", 3) != 0)
        return true;
    /* The first thread may end before the others. */
    struct sj_names threads = sj_root_list(root, "[0-9]*", "/proc/%d/task", pid);
    bool has_others = threads.count > 1;
    sj_names_free(&threads);
    return has_others;
}

static bool is_in_job(const struct target *target, int pid)
{
    struct sj_membership membership;

    return sj_membership_read(&membership, target->root, pid) == 0 &&
           sj_membership_has(&membership, &target->cgroup);
}

/* Those whose memory the caller may look at, which leaves out slurmstepd. */
static struct pids own_processes_of_job(const struct target *target)
{
    struct sj_names names = sj_root_list(target->root, "[0-9]*", "/proc");
    struct pids pids = {0};
    int pid, fd;

    for (size_t i = 0; i < names.count; i++) {
        if (sj_is_numbered(names.names[i], "", &pid) && is_in_job(target, pid) &&
            (fd = sj_root_open(target->root, "/proc/%d/maps", pid)) >= 0) {
            sj_close(fd);
            add_pid(&pids, pid);
        }
    }
    sj_names_free(&names);
    return pids;
}

int target_find(struct target *target, struct sj_error *err)
{
    if (target->job_id) {
        target->cgroup = sj_job_find(target->root, target->job_id);
        target->folder = sj_job_folder_of(target->root, &target->cgroup);
    }
    if (target->job_id && !target->cgroup.version) {
        errno = ESRCH;
        return sj_errprintf(err, "job %u does not run in a memory cgroup on this node",
                            target->job_id);
    }
    for (size_t i = 0; !target->is_command && i < target->npids; i++) {
        if (!is_alive(target->root, target->pids[i])) {
            errno = ESRCH;
            return sj_errprintf(err, "there is no process %d", target->pids[i]);
        }
    }
    return 0;
}

bool target_has_ended(const struct target *target)
{
    if (target->job_id)
        return !sj_root_exists(target->root, "%s", target->folder.path);
    for (size_t i = 0; i < target->npids; i++)
        if (is_alive(target->root, target->pids[i]))
            return false;
    return target->npids;
}

struct sj_live *target_sample(const struct target *target, enum sj_method method, uint32_t period,
                              struct sj_error *err)
{
    struct sj_live_request request = {
        .method = method, .period = period, .pids = target->pids, .npids = target->npids};
    struct pids own = {0};

    if (target->npids) {
        request.scope = target->is_command ? SJ_LIVE_COMMAND : SJ_LIVE_PROCESSES;
    } else if (target->job_id && geteuid() != 0 && (own = own_processes_of_job(target)).count) {
        /* A user may sample their processes, but not whole CPUs. */
        request.scope = SJ_LIVE_PROCESSES;
        request.pids = own.items;
        request.npids = own.count;
    } else if (target->job_id) {
        request.cgroup = &target->cgroup;
    }
    struct sj_live *live = sj_live_open(target->root, &request, err);
    free(own.items);
    return live;
}

int target_place(const struct target *target, struct sj_placed *placed, struct sj_error *err)
{
    struct pids pids = {0};
    struct sj_placed part;
    int result = -1;

    if (target->job_id) {
        sj_placed_of_tasks(placed, target->root, target->geometry, &target->folder, NULL, NULL);
        return 0;
    }
    if (!target->npids)
        return sj_placed_of_node(placed, target->root, target->geometry, err);
    *placed = (struct sj_placed){0};
    for (size_t i = 0; i < target->npids; i++)
        add_pid(&pids, target->pids[i]);
    for (size_t i = 0; i < pids.count; i++) {
        add_children(&pids, target->root, pids.items[i]);
        if (sj_placed_of_process(&part, target->root, target->geometry, pids.items[i], err) == 0) {
            sj_placed_add(placed, &part);
            result = 0;
        } else if (i < target->npids && errno == EACCES) {
            result = -1; /* its children alone would pass for it */
            break;
        }
    }
    free(pids.items);
    return result;
}
