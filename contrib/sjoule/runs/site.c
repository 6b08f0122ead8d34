/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The site's TRES ids, and names for its QOS, users and groups. */
#include "sjoule/runs/site.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "sjoule/libslurm.h"
#include "slurm/client.h"

struct named {
    uint32_t number;
    char name[];
};

static int compare(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

    return (left > right) - (left < right);
}

static const char *find(void *const *tree, uint32_t number)
{
    struct named **found = tfind(&number, tree, compare);

    return found ? (*found)->name : NULL;
}

static const char *remember(void **tree, uint32_t number, const char *name)
{
    size_t size = strlen(name) + 1;
    struct named *entry = malloc(sizeof(*entry) + size);

    if (!entry)
        return "";
    entry->number = number;
    memcpy(entry->name, name, size);
    struct named **kept = tsearch(entry, tree, compare);
    if (!kept || *kept != entry)
        free(entry);
    return kept ? (*kept)->name : "";
}

static void note_tres(struct site *site, const slurmdb_tres_rec_t *tres)
{
    if (!tres->type || !tres->name)
        return;
    if (!strcasecmp(tres->type, "gres") && !strcasecmp(tres->name, "gpu"))
        site->gpu_id = tres->id;
    if (!strcasecmp(tres->type, "gres") && !strcasecmp(tres->name, "npu"))
        site->npu_id = tres->id;
    for (int i = 0; i < SJ_TRES_COUNT; i++)
        if (!strcasecmp(tres->type, "ic") && !strcasecmp(tres->name, sj_tres_name(i)))
            site->tres_ids[i] = tres->id;
}

int site_load(struct site *site, void *connection, struct sj_error *err)
{
    void *list = SLURM(slurmdb_tres_get)(connection, &(slurmdb_tres_cond_t){.with_deleted = 1});
    slurmdb_qos_cond_t every_qos = {0};

    if (!list)
        return sj_errprintf(err, "cannot get the TRES from slurmdbd: %s",
                            SLURM(slurm_strerror)(errno));
    for (slurmdb_tres_rec_t *tres; (tres = SLURM(slurm_list_pop)(list));) {
        note_tres(site, tres);
        SLURM(slurmdb_destroy_tres_rec)(tres);
    }
    SLURM(slurm_list_destroy)(list);

    sj_slurm_want_deleted_qos(&every_qos);
    if (!(list = SLURM(slurmdb_qos_get)(connection, &every_qos)))
        return sj_errprintf(err, "cannot get the QOS from slurmdbd: %s",
                            SLURM(slurm_strerror)(errno));
    for (slurmdb_qos_rec_t *qos; (qos = SLURM(slurm_list_pop)(list));) {
        remember(&site->qos, qos->id, qos->name ? qos->name : "");
        if (qos->id > site->last_qos)
            site->last_qos = qos->id;
        SLURM(slurmdb_destroy_qos_rec)(qos);
    }
    SLURM(slurm_list_destroy)(list);
    return 0;
}

void site_clear(struct site *site)
{
    tdestroy(site->qos, free);
    tdestroy(site->users, free);
    tdestroy(site->groups, free);
}

const char *site_qos(const struct site *site, uint32_t id)
{
    const char *name = find(&site->qos, id);

    return name ? name : "";
}

const char *site_user(struct site *site, uint32_t uid)
{
    const char *name = find(&site->users, uid);

    if (name)
        return name;
    const struct passwd *user = getpwuid(uid);
    return remember(&site->users, uid, user ? user->pw_name : "");
}

const char *site_group(struct site *site, uint32_t gid)
{
    const char *name = find(&site->groups, gid);

    if (name)
        return name;
    const struct group *group = getgrgid(gid);
    return remember(&site->groups, gid, group ? group->gr_name : "");
}

uint32_t site_qos_id(const struct site *site, const char *name)
{
    for (uint32_t id = 1; id <= site->last_qos; id++)
        if (!strcasecmp(site_qos(site, id), name))
            return id;
    return 0;
}

/* A marker that Slurm has added to is as far out of range as the marker. */
struct sj_maybe slurm_figure(uint64_t value)
{
    if (value >> 63 || value == NO_VAL || value == INFINITE)
        return (struct sj_maybe){0};
    return sj_known((double)value);
}

struct sj_maybe tres_figure(const char *text, uint32_t id)
{
    uint64_t found, value;

    for (; id && text; text = strchr(text, ',')) {
        text += *text == ',';
        if (sj_scan_u64(&text, &found) && found == id && *text == '=') {
            text++;
            return sj_scan_u64(&text, &value) ? slurm_figure(value) : (struct sj_maybe){0};
        }
    }
    return (struct sj_maybe){0};
}
