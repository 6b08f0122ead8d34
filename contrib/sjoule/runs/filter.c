/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Filters as slurmdbd wants them. */
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "sjoule/command.h"
#include "sjoule/libslurm.h"
#include "sjoule/runs/query.h"

struct naming {
    const struct runs_db *db;
    struct sj_error *err;
};

typedef char *(*translate_fn)(const struct naming *naming, const char *name);

static char *as_it_is(const struct naming *naming, const char *name)
{
    if (query_check_name(name, naming->err) < 0)
        return NULL;
    char *copy = strdup(name);
    if (!copy)
        sj_errprintf(naming->err, "out of memory");
    return copy;
}

static char *number_text(const struct naming *naming, uint64_t number)
{
    char text[24];

    snprintf(text, sizeof(text), "%llu", (unsigned long long)number);
    return as_it_is(naming, text);
}

static char *as_uid(const struct naming *naming, const char *name)
{
    const struct passwd *user = getpwnam(name);
    uint64_t uid = user ? user->pw_uid : 0;

    if (user || sj_parse_u64(name, &uid))
        return number_text(naming, uid);
    sj_errprintf(naming->err, "there is no user %s", name);
    return NULL;
}

static char *as_qos_id(const struct naming *naming, const char *name)
{
    uint32_t id = site_qos_id(&naming->db->site, name);

    if (id)
        return number_text(naming, id);
    sj_errprintf(naming->err, "there is no QOS %s", name);
    return NULL;
}

static char *as_cluster(const struct naming *naming, const char *name)
{
    char *copy = as_it_is(naming, name);
    slurmdb_cluster_cond_t wanted;

    if (!copy || !strcasecmp(name, runs_local_cluster()))
        return copy;
    SLURM(slurmdb_init_cluster_cond)(&wanted, false);
    wanted.with_deleted = 1;
    wanted.cluster_list = SLURM(slurm_list_create)(NULL);
    SLURM(slurm_list_append)(wanted.cluster_list, copy);
    void *found = SLURM(slurmdb_clusters_get)(naming->db->connection, &wanted);
    bool unknown = found && !SLURM(slurm_list_count)(found);
    SLURM(slurm_list_destroy)(wanted.cluster_list);
    if (found)
        SLURM(slurm_list_destroy)(found);
    if (!unknown)
        return copy;
    free(copy);
    sj_errprintf(naming->err, "there is no cluster %s", name);
    return NULL;
}

/* An empty list filters nothing. NULL on failure. */
static void *list_of(const struct naming *naming, const char *names, translate_fn translate)
{
    char *copy = strdup(names ? names : ""), *rest;
    void *list = copy ? SLURM(slurm_list_create)(free) : NULL;

    if (!copy) {
        sj_errprintf(naming->err, "out of memory");
        return NULL;
    }
    for (char *name = strtok_r(copy, ", ", &rest); name && list;
         name = strtok_r(NULL, ", ", &rest)) {
        char *item = translate(naming, name);
        if (item) {
            SLURM(slurm_list_append)(list, item);
        } else {
            SLURM(slurm_list_destroy)(list);
            list = NULL;
        }
    }
    free(copy);
    return list;
}

int query_filter(slurmdb_job_cond_t *condition, const struct runs_db *db,
                 const struct runs_query *query, struct sj_error *err)
{
    const struct naming *naming = &(struct naming){db, err};
    const char *clusters = query->clusters ? query->clusters : runs_local_cluster();

    condition->cluster_list =
        list_of(naming, strcasecmp(clusters, "all") ? clusters : "", as_cluster);
    condition->userid_list = list_of(naming, query->users, as_uid);
    condition->acct_list = list_of(naming, query->accounts, as_it_is);
    condition->partition_list = list_of(naming, query->partitions, as_it_is);
    condition->qos_list = list_of(naming, query->qos, as_qos_id);
    return condition->cluster_list && condition->userid_list && condition->acct_list &&
                   condition->partition_list && condition->qos_list
               ? 0
               : -1;
}

void query_free_filters(const slurmdb_job_cond_t *condition)
{
    void *lists[] = {condition->cluster_list, condition->userid_list, condition->acct_list,
                     condition->partition_list, condition->qos_list};

    for (size_t i = 0; i < SJ_COUNT(lists); i++)
        if (lists[i])
            SLURM(slurm_list_destroy)(lists[i]);
}

void *query_ended_states(void)
{
    static const unsigned flags[] = {JOB_REQUEUE, JOB_RESIZING, JOB_REVOKED};
    void *list = SLURM(slurm_list_create)(free);

    for (unsigned i = JOB_COMPLETE; i < JOB_END + SJ_COUNT(flags); i++) {
        char *text = allocate(12, 1);
        snprintf(text, 12, "%u", i < JOB_END ? i : flags[i - JOB_END]);
        SLURM(slurm_list_append)(list, text);
    }
    return list;
}
