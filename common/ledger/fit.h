/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A running least-squares fit of a socket's power to what its cores did. Pure. */
#ifndef SJOULE_LEDGER_FIT_H
#define SJOULE_LEDGER_FIT_H

enum sj_term {
    SJ_TERM_CONSTANT,
    SJ_TERM_TIME,
    SJ_TERM_CYCLES, /* from here on they weigh nothing unless the readings show otherwise */
    SJ_TERM_INSTRUCTIONS,
    SJ_TERM_MISSES,
    SJ_TERMS
};

/* Zeroed is new. Readings fade over about a day. */
struct sj_fit {
    double products[SJ_TERMS][SJ_TERMS + 1]; /* the last column is with the watts */
};

/* The constant term is 1, and the others are of the order of 1 for each busy core. */
void sj_fit_add(struct sj_fit *fit, const double terms[SJ_TERMS], double watts);

/* The watts for one unit of each term. All are 0 for the first hundred readings. */
void sj_fit_solve(const struct sj_fit *fit, double weights[SJ_TERMS]);

#endif
