/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The device files of a step's GRES. */
#include "slurm/gres.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "slurm/gres_conf.h"
#include "slurm/private.h"

/* One GRES can be dozens of files. Its first says which device it is, so those keep this room. */
#define KEPT_FOR_FIRST_FILES 16

struct search {
    struct sj_gres *gres;
    const struct sj_gres_query *query;
    void *bitmap; /* of the GRES in hand, for those that gres.conf must tell */
    int last_index;
    unsigned held;
};

static void add(struct search *search, int index, uint32_t number)
{
    struct sj_gres *gres = search->gres;
    bool first = index != search->last_index;

    search->held += first;
    search->last_index = index;
    for (uint32_t i = 0; i < gres->count; i++)
        if (gres->numbers[i] == number)
            return;
    if (gres->count < SJ_MAX_GRES_FILES - (first ? 0U : KEPT_FOR_FIRST_FILES))
        gres->numbers[gres->count++] = number;
}

static bool is_list(const void *list)
{
    return !list || *(const unsigned *)list == SLURM_LIST_MAGIC;
}

/* The record's layout changes with most releases, but the job's and the step's GRES lists have
 * always come straight after the two strings that SPANK hands out. */
static void **find_lists(const struct sj_gres_query *query)
{
    void **members = query->record;
    size_t count = slurm_xsize(query->record) / sizeof(*members);

    for (size_t i = 0; i + 3 < count; i++)
        if (members[i] == query->job_cores && members[i + 1] == query->step_cores)
            return is_list(members[i + 2]) && is_list(members[i + 3]) ? &members[i + 2] : NULL;
    return NULL;
}

static int add_if_allocated(void *item, void *search)
{
    const struct slurm_gres_device *device = item;

    if (device->alloc)
        add(search, device->index, sj_device_number(device->major, device->minor));
    return 0;
}

static void add_if_in_bitmap(void *arg, int index, const char *path)
{
    struct search *search = arg;
    struct stat status;

    if (index < slurm_bit_size(search->bitmap) && slurm_bit_test(search->bitmap, index) &&
        stat(path, &status) == 0)
        add(search, index, sj_device_number(major(status.st_rdev), minor(status.st_rdev)));
}

/* Slurm 22.05 keeps no device list for a GRES without a plugin, such as an NPU. */
static void add_from_conf(struct search *search, void *list, const char *name)
{
    search->bitmap = NULL;
#if !SJ_SLURM_AT_LEAST(23, 2)
    (search->query->whole_job ? gres_get_job_info : gres_get_step_info)(
        list, name, 0, SLURM_GRES_BITMAP, &search->bitmap);
#else
    (void)list;
#endif
    if (search->bitmap)
        sj_gres_conf_each(search->query->node, name, add_if_in_bitmap, search);
}

/* Asked about any other GRES, Slurm 22.05 applies its bitmap to the next one that has devices. */
static bool has_device_list(const char *name)
{
    static const char *const with_plugin[] = {"gpu", "mps", "nic", "shard"};

    for (size_t i = 0; i < SJ_COUNT(with_plugin); i++)
        if (strcmp(name, with_plugin[i]) == 0)
            return true;
    return SJ_SLURM_AT_LEAST(23, 2);
}

/* What task/cgroup would let the step open, so it is right for MIG and AutoDetect too. Each name
 * and type is asked for alone, since some of Slurm's calls answer only for the last. */
static int add_state(void *item, void *arg)
{
    const struct slurm_gres_state *state = item;
    struct search *search = arg;
    void *alone = slurm_list_create(NULL), *devices = NULL;

    slurm_list_append(alone, item);
    search->last_index = -1;
    if (state->name && !has_device_list(state->name))
        add_from_conf(search, alone, state->name);
    else
        devices = gres_g_get_devices(alone, search->query->whole_job, 0, NULL, 0, 0);
    if (devices) {
        slurm_list_for_each(devices, add_if_allocated, search);
        slurm_list_destroy(devices);
    }
    slurm_list_destroy(alone);
    return 0;
}

static int add_shards(void *item, void *total)
{
    const struct slurm_gres_state *state = item;

    if (state->name && state->job && (!strcmp(state->name, "shard") || !strcmp(state->name, "mps")))
        *(uint64_t *)total += sj_max(sj_min(state->job->per_node, UINT16_MAX), 1);
    return 0;
}

int sj_gres_of_step(struct sj_gres *gres, const struct sj_gres_query *query, struct sj_error *err)
{
    struct search search = {.gres = gres, .query = query};
    void **lists = find_lists(query);
    uint64_t shards = 0;

    if (!lists)
        return sj_errprintf(err, "Slurm's record of the step is not as expected");
    void *of_job = lists[0], *of_step = lists[query->whole_job ? 0 : 1];
    if (of_step)
        slurm_list_for_each(of_step, add_state, &search);
    if (of_job && search.held)
        slurm_list_for_each(of_job, add_shards, &shards);
    if (shards)
        gres->shards = (uint16_t)sj_min(sj_max(shards / search.held, 1), UINT16_MAX);
    return 0;
}
