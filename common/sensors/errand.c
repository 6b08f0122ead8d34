/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A source's search on a thread that can be left behind. */
#include "sensors/errand.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "sensors/accelerator.h"

/* NVML takes seconds to start where the driver is not kept loaded. If it takes more, it goes on,
 * and the next search finds it ready. */
#define PATIENCE_NS (5 * SJ_SECOND)

struct errand {
    struct sj_probe probe;
    struct sj_root *root;
    void (*search)(struct sj_probe *probe);
    atomic_bool left; /* by the caller or the thread; the second to leave frees it */
};

/* The process that has an errand out: a forked child has this memory and not the thread. */
static _Atomic pid_t runners[SJ_SOURCES];

static void leave(struct errand *errand)
{
    if (!atomic_exchange(&errand->left, true))
        return;
    for (size_t i = 0; i < errand->probe.count; i++)
        sj_sensor_release(&errand->probe.sensors[i]);
    if (errand->probe.full)
        sj_sensor_release(&errand->probe.overflow);
    free(errand->probe.sensors);
    sj_root_destroy(errand->root);
    free(errand);
}

static void *run(void *arg)
{
    struct errand *errand = arg;

    errand->search(&errand->probe);
    runners[errand->probe.source] = 0;
    leave(errand);
    return NULL;
}

static struct errand *start(const struct sj_probe *probe, void (*search)(struct sj_probe *),
                            pthread_t *thread)
{
    struct errand *errand = calloc(1, sizeof(*errand));

    if (!errand)
        return NULL;
    errand->root = sj_root_share(probe->root);
    errand->search = search;
    errand->probe = (struct sj_probe){.root = errand->root, .source = probe->source};
    if (sj_thread_start(thread, "sjoule-search", run, errand) == 0)
        return errand;
    errand->left = true;
    leave(errand);
    return NULL;
}

static void adopt(struct sj_probe *probe, struct sj_probe *from)
{
    for (size_t i = 0; i < from->count; i++) {
        struct sj_sensor *found = &from->sensors[i];
        sj_device_make_unique(probe, &found->device);
        *sj_probe_add(probe, found->rank, found->kind, found->package, "%s", found->id) = *found;
    }
    from->count = 0;
}

/* Returns the reason for a failure, else NULL. */
static const char *send_out(struct sj_probe *probe, void (*search)(struct sj_probe *))
{
    pthread_t thread;

    if (atomic_exchange(&runners[probe->source], getpid()) == getpid())
        return sj_fault_text(SJ_FAULT_SILENT);
    struct errand *errand = start(probe, search, &thread);
    if (!errand) {
        runners[probe->source] = 0;
        return "no thread could be started to ask it";
    }
    bool back = sj_thread_join(thread, PATIENCE_NS);
    if (back)
        adopt(probe, &errand->probe);
    leave(errand);
    return back ? NULL : sj_fault_text(SJ_FAULT_SILENT);
}

void sj_probe_errand(struct sj_probe *probe, void (*search)(struct sj_probe *), enum sj_kind kind,
                     const char *id)
{
    const char *reason = send_out(probe, search);

    if (reason)
        sj_probe_add_broken(probe, kind, id, reason);
}
