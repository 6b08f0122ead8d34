/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A log of context switches. */
#include "numa/switches.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"

void sj_switches_free(struct sj_switches *switches)
{
    free(switches->entries);
}

static void forget(struct sj_switches *switches, size_t count)
{
    switches->count -= count;
    switches->cursor = sj_excess(switches->cursor, count);
    memmove(switches->entries, switches->entries + count,
            switches->count * sizeof(*switches->entries));
}

static void make_room(struct sj_switches *switches, size_t limit)
{
    size_t room = switches->room ? 2 * switches->room : 64;
    struct sj_switch *entries;

    if (switches->cursor <= switches->room / 2 && switches->room < limit &&
        (entries = reallocarray(switches->entries, room, sizeof(*entries)))) {
        switches->entries = entries;
        switches->room = room;
    } else if (switches->room) {
        forget(switches, switches->room / 2);
    }
}

void sj_switches_add(struct sj_switches *switches, uint64_t time_ns, int tid, size_t limit)
{
    if (switches->count) {
        const struct sj_switch *last = &switches->entries[switches->count - 1];
        if (last->tid == tid)
            return;
        time_ns = sj_max(time_ns, last->time_ns);
    }
    if (switches->count == switches->room)
        make_room(switches, limit);
    if (switches->count < switches->room)
        switches->entries[switches->count++] = (struct sj_switch){time_ns, tid};
}

int sj_switches_thread(struct sj_switches *switches, uint64_t time_ns, int otherwise)
{
    const struct sj_switch *entries = switches->entries;
    size_t count = switches->count, low = switches->cursor, step = 1;

    if (!time_ns || !count || time_ns < entries[0].time_ns)
        return !time_ns && count == 1 ? entries[0].tid : otherwise;
    if (entries[low].time_ns > time_ns)
        low = 0;
    for (; low + step < count && entries[low + step].time_ns <= time_ns; step *= 2)
        low += step;
    while (step /= 2)
        if (low + step < count && entries[low + step].time_ns <= time_ns)
            low += step;
    switches->cursor = low;
    return entries[low].tid;
}
