/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the profiles that are kept of a job. */
#include "numa/job/kept.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "numa/job/shelf.h"

static int append(struct sj_kept_list *list, const struct sj_kept *kept)
{
    /* Room doubles at each power of two. */
    if (!(list->count & (list->count - 1))) {
        struct sj_kept *items = reallocarray(list->items, 2 * list->count + 1, sizeof(*items));
        if (!items)
            return -1;
        list->items = items;
    }
    list->items[list->count++] = *kept;
    return 0;
}

static int find_on_node(struct sj_kept_list *list, const struct sj_root *root, const char *node,
                        uint32_t job_id)
{
    char pattern[32];
    struct sj_spooled run;
    int rc = 0;

    snprintf(pattern, sizeof(pattern), "%u.*.[ld][io][vn]e", job_id);
    struct sj_names names = sj_root_list(root, pattern, SJ_RUN_FOLDER "/%s/" SJ_SPOOL, node);
    for (size_t i = 0; rc == 0 && i < names.count; i++) {
        if (!sj_spool_parse(&run, names.names[i]))
            continue;
        struct sj_kept kept = {.began = run.began, .is_on_node = true};
        snprintf(kept.node, sizeof(kept.node), "%s", node);
        snprintf(kept.path, sizeof(kept.path), SJ_RUN_FOLDER "/%s/" SJ_SPOOL "/%s", node,
                 names.names[i]);
        rc = append(list, &kept);
    }
    sj_names_free(&names);
    return rc;
}

/* From NODE.BEGAN.profile; a node's name may have dots. */
static bool parse_shelved(struct sj_kept *kept, const char *name)
{
    const char *dot = memrchr(name, '.', strlen(name) - strlen(SJ_SHELF_SUFFIX));
    const char *rest = dot ? dot + 1 : "";
    uint64_t began;

    if (!sj_scan_u64(&rest, &began) || strcmp(rest, SJ_SHELF_SUFFIX) != 0)
        return false;
    *kept = (struct sj_kept){.began = (int64_t)began};
    snprintf(kept->node, sizeof(kept->node), "%.*s", (int)(dot - name), name);
    return true;
}

static int find_on_shelf(struct sj_kept_list *list, const struct sj_root *root,
                         const char *directory, uint32_t job_id, struct sj_error *err)
{
    struct sj_kept kept;
    char folder[sizeof(kept.path)];
    int rc = 0;

    snprintf(folder, sizeof(folder), "%s/%u/%u", directory, job_id - job_id % SJ_SHELF_GROUP,
             job_id);
    int fd = sj_root_open(root, "%s", folder);
    if (fd < 0)
        return errno == ENOENT ? 0 : sj_errprintf(err, "cannot read %s: %m", folder);
    sj_close(fd);
    struct sj_names names = sj_root_list(root, "*" SJ_SHELF_SUFFIX, "%s", folder);
    for (size_t i = 0; rc == 0 && i < names.count; i++) {
        if (!parse_shelved(&kept, names.names[i]))
            continue;
        snprintf(kept.path, sizeof(kept.path), "%s/%s", folder, names.names[i]);
        rc = append(list, &kept);
    }
    sj_names_free(&names);
    return rc < 0 ? sj_errprintf(err, "out of memory") : 0;
}

static int compare_runs(const struct sj_kept *a, const struct sj_kept *b)
{
    int order = strverscmp(a->node, b->node);

    return order ? order : (a->began > b->began) - (a->began < b->began);
}

static int by_run_and_freshness(const void *first, const void *second)
{
    const struct sj_kept *a = first, *b = second;
    int order = compare_runs(a, b);

    return order ? order : b->is_on_node - a->is_on_node;
}

int sj_kept_find(struct sj_kept_list *list, const struct sj_root *root, const char *directory,
                 uint32_t job_id, struct sj_error *err)
{
    struct sj_names nodes = sj_root_list(root, "*", SJ_RUN_FOLDER);
    size_t count = 0;
    int rc = 0;

    /* In the order that a profile travels, so that one on its way is not missed. */
    *list = (struct sj_kept_list){0};
    for (size_t i = 0; rc == 0 && i < nodes.count; i++)
        if (find_on_node(list, root, nodes.names[i], job_id) < 0)
            rc = sj_errprintf(err, "out of memory");
    sj_names_free(&nodes);
    if (rc < 0 || (directory && *directory &&
                   find_on_shelf(list, root, directory, job_id, err) < 0 && !list->count)) {
        sj_kept_list_free(list);
        return -1;
    }
    if (list->count)
        qsort(list->items, list->count, sizeof(*list->items), by_run_and_freshness);
    for (size_t i = 0; i < list->count; i++) {
        struct sj_kept *last = count ? &list->items[count - 1] : NULL;
        if (!last || compare_runs(last, &list->items[i]))
            list->items[count++] = list->items[i];
    }
    list->count = count;
    for (size_t i = 0; directory && *directory && i < count; i++) {
        struct sj_kept *kept = &list->items[i];
        snprintf(kept->shelved, sizeof(kept->shelved), "%s/%u/%u/%s.%lld" SJ_SHELF_SUFFIX,
                 directory, job_id - job_id % SJ_SHELF_GROUP, job_id, kept->node,
                 (long long)kept->began);
    }
    return 0;
}

void sj_kept_list_free(struct sj_kept_list *list)
{
    free(list->items);
    *list = (struct sj_kept_list){0};
}

void sj_kept_choose_run(struct sj_kept_list *list, int64_t from, int64_t to)
{
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++) {
        const struct sj_kept *kept = &list->items[i];
        if (kept->began < from || kept->began > to)
            continue;
        if (count && strcmp(list->items[count - 1].node, kept->node) == 0)
            count--;
        list->items[count++] = *kept;
    }
    list->count = count;
}

int sj_kept_open(const struct sj_kept *kept, const struct sj_root *root, struct sj_error *err)
{
    int fd = sj_root_open(root, "%s", kept->path);

    /* Since it was listed, its job may have ended and the courier may have come. */
    if (fd < 0 && errno == ENOENT && kept->is_on_node)
        fd = sj_root_open(root, "%.*sdone", (int)(strlen(kept->path) - strlen("done")), kept->path);
    if (fd < 0 && errno == ENOENT && *kept->shelved)
        fd = sj_root_open(root, "%s", kept->shelved);
    if (fd < 0 && errno == EACCES)
        return sj_errprintf(err, "only the job's owner may read %s", kept->path);
    return fd < 0 ? sj_errprintf(err, "cannot read %s: %m", kept->path) : fd;
}
