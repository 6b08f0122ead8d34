/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A statement's groups along the tree of accounts. */
#ifndef SJOULE_SJOULE_REPORT_OUTLINE_H
#define SJOULE_SJOULE_REPORT_OUTLINE_H

#include "sjoule/report/statement.h"

struct outline_line {
    const struct row *group; /* NULL for an account with all that is below it */
    const char *account, *parent;
    size_t depth;
    const struct figures *figures;
};

/* Whether it has a tree, and is first by account. */
bool has_outline(const struct statement *statement);

/* Each account, then its own groups, then those below it. A group that says no more than its
 * account's line is left out. */
void outline_walk(const struct statement *statement,
                  void (*visit)(const struct outline_line *line, void *arg), void *arg);

/* Such as root/science/physics, for free(). */
char *outline_path(const struct statement *statement, const char *account, char separator);

#endif
