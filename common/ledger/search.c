/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A search for sensors on a thread of its own. */
#include "ledger/search.h"

#include <limits.h>
#include <stdlib.h>

#include "base/detached.h"

struct sj_search {
    char root[PATH_MAX];
    struct sj_options options;
    unsigned suspects;
    struct sj_finding finding;
    struct sj_detached thread;
};

struct sj_finding sj_find(const char *root, const struct sj_options *options, unsigned suspects,
                          struct sj_error *err)
{
    struct sj_root *top = sj_root_create(root, err);
    struct sj_finding finding = {top ? sj_topology_read(top, err) : NULL, NULL};

    if (finding.topology)
        finding.sensors = sj_sensors_find(top, finding.topology, options, suspects, err);
    if (!finding.sensors)
        sj_finding_release(&finding);
    sj_root_destroy(top);
    return finding;
}

void sj_finding_release(struct sj_finding *finding)
{
    sj_sensors_destroy(finding->sensors);
    sj_topology_destroy(finding->topology);
    *finding = (struct sj_finding){0};
}

static void release(void *arg)
{
    struct sj_search *search = arg;

    sj_finding_release(&search->finding);
    free(search);
}

static void work(void *arg)
{
    struct sj_search *search = arg;

    search->finding = sj_find(search->root, &search->options, search->suspects, NULL);
}

struct sj_search *sj_search_start(const char *root, const struct sj_options *options,
                                  unsigned suspects)
{
    struct sj_search *search = calloc(1, sizeof(*search));

    if (!search)
        return NULL;
    snprintf(search->root, sizeof(search->root), "%s", root);
    search->options = *options;
    search->suspects = suspects;
    search->thread = (struct sj_detached){.work = work, .release = release, .arg = search};
    return sj_detached_start(&search->thread, "sjoule-search") < 0 ? NULL : search;
}

bool sj_search_wait(struct sj_search *search, uint64_t timeout_ns)
{
    return sj_detached_wait(&search->thread, timeout_ns);
}

struct sj_finding sj_search_take(struct sj_search *search)
{
    struct sj_finding finding = {0};

    if (!search)
        return finding;
    if (sj_search_wait(search, 0)) {
        finding = search->finding;
        search->finding = (struct sj_finding){0};
    }
    sj_detached_leave(&search->thread);
    return finding;
}
