/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Verdicts on processes, kept past their end and passed on to their children. */
#include "numa/live/family.h"

#include <stdlib.h>

#include "base/units.h"
#include "numa/table.h"

#define MAX_MEMBERS 16384
#define MAX_GENERATIONS 32

/* A process can be moved between groups, and a pid be used again by a fork on another CPU. */
#define VERDICT_NS SJ_SECOND
#define MAPS_NS (30 * SJ_SECOND)

#define GONE (-1)

struct member {
    int parent;
    int tag; /* GONE while there is no verdict */
    uint64_t ask_ns, maps_ns;
};

struct sj_family {
    const struct sj_root *root;
    const struct sj_ids *processes;
    struct sj_cgroup cgroup;
    int (*wants)(void *arg, int pid);
    void *arg;
    bool filtered;
    struct sj_table *members;
    uint64_t uses;
};

struct sj_family *sj_family_create(const struct sj_root *root,
                                   const struct sj_live_request *request,
                                   const struct sj_ids *processes, bool filtered)
{
    struct sj_family *family = calloc(1, sizeof(*family));

    if (!family || !(family->members = sj_table_create(sizeof(struct member), MAX_MEMBERS, NULL))) {
        free(family);
        return NULL;
    }
    family->root = root;
    family->processes = processes;
    family->filtered = filtered;
    if (request->scope == SJ_LIVE_CPUS) {
        family->wants = request->wants;
        family->arg = request->arg;
        if (request->cgroup)
            family->cgroup = *request->cgroup;
    }
    return family;
}

void sj_family_destroy(struct sj_family *family)
{
    if (family)
        sj_table_destroy(family->members);
    free(family);
}

/* Those that were used longest ago make room. */
static struct member *find(struct sj_family *family, int pid)
{
    struct member *member = sj_table_find(family->members, (uint32_t)pid);

    if (!member) {
        member = sj_table_insert(family->members, (uint32_t)pid);
        member->tag = GONE;
    }
    sj_row_head(member)->rank = ++family->uses;
    return member;
}

/* Never says "stranger": an orphan is known by the record of its fork. */
static int ask_ancestry(const struct sj_family *family, int pid)
{
    struct sj_proc_stat task;

    for (int i = 0; i < MAX_GENERATIONS && pid > 0; i++, pid = task.parent) {
        if (sj_ids_has(family->processes, pid))
            return 1;
        if (sj_proc_read(&task, family->root, pid, 0) < 0)
            break;
    }
    return GONE;
}

static int ask(const struct sj_family *family, int pid)
{
    struct sj_membership membership;
    struct sj_proc_stat task;
    int tag;

    if (family->wants)
        tag = family->wants(family->arg, pid);
    else if (!family->cgroup.version)
        return ask_ancestry(family, pid);
    else if (sj_membership_read(&membership, family->root, pid) < 0)
        return GONE;
    else
        tag = sj_membership_has(&membership, &family->cgroup);
    /* On cgroup v1 a process that is ending seems to be in the root group. */
    if (tag == 0 && sj_proc_read(&task, family->root, pid, 0) == 0 && task.exiting)
        return GONE;
    return tag < 0 ? GONE : tag;
}

int sj_family_tag(struct sj_family *family, int pid, uint64_t now_ns)
{
    int tag = GONE, generation = 0;

    if (family->filtered && !family->wants)
        return 1;
    for (; tag == GONE && pid > 0 && generation < MAX_GENERATIONS; generation++) {
        struct member *member = find(family, pid);
        if (now_ns >= member->ask_ns) {
            int verdict = ask(family, pid);
            member->ask_ns = now_ns + VERDICT_NS;
            if (verdict != GONE)
                member->tag = verdict;
        }
        tag = member->tag;
        pid = member->parent;
    }
    /* What the kernel let through was in the group, even if its parent is not. */
    return tag > 0 || (tag == 0 && generation == 1) ? tag : family->filtered;
}

bool sj_family_maps_due(struct sj_family *family, int pid, uint64_t now_ns)
{
    struct member *member = find(family, pid);
    bool due = now_ns >= member->maps_ns;

    if (due)
        member->maps_ns = now_ns + MAPS_NS;
    return due;
}

void sj_family_fork(struct sj_family *family, int pid, int parent)
{
    *find(family, pid) = (struct member){.parent = parent, .tag = GONE};
}

void sj_family_exec(struct sj_family *family, int pid, uint64_t now_ns)
{
    struct member *member = find(family, pid);

    member->ask_ns = 0;
    /* Records describe a new program's mappings in full, and /proc may be an exec ahead. */
    member->maps_ns = now_ns + MAPS_NS;
}
