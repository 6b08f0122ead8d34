/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ridge regression by the normal equations. */
#include "ledger/fit.h"

#include <string.h>

#define MEMORY_READINGS 200000.0
#define LEAST_READINGS 100
/* The weight of the belief that counts tell nothing, in readings of one busy core. */
#define DOUBT 100.0

void sj_fit_add(struct sj_fit *fit, const double terms[SJ_TERMS], double watts)
{
    for (int row = 0; row < SJ_TERMS; row++)
        for (int column = 0; column <= SJ_TERMS; column++)
            fit->products[row][column] = fit->products[row][column] * (1 - 1 / MEMORY_READINGS) +
                                         terms[row] * (column < SJ_TERMS ? terms[column] : watts);
}

/* The matrix is positive definite, so elimination needs no pivoting. */
void sj_fit_solve(const struct sj_fit *fit, double weights[SJ_TERMS])
{
    double m[SJ_TERMS][SJ_TERMS + 1];

    memset(weights, 0, SJ_TERMS * sizeof(*weights));
    if (fit->products[SJ_TERM_CONSTANT][SJ_TERM_CONSTANT] < LEAST_READINGS)
        return;
    memcpy(m, fit->products, sizeof(m));
    for (int term = 0; term < SJ_TERMS; term++)
        m[term][term] += term < SJ_TERM_CYCLES ? 1e-3 : DOUBT;
    for (int pivot = 0; pivot < SJ_TERMS; pivot++) {
        for (int row = 0; row < SJ_TERMS; row++) {
            double factor = row == pivot ? 0 : m[row][pivot] / m[pivot][pivot];
            for (int column = 0; column <= SJ_TERMS; column++)
                m[row][column] -= factor * m[pivot][column];
        }
    }
    for (int term = 0; term < SJ_TERMS; term++)
        weights[term] = m[term][SJ_TERMS] / m[term][term];
}
