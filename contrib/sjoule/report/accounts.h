/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tree of accounts as slurmdbd has it now, as far as the caller may see it. */
#ifndef SJOULE_SJOULE_REPORT_ACCOUNTS_H
#define SJOULE_SJOULE_REPORT_ACCOUNTS_H

#include "sjoule/runs/database.h"

#define ACCOUNT_MAX_DEPTH 64

struct accounts;

/* `clusters` is as in struct runs_query. Where their trees differ, the first that is read holds. */
struct accounts *accounts_load(struct runs_db *db, const char *clusters, struct sj_error *err);
void accounts_destroy(struct accounts *accounts);

/* From the account itself up to the top. Returns how many that is. */
size_t accounts_lineage(const struct accounts *accounts, const char *account,
                        const char *lineage[ACCOUNT_MAX_DEPTH]);

/* A list with commas, and every account below those in it. For free(). */
char *accounts_expand(const struct accounts *accounts, const char *list);

#endif
