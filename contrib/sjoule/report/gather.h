/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Filling a statement from its source. */
#ifndef SJOULE_SJOULE_REPORT_GATHER_H
#define SJOULE_SJOULE_REPORT_GATHER_H

#include "sjoule/report/statement.h"

struct selection {
    const char *only[KEYS]; /* lists with commas; NULL for all */
    const char **logs;      /* with none, slurmdbd is asked */
    size_t nlogs;
    bool tree;
};

int gather_jobs(struct statement *statement, const struct selection *selection,
                struct sj_error *err);

/* From the daily totals below the StateDirectory. The local zone must be UTC, as theirs is. */
int gather_nodes(struct statement *statement, const char *folder, const char *only,
                 struct sj_error *err);

#endif
