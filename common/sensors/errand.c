/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A source's search on a thread that can be left behind. */
#include "sensors/errand.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/detached.h"
#include "sensors/accelerator.h"

/* NVML takes seconds to start where the driver is not kept loaded. If it takes more, it goes on,
 * and the next search finds it ready. */
#define PATIENCE_NS (5 * SJ_SECOND)

struct errand {
    struct sj_probe probe;
    struct sj_root *root;
    void (*search)(struct sj_probe *probe);
    struct sj_detached thread;
};

/* The process that has an errand out: a forked child has this memory and not the thread. */
static _Atomic pid_t runners[SJ_SOURCES];

static void release(void *arg)
{
    struct errand *errand = arg;

    for (size_t i = 0; i < errand->probe.count; i++)
        sj_sensor_release(&errand->probe.sensors[i]);
    if (errand->probe.full)
        sj_sensor_release(&errand->probe.overflow);
    free(errand->probe.sensors);
    sj_root_destroy(errand->root);
    free(errand);
}

static void work(void *arg)
{
    struct errand *errand = arg;

    errand->search(&errand->probe);
    runners[errand->probe.source] = 0;
}

static struct errand *start(const struct sj_probe *probe, void (*search)(struct sj_probe *))
{
    struct errand *errand = calloc(1, sizeof(*errand));

    if (!errand)
        return NULL;
    errand->root = sj_root_share(probe->root);
    errand->search = search;
    errand->probe = (struct sj_probe){.root = errand->root, .source = probe->source};
    errand->thread = (struct sj_detached){.work = work, .release = release, .arg = errand};
    return sj_detached_start(&errand->thread, "sjoule-search") < 0 ? NULL : errand;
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
    uint64_t deadline_ns = sj_now_ns() + PATIENCE_NS;
    bool back = false;

    if (atomic_exchange(&runners[probe->source], getpid()) == getpid())
        return sj_fault_text(SJ_FAULT_SILENT);
    struct errand *errand = start(probe, search);
    if (!errand) {
        runners[probe->source] = 0;
        return "no thread could be started to ask it";
    }
    for (uint64_t left_ns = PATIENCE_NS; !back && left_ns;
         left_ns = sj_excess(deadline_ns, sj_now_ns()))
        back = sj_detached_wait(&errand->thread, left_ns);
    if (back)
        adopt(probe, &errand->probe);
    sj_detached_leave(&errand->thread);
    return back ? NULL : sj_fault_text(SJ_FAULT_SILENT);
}

void sj_probe_errand(struct sj_probe *probe, void (*search)(struct sj_probe *), enum sj_kind kind,
                     const char *id)
{
    const char *reason = send_out(probe, search);

    if (reason)
        sj_probe_add_broken(probe, kind, id, reason);
}
