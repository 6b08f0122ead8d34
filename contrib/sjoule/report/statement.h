/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A statement: figures summed in groups, and what a reader must know about them. */
#ifndef SJOULE_SJOULE_REPORT_STATEMENT_H
#define SJOULE_SJOULE_REPORT_STATEMENT_H

#include "ledger/account.h"
#include "sjoule/report/calendar.h"
#include "sjoule/report/factors.h"

enum key {
    KEY_USER,
    KEY_ACCOUNT,
    KEY_PARTITION,
    KEY_QOS,
    KEY_CLUSTER,
    KEY_NODE,
    KEY_DAY,
    KEY_MONTH,
    KEYS
};

const char *key_name(enum key key);

/* The name of the local day or month, as `key` says, that this time is in. */
struct time_text key_period(enum key key, time_t time);

#define MAX_KEYS 3

enum figure {
    FIGURE_JOULES,
    FIGURE_PARTS, /* by enum sj_part */
    FIGURE_IDLE_JOULES = FIGURE_PARTS + SJ_PARTS,
    FIGURE_ESTIMATED_JOULES,
    FIGURE_IMPACT, /* by enum sj_factor */
    FIGURE_JOBS = FIGURE_IMPACT + SJ_FACTORS,
    FIGURE_MEASURED,
    FIGURE_ESTIMATED,
    FIGURE_PARTIAL,
    FIGURE_UNMEASURED,
    FIGURE_RUNNING,
    FIGURE_JOBS_JOULES, /* from here on, of nodes */
    FIGURE_SYSTEM_JOULES,
    FIGURE_UNALLOCATED_JOULES,
    FIGURE_METERED_SECONDS,
    FIGURES
};

/* A sum that lacks a term for a gap in a table is NAN, and is shown as absent. */
struct figures {
    struct sj_maybe of[FIGURES];
};

void figures_add(struct figures *sum, const struct figures *term);

/* Fill in the impact of its joules over this time. */
void figures_weigh(struct figures *figures, struct factors *factors, struct range range);

struct row {
    const char *keys[MAX_KEYS]; /* empty past those in use */
    struct figures figures;
};

/* Zeroed is empty. */
struct groups {
    struct row **rows;
    size_t count;
    void *index;
};

/* The row with these keys, which is added if need be. NULL keys are empty. */
struct row *groups_row(struct groups *groups, const char *const keys[MAX_KEYS]);

/* By name, or with the most energy first. */
void groups_sort(struct groups *groups, bool by_energy);
void groups_free(struct groups *groups);

struct statement {
    /* What was asked for. */
    struct range range;
    enum key keys[MAX_KEYS];
    size_t nkeys;
    bool of_nodes;
    struct factors *factors;
    enum key timeline_key; /* KEYS for no timeline */

    struct groups groups, timeline;
    struct figures total;
    struct accounts *accounts; /* NULL unless the tree is in use */
    char source[1024];
    char **warnings;
    size_t nwarnings;
};

bool statement_has(const struct statement *statement, enum key key);

/* Add to the group that `values` name. They are indexed by enum key. */
void statement_add(struct statement *statement, const char *const values[KEYS],
                   const struct figures *figures);
void statement_add_timeline(struct statement *statement, const char *when,
                            const struct figures *figures);

/* Sort it, with an empty row for each period between those that had something. */
void statement_close_timeline(struct statement *statement);

void statement_warn(struct statement *statement, const char *format, ...) SJ_PRINTF(2, 3);

/* All but its factors and its accounts. */
void statement_free(struct statement *statement);

#endif
