/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RAPL zones under /sys/class/powercap, on Intel and AMD. */
#include <string.h>

#include "base/text.h"
#include "sensors/probe.h"

#define FOLDER "/sys/class/powercap"
/* The range that goes with the fixed 15.3 uJ DRAM unit of older servers. */
#define FIXED_DRAM_RANGE_UJ UINT64_C(65712999613)

struct zone {
    enum sj_rank rank;
    char folder[120];
    int package, die;
};

static void add(struct sj_probe *probe, const struct zone *zone, const char *folder,
                enum sj_kind kind)
{
    struct sj_sensor *sensor =
        sj_probe_add(probe, zone->rank, kind, zone->package, "%s/energy_uj", folder);
    uint64_t range_uj;

    sensor->die = zone->die;
    /* The file is a 32-bit counter, scaled, so it wraps one unit past its maximum. */
    if (sj_root_u64(probe->root, &range_uj, "%s/max_energy_range_uj", folder) == 0) {
        sensor->scale.wrap = range_uj + (range_uj + UINT32_MAX / 2) / UINT32_MAX;
        if (kind == SJ_KIND_DRAM && probe->cpu.vendor == SJ_VENDOR_INTEL &&
            probe->cpu.family == 6 && probe->cpu.model == 0x8F && range_uj == FIXED_DRAM_RANGE_UJ) {
            sensor->scale.micro = 1e6 / (1 << 14) / 15.3;
            strcpy(sensor->note, "scaled up: this kernel applies 15.3 uJ to a 61 uJ counter");
        }
    }
    /* Intel's dies have a counter each. On AMD some kernels show the socket's for every die. */
    if (probe->cpu.vendor == SJ_VENDOR_AMD)
        sj_probe_exclude_repeat(probe, sensor);
    sj_sensor_attach_file(probe, sensor);
}

static void add_subzone(struct sj_probe *probe, const struct zone *zone, const char *folder)
{
    char name[32];

    if (sj_root_line(probe->root, name, sizeof(name), "%s/name", folder) < 0)
        return;
    if (strcmp(name, "dram") == 0)
        add(probe, zone, folder, SJ_KIND_DRAM);
    else if (strcmp(name, "core") == 0)
        add(probe, zone, folder, SJ_KIND_CORE);
    else if (strcmp(name, "uncore") == 0)
        add(probe, zone, folder, SJ_KIND_GPU);
}

/* A live machine shows every zone both at the top and inside its parent. Take one of the two. */
static struct sj_names list_children(const struct sj_probe *probe, const char *name,
                                     const char *inside, const char **where)
{
    char pattern[64];

    snprintf(pattern, sizeof(pattern), "%s:*", name);
    struct sj_names children = sj_root_list(probe->root, pattern, FOLDER);
    *where = children.count ? FOLDER : inside;
    if (children.count)
        return children;
    sj_names_free(&children);
    return sj_root_list(probe->root, pattern, "%s", inside);
}

static void add_zone(struct sj_probe *probe, struct zone *zone, const char *entry)
{
    char name[32], folder[148];
    const char *where;

    zone->package = -1;
    zone->die = 0;
    if (sj_root_line(probe->root, name, sizeof(name), "%s/name", zone->folder) < 0)
        return;
    if (strncmp(name, "psys", 4) == 0)
        add(probe, zone, zone->folder, SJ_KIND_PLATFORM);
    /* The socket is in the name; the zone's own number follows no order. */
    const char *rest = sj_after_number(name, "package-", &zone->package);
    if (!rest || (*rest && !sj_is_numbered(rest, "-die-", &zone->die)))
        return;
    add(probe, zone, zone->folder, SJ_KIND_CPU);
    struct sj_names subzones = list_children(probe, entry, zone->folder, &where);
    for (size_t i = 0; i < subzones.count; i++) {
        snprintf(folder, sizeof(folder), "%.119s/%.27s", where, subzones.names[i]);
        add_subzone(probe, zone, folder);
    }
    sj_names_free(&subzones);
}

static void probe_type(struct sj_probe *probe, const char *type, enum sj_rank rank)
{
    struct zone zone = {.rank = rank};
    char inside[64];
    const char *where;

    snprintf(inside, sizeof(inside), FOLDER "/%s", type);
    struct sj_names zones = list_children(probe, type, inside, &where);
    for (size_t i = 0; i < zones.count; i++) {
        if (strchr(zones.names[i], ':') != strrchr(zones.names[i], ':'))
            continue;
        snprintf(zone.folder, sizeof(zone.folder), "%s/%s", where, zones.names[i]);
        add_zone(probe, &zone, zones.names[i]);
    }
    sj_names_free(&zones);
}

void sj_powercap_probe(struct sj_probe *probe)
{
    probe_type(probe, "intel-rapl", SJ_RANK_POWERCAP);
    probe_type(probe, "intel-rapl-mmio", SJ_RANK_POWERCAP_MMIO);
}
