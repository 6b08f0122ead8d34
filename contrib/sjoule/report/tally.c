/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's joules are spread evenly over its time, in whole joules. */
#include "sjoule/report/tally.h"

static struct range overlap(struct range a, struct range b)
{
    return (struct range){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

/* Both edges are rounded down, so that the shares on either side of one add up exactly. */
static struct sj_maybe share_of(struct sj_maybe whole, struct range life, struct range part)
{
    if (!whole.known || life.end <= life.start ||
        (part.start == life.start && part.end == life.end))
        return whole;
    __int128 joules = (__int128)whole.value, seconds = life.end - life.start;
    __int128 share =
        joules * (part.end - life.start) / seconds - joules * (part.start - life.start) / seconds;
    return sj_known((double)share);
}

static enum figure count_of(const struct run *run)
{
    static const enum figure counts[RUN_COVERAGES] = {[RUN_UNMEASURED] = FIGURE_UNMEASURED,
                                                      [RUN_PARTIAL] = FIGURE_PARTIAL,
                                                      [RUN_ESTIMATED] = FIGURE_ESTIMATED,
                                                      [RUN_MEASURED] = FIGURE_MEASURED};

    return run->end ? counts[run->coverage] : FIGURE_RUNNING;
}

static struct figures figures_of(const struct statement *statement, const struct run *run,
                                 struct range life, struct range part)
{
    const struct sj_maybe *tres = run->usage.tres;
    struct sj_maybe rest = run->usage.joules;
    struct figures figures = {0};
    double in_parts = 0;

    /* The total is made of the parts' shares, so that it stays their sum. */
    for (int i = 0; i < SJ_PARTS; i++) {
        figures.of[FIGURE_PARTS + i] = share_of(tres[i], life, part);
        in_parts += figures.of[FIGURE_PARTS + i].value;
        rest.value -= tres[i].value;
    }
    if (rest.known)
        figures.of[FIGURE_JOULES] = rest.value >= 0
                                        ? sj_known(in_parts + share_of(rest, life, part).value)
                                        : share_of(run->usage.joules, life, part);
    figures.of[FIGURE_IDLE_JOULES] = share_of(tres[SJ_TRES_IDLE], life, part);
    figures.of[FIGURE_ESTIMATED_JOULES] = share_of(tres[SJ_TRES_ESTIMATED], life, part);
    figures.of[FIGURE_JOBS] = figures.of[count_of(run)] = sj_known(1);
    figures_weigh(&figures, statement->factors, part);
    return figures;
}

/* Take the first day or month off `rest`, and return it. */
static struct range take_period(struct range *rest, enum key key, struct time_text *name)
{
    int64_t first = civil_of(rest->start) / DAY_SECONDS * DAY_SECONDS;
    struct range period = *rest;

    if (key == KEY_MONTH)
        first = civil_add(first, PRECISION_DAY, 1 - civil_fields(first).tm_mday);
    time_t next =
        civil_instant(civil_add(first, key == KEY_MONTH ? PRECISION_MONTH : PRECISION_DAY, 1));
    if (next > period.start && next < period.end)
        period.end = next;
    *name = key_period(key, period.start);
    rest->start = period.end;
    return period;
}

static void add_periods(struct statement *statement, const struct run *run, struct range life,
                        enum key key, const char **values)
{
    struct range rest = overlap(life, statement->range);
    struct time_text name;

    do {
        struct figures figures = figures_of(statement, run, life, take_period(&rest, key, &name));
        if (values) {
            values[key] = name.text;
            statement_add(statement, values, &figures);
            values[key] = NULL;
        } else {
            statement_add_timeline(statement, name.text, &figures);
        }
    } while (rest.start < rest.end);
}

void tally_run(struct statement *statement, const struct run *run, time_t now)
{
    const char *values[KEYS] = {[KEY_USER] = run->user,
                                [KEY_ACCOUNT] = run->account,
                                [KEY_PARTITION] = run->partition,
                                [KEY_QOS] = run->qos,
                                [KEY_CLUSTER] = run->cluster};
    struct range life = {run->energy_start ? run->energy_start : run->start,
                         run->end ? run->end : now};
    char uid[16];

    /* Nothing is known of it but its end, yet it may have run. */
    if (!life.start && run->reason == RUN_NOT_IN_DATABASE)
        life.start = life.end;
    if (!life.start || run->reason == RUN_NEVER_STARTED || run->reason == RUN_RESIZED)
        return;
    if (life.end < life.start)
        life.end = life.start;
    struct range part = overlap(life, statement->range);
    if (part.start >= statement->range.end ||
        (life.end > life.start ? part.end <= part.start : part.start != life.start))
        return;
    if (!*run->user && run->uid != UINT32_MAX) {
        snprintf(uid, sizeof(uid), "%u", run->uid);
        values[KEY_USER] = uid;
    }
    struct figures figures = figures_of(statement, run, life, part);
    figures_add(&statement->total, &figures);
    if (statement_has(statement, KEY_DAY) || statement_has(statement, KEY_MONTH))
        add_periods(statement, run, life, statement_has(statement, KEY_DAY) ? KEY_DAY : KEY_MONTH,
                    values);
    else
        statement_add(statement, values, &figures);
    if (statement->timeline_key != KEYS)
        add_periods(statement, run, life, statement->timeline_key, NULL);
}
