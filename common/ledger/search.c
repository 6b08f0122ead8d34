/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A search for sensors on a thread of its own. */
#include "ledger/search.h"

#include <limits.h>
#include <stdlib.h>

#include "base/thread.h"

struct sj_search {
    char root[PATH_MAX];
    struct sj_options options;
    unsigned suspects;
    struct sj_finding finding;
    sj_bell ended;
    _Atomic int users; /* the thread and the caller; the last frees it */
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

static void leave(struct sj_search *search)
{
    if (--search->users)
        return;
    sj_finding_release(&search->finding);
    free(search);
}

static void *run(void *arg)
{
    struct sj_search *search = arg;

    search->finding = sj_find(search->root, &search->options, search->suspects, NULL);
    sj_bell_ring(&search->ended);
    leave(search);
    return NULL;
}

struct sj_search *sj_search_start(const char *root, const struct sj_options *options,
                                  unsigned suspects)
{
    struct sj_search *search = calloc(1, sizeof(*search));
    pthread_t thread;

    if (!search)
        return NULL;
    snprintf(search->root, sizeof(search->root), "%s", root);
    search->options = *options;
    search->suspects = suspects;
    search->users = 2;
    if (sj_thread_start(&thread, "sjoule-search", run, search) < 0) {
        free(search);
        return NULL;
    }
    pthread_detach(thread);
    return search;
}

bool sj_search_wait(struct sj_search *search, uint64_t timeout_ns)
{
    if (timeout_ns)
        sj_bell_wait(&search->ended, 0, sj_now_ns() + timeout_ns);
    return search->ended;
}

struct sj_finding sj_search_take(struct sj_search *search)
{
    struct sj_finding finding = {0};

    if (!search)
        return finding;
    if (search->ended) {
        finding = search->finding;
        search->finding = (struct sj_finding){0};
    }
    leave(search);
    return finding;
}
