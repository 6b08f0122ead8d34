/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each factor times the PUE is kept with its running integral, so a job costs two searches. */
#include "sjoule/report/factors.h"

#include <math.h>
#include <string.h>

#include "sjoule/command.h"
#include "sjoule/report/dated.h"
#include "sjoule/report/quantity.h"

#define MAX_NAMED_GAPS 8

/* It lasts until the next one starts. */
struct piece {
    time_t start;
    double value;         /* NAN in a gap */
    long double integral; /* over the pieces before it */
    size_t next_gap;      /* the first from here on; the count of pieces if there is none */
    bool met;
};

/* Covers all time. */
struct curve {
    struct piece *pieces;
    size_t count;
};

struct factors {
    struct dated dated[SJ_FACTORS];
    struct curve own[SJ_FACTORS], with_pue[SJ_FACTORS];
    char currency[SJ_PATH_OPTION_SIZE];
    char message[512];
};

static void append(struct curve *curve, time_t start, double value)
{
    curve->pieces = grow_by_one(curve->pieces, curve->count, sizeof(*curve->pieces));
    curve->pieces[curve->count++] = (struct piece){.start = start, .value = value};
}

static time_t end_of(const struct curve *curve, size_t at)
{
    return at + 1 < curve->count ? curve->pieces[at + 1].start : END_OF_TIME;
}

static void integrate(struct curve *curve)
{
    struct piece *pieces = curve->pieces;

    for (size_t i = 1; i < curve->count; i++)
        pieces[i].integral =
            pieces[i - 1].integral +
            (isnan(pieces[i - 1].value)
                 ? 0
                 : (long double)pieces[i - 1].value * (pieces[i].start - pieces[i - 1].start));
    for (size_t i = curve->count, next = i; i--;)
        pieces[i].next_gap = next = isnan(pieces[i].value) ? i : next;
}

static struct curve curve_of(const struct dated *dated)
{
    struct curve curve = {0};
    time_t reached = 0;

    for (size_t i = 0; i < dated->count; i++) {
        if (dated->spans[i].range.start > reached)
            append(&curve, reached, NAN);
        append(&curve, dated->spans[i].range.start, dated->spans[i].value);
        reached = dated->spans[i].range.end;
    }
    if (reached < END_OF_TIME)
        append(&curve, reached, NAN);
    integrate(&curve);
    return curve;
}

static struct curve product_of(const struct curve *a, const struct curve *b)
{
    struct curve product = {0};

    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        const struct piece *left = &a->pieces[i], *right = &b->pieces[j];
        time_t left_end = end_of(a, i), right_end = end_of(b, j);
        append(&product, left->start > right->start ? left->start : right->start,
               left->value * right->value);
        i += left_end <= right_end;
        j += right_end <= left_end;
    }
    integrate(&product);
    return product;
}

static size_t piece_at(const struct curve *curve, time_t time)
{
    size_t low = 0;

    for (size_t high = curve->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(curve->pieces[middle].start <= time ? &low : &high) = middle;
    }
    return low;
}

/* NAN if a gap is in the way. */
static double mean_of(const struct curve *curve, time_t start, time_t end)
{
    size_t from = piece_at(curve, start), to = end > start ? piece_at(curve, end - 1) : from;
    const struct piece *first = &curve->pieces[from], *last = &curve->pieces[to];

    if (first->next_gap <= to)
        return NAN;
    if (from == to)
        return first->value;
    return ((double)(last->integral - first->integral) + last->value * (double)(end - last->start) -
            first->value * (double)(start - first->start)) /
           (double)(end - start);
}

static void meet_gaps(struct curve *curve, time_t start, time_t end)
{
    size_t to = piece_at(curve, end > start ? end - 1 : start);

    for (size_t at = piece_at(curve, start); at <= to && (at = curve->pieces[at].next_gap) <= to;)
        curve->pieces[at++].met = true;
}

static int settle_currency(struct factors *factors, const char *named, struct sj_error *err)
{
    const char *found = factors->dated[SJ_FACTOR_PRICE].currency;
    const char *meant = unit_find(SJ_FACTOR_PRICE, named).currency;

    if (found && meant && strcmp(found, meant) != 0)
        return sj_errprintf(err, "EnergyPrice is in %s, but Currency in sjoule.conf is %s", found,
                            named);
    snprintf(factors->currency, sizeof(factors->currency), "%s", *named || !found ? named : found);
    return 0;
}

struct factors *factors_load(const struct sj_options *options, struct sj_error *err)
{
    struct factors *factors = allocate(1, sizeof(*factors));

    for (int i = 0; i < SJ_FACTORS; i++) {
        if (!*options->factors[i].value)
            continue;
        if (dated_load(&factors->dated[i], i, &options->factors[i], err) < 0)
            goto failed;
        factors->own[i] = curve_of(&factors->dated[i]);
        if (i != SJ_FACTOR_PUE && factors_has(factors, SJ_FACTOR_PUE))
            factors->with_pue[i] = product_of(&factors->own[i], &factors->own[SJ_FACTOR_PUE]);
    }
    if (settle_currency(factors, options->currency, err) == 0)
        return factors;
failed:
    factors_destroy(factors);
    return NULL;
}

void factors_destroy(struct factors *factors)
{
    for (int i = 0; factors && i < SJ_FACTORS; i++) {
        free(factors->dated[i].spans);
        free(factors->own[i].pieces);
        free(factors->with_pue[i].pieces);
    }
    free(factors);
}

bool factors_has(const struct factors *factors, enum sj_factor factor)
{
    return factors->own[factor].count;
}

const char *factors_currency(const struct factors *factors)
{
    return factors->currency;
}

const char *factors_source(const struct factors *factors, enum sj_factor factor)
{
    return factors->dated[factor].source;
}

struct impact factors_apply(struct factors *factors, double joules, time_t start, time_t end)
{
    struct impact impact = {0};

    for (int i = 0; i < SJ_FACTORS; i++) {
        if (!factors_has(factors, i))
            continue;
        double mean = mean_of(factors->with_pue[i].count ? &factors->with_pue[i] : &factors->own[i],
                              start, end);
        if (isnan(mean))
            meet_gaps(&factors->own[i], start, end);
        else
            impact.of[i] =
                sj_known(joules / JOULES_PER_KWH * mean / (i == SJ_FACTOR_CARBON ? 1000 : 1));
    }
    return impact;
}

static void name_gap(struct factors *factors, enum sj_factor factor, size_t at)
{
    const struct curve *curve = &factors->own[factor];
    bool first = at == 0, last = at + 1 == curve->count;
    struct time_text from = time_text(curve->pieces[at].start, " from %F %R %Z");
    struct time_text to = time_text(end_of(curve, at), first ? " before %F %R %Z" : " to %F %R %Z");

    snprintf(factors->message, sizeof(factors->message), "%s has no value%s%s%s: a gap in %s",
             dated_key(factor), first ? "" : from.text, last ? "" : to.text,
             last && !first ? " on" : "", factors_source(factors, factor));
}

const char *factors_gap(struct factors *factors, size_t index)
{
    for (int i = 0; i < SJ_FACTORS; i++) {
        size_t met = 0;
        for (size_t at = 0; at < factors->own[i].count; at++)
            if (factors->own[i].pieces[at].met && ++met <= MAX_NAMED_GAPS && !index--) {
                name_gap(factors, i, at);
                return factors->message;
            }
        if (met > MAX_NAMED_GAPS && !index--) {
            snprintf(factors->message, sizeof(factors->message), "%s has %zu more gaps",
                     dated_key(i), met - MAX_NAMED_GAPS);
            return factors->message;
        }
    }
    return NULL;
}
