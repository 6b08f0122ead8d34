/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sacct's filters, with the meaning that slurmdbd gives them. */
#include "jobcomp/filter.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "slurm/jobcomp.h"

static bool is_set(void *list)
{
    return list && slurm_list_count(list);
}

/* An empty list admits all. */
static bool admits(void *list, int (*matches)(void *item, void *key), const void *key)
{
    if (!is_set(list))
        return true;
    void *cursor = slurm_list_iterator_create(list);
    bool found = slurm_list_find(cursor, matches, (void *)key);
    slurm_list_iterator_destroy(cursor);
    return found;
}

static int is_text(void *item, void *text)
{
    return strcasecmp(item, text) == 0;
}

/* A job that never started has all the partitions that it asked for. */
static int is_among(void *item, void *names)
{
    for (const char *name = names, *end; *name; name = end + (*end == ',')) {
        end = strchrnul(name, ',');
        if (strlen(item) == (size_t)(end - name) && strncasecmp(item, name, strlen(item)) == 0)
            return true;
    }
    return false;
}

static int is_number(void *item, void *number)
{
    return strtoul(item, NULL, 10) == *(uint32_t *)number;
}

static int is_job(void *item, void *key)
{
    const slurm_selected_step_t *wanted = item;
    const struct recorder_entry *run = key;
    uint32_t id = wanted->step_id.job_id;

    if (wanted->array_task_id != NO_VAL)
        return run->array_job_id == id && run->array_task_id == wanted->array_task_id;
    if (wanted->het_job_offset != NO_VAL)
        return run->het_job_id == id && run->het_job_offset == wanted->het_job_offset;
    return run->job_id == id || run->array_job_id == id || run->het_job_id == id;
}

static int is_state(void *item, void *state)
{
    return strcmp(job_state_string((uint32_t)strtoul(item, NULL, 10)), state) == 0;
}

/* Without a maximum, the minimum is the exact value. */
static bool in_range(uint32_t value, uint32_t min, uint32_t max)
{
    return !min || (value >= min && value <= (max ? max : min));
}

static bool used_any(const char *wanted, const char *node_list)
{
    if (!wanted)
        return true;
    void *candidates = slurm_hostlist_create(wanted), *used = slurm_hostlist_create(node_list);
    bool found = false;
    for (char *name; !found && candidates && used && (name = slurm_hostlist_shift(candidates));) {
        found = slurm_hostlist_find(used, name) >= 0;
        free(name);
    }
    slurm_hostlist_destroy(candidates);
    slurm_hostlist_destroy(used);
    return found;
}

/* Given states and no start, sacct asks about this very second, in which hardly a job ends. */
struct sj_window sj_filter_window(const slurmdb_job_cond_t *filter)
{
    if (is_set(filter->state_list) && labs(time(NULL) - filter->usage_start) <= 1 &&
        filter->usage_end == filter->usage_start + 1)
        return (struct sj_window){0, 0};
    return (struct sj_window){filter->usage_start, filter->usage_end};
}

/* With states, a run must end in the window. Otherwise it must have waited or run in it. */
static bool in_window(const slurmdb_job_cond_t *filter, struct sj_window window,
                      const struct recorder_entry *run)
{
    int64_t first = run->eligible && run->eligible <= run->end ? run->eligible : run->submit;

    if (run->end < window.start)
        return false;
    if (is_set(filter->state_list))
        return !window.end || run->end <= window.end;
    return !window.end || (first ? first : run->end) < window.end;
}

bool sj_filter_admits(const slurmdb_job_cond_t *filter, struct sj_window window,
                      const struct sj_listed *run)
{
    const struct recorder_entry *entry = &run->entry;
    const char *const *texts = run->texts;

    return in_window(filter, window, entry) && admits(filter->step_list, is_job, entry) &&
           admits(filter->userid_list, is_number, &entry->uid) &&
           admits(filter->groupid_list, is_number, &entry->gid) &&
           admits(filter->state_list, is_state, texts[TEXT_STATE]) &&
           admits(filter->partition_list, is_among, texts[TEXT_PARTITION]) &&
           admits(filter->acct_list, is_text, texts[TEXT_ACCOUNT]) &&
           admits(filter->jobname_list, is_text, texts[TEXT_NAME]) &&
           admits(filter->wckey_list, is_text, texts[TEXT_WCKEY]) &&
           admits(filter->cluster_list, is_text, texts[TEXT_CLUSTER]) &&
           in_range(entry->nodes, filter->nodes_min, filter->nodes_max) &&
           in_range(entry->cpus, filter->cpus_min, filter->cpus_max) &&
           in_range(entry->time_limit_minutes, filter->timelimit_min, filter->timelimit_max) &&
           used_any(filter->used_nodes, texts[TEXT_NODE_LIST]);
}
