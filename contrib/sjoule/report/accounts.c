/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tree of accounts, from their associations. */
#include "sjoule/report/accounts.h"

#include <errno.h>
#include <slurm/slurmdb.h>
#include <string.h>
#include <strings.h>

#include "sjoule/command.h"
#include "sjoule/libslurm.h"
#include "sjoule/report/words.h"

struct accounts {
    json_t *parents; /* by account */
};

static void take_parents(struct accounts *accounts, void *associations)
{
    __typeof__(slurm_list_next) *next = SLURM(slurm_list_next);
    void *cursor = SLURM(slurm_list_iterator_create)(associations);

    for (const slurmdb_assoc_rec_t *each; (each = next(cursor));)
        if (each->acct && each->parent_acct && *each->parent_acct && !(each->user && *each->user) &&
            !json_object_get(accounts->parents, each->acct))
            json_object_set_new_nocheck(accounts->parents, each->acct,
                                        json_string_nocheck(each->parent_acct));
    SLURM(slurm_list_iterator_destroy)(cursor);
}

struct accounts *accounts_load(struct runs_db *db, const char *clusters, struct sj_error *err)
{
    char *names = or_exit(strdup(clusters ? clusters : runs_local_cluster())), *rest = names;
    slurmdb_assoc_cond_t wanted = {.cluster_list = SLURM(slurm_list_create)(NULL),
                                   .user_list = SLURM(slurm_list_create)(NULL)};
    struct accounts *accounts = NULL;

    for (char *name; strcasecmp(names, "all") != 0 && (name = strsep(&rest, ","));)
        SLURM(slurm_list_append)(wanted.cluster_list, name);
    SLURM(slurm_list_append)(wanted.user_list, ""); /* an account's own association has no user */
    void *associations = SLURM(slurmdb_associations_get)(runs_db_connection(db), &wanted);
    if (associations) {
        accounts = allocate(1, sizeof(*accounts));
        accounts->parents = or_exit(json_object());
        take_parents(accounts, associations);
        SLURM(slurm_list_destroy)(associations);
    } else {
        int code = errno;
        sj_errprintf(err, "slurmdbd gave no tree of accounts (%s); --flat does without it",
                     SLURM(slurm_strerror)(code));
    }
    SLURM(slurm_list_destroy)(wanted.cluster_list);
    SLURM(slurm_list_destroy)(wanted.user_list);
    free(names);
    return accounts;
}

void accounts_destroy(struct accounts *accounts)
{
    if (accounts)
        json_decref(accounts->parents);
    free(accounts);
}

size_t accounts_lineage(const struct accounts *accounts, const char *account,
                        const char *lineage[ACCOUNT_MAX_DEPTH])
{
    size_t count = 0;

    for (; account && count < ACCOUNT_MAX_DEPTH;
         account = json_string_value(json_object_get(accounts->parents, account)))
        lineage[count++] = account;
    return count;
}

char *accounts_expand(const struct accounts *accounts, const char *list)
{
    const char *lineage[ACCOUNT_MAX_DEPTH];
    char *text = NULL;
    size_t size;
    FILE *out = or_exit(open_memstream(&text, &size));

    fputs(list, out);
    for (void *at = json_object_iter(accounts->parents); at;
         at = json_object_iter_next(accounts->parents, at)) {
        size_t count = accounts_lineage(accounts, json_object_iter_key(at), lineage);
        for (size_t up = 1; up < count; up++)
            if (word_is(lineage[up], strlen(lineage[up]), list)) {
                fprintf(out, ",%s", lineage[0]);
                break;
            }
    }
    fclose(out);
    return or_exit(text);
}
