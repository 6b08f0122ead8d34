/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorting accounts by their paths puts each before those below it. */
#include "sjoule/report/outline.h"

#include <string.h>

#include "sjoule/command.h"
#include "sjoule/report/accounts.h"

#define LOWEST_BYTE '\1'

bool has_outline(const struct statement *statement)
{
    return statement->accounts && statement->keys[0] == KEY_ACCOUNT;
}

char *outline_path(const struct statement *statement, const char *account, char separator)
{
    const char *lineage[ACCOUNT_MAX_DEPTH];
    size_t count = accounts_lineage(statement->accounts, account, lineage), size = 0;

    for (size_t i = 0; i < count; i++)
        size += strlen(lineage[i]) + 1;
    char *path = allocate(size, 1);
    for (char *end = path; count--;) {
        end = stpcpy(end, lineage[count]);
        if (count)
            *end++ = separator;
    }
    return path;
}

/* Keyed by path and name. */
static struct groups sum_branches(const struct statement *statement)
{
    const char *lineage[ACCOUNT_MAX_DEPTH];
    struct groups branches = {0};

    for (size_t i = 0; i < statement->groups.count; i++) {
        const struct row *row = statement->groups.rows[i];
        for (size_t up = accounts_lineage(statement->accounts, row->keys[0], lineage); up--;) {
            char *path = outline_path(statement, lineage[up], LOWEST_BYTE);
            const char *keys[MAX_KEYS] = {path, lineage[up]};
            figures_add(&groups_row(&branches, keys)->figures, &row->figures);
            free(path);
        }
    }
    groups_sort(&branches, false);
    return branches;
}

/* The groups are sorted by name. */
static size_t first_group_of(const struct groups *groups, const char *account)
{
    size_t low = 0;

    for (size_t high = groups->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(groups->rows[middle]->keys[0], account) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void outline_walk(const struct statement *statement,
                  void (*visit)(const struct outline_line *line, void *arg), void *arg)
{
    const struct groups *groups = &statement->groups;
    struct groups branches = sum_branches(statement);
    const char *lineage[ACCOUNT_MAX_DEPTH];

    for (size_t i = 0; i < branches.count; i++) {
        const struct row *branch = branches.rows[i];
        const char *account = branch->keys[1];
        size_t depth = accounts_lineage(statement->accounts, account, lineage) - 1;
        visit(
            &(struct outline_line){NULL, account, depth ? lineage[1] : "", depth, &branch->figures},
            arg);
        for (size_t at = first_group_of(groups, account);
             at < groups->count && strcmp(groups->rows[at]->keys[0], account) == 0; at++) {
            const struct row *own = groups->rows[at];
            if (statement->nkeys > 1 ||
                own->figures.of[FIGURE_JOBS].value < branch->figures.of[FIGURE_JOBS].value)
                visit(&(struct outline_line){own, account, account, depth + 1, &own->figures}, arg);
        }
    }
    groups_free(&branches);
}
