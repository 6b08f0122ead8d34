/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Virtual addresses to nodes, by move_pages with nowhere to move them. */
#include "numa/live/locate.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"

/* The process's map is locked for a few pages at a time, whatever this is. */
#define BATCH 512

static bool is_open(const struct sj_sample *sample)
{
    return sample->node < 0 && sample->address && sample->pid > 0;
}

static long find_pages(long pid, size_t count, void **pages, int *ids)
{
    return syscall(SYS_move_pages, pid, count, pages, NULL, ids, 0L);
}

static void locate_process(const struct sj_geometry *geometry, struct sj_sample *samples,
                           size_t count, bool *asked)
{
    struct sj_sample *owners[BATCH];
    void *pages[BATCH];
    int ids[BATCH];
    size_t npages = 0;

    for (size_t i = 0; i < count; i++) {
        if (samples[i].pid == samples->pid && is_open(&samples[i])) {
            asked[i] = true;
            owners[npages] = &samples[i];
            // NOLINTNEXTLINE(performance-no-int-to-ptr): another process's address
            pages[npages++] = (void *)(uintptr_t)samples[i].address;
        }
    }
    /* A process can outlive its first thread. */
    if (find_pages(samples->pid, npages, pages, ids) < 0 &&
        (samples->tid <= 0 || find_pages(samples->tid, npages, pages, ids) < 0))
        return;
    for (size_t i = 0; i < npages; i++)
        if (ids[i] >= 0)
            owners[i]->node = sj_geometry_find(geometry, ids[i]);
}

void sj_locate(const struct sj_geometry *geometry, struct sj_sample *samples, size_t count)
{
    if (geometry->count == 1) {
        for (size_t i = 0; i < count; i++)
            samples[i].node = 0;
        return;
    }
    for (size_t start = 0; start < count; start += BATCH) {
        size_t size = sj_min(BATCH, count - start);
        bool asked[BATCH] = {0};
        for (size_t i = 0; i < size; i++)
            if (!asked[i] && is_open(&samples[start + i]))
                locate_process(geometry, samples + start + i, size - i, asked + i);
    }
}
