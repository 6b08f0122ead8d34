/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What sjoule job has found out, and the forms that it is shown in. */
#ifndef SJOULE_SJOULE_JOB_SUMMARY_H
#define SJOULE_SJOULE_JOB_SUMMARY_H

#include "sjoule/command.h"
#include "sjoule/job/choice.h"
#include "sjoule/job/phrase.h"
#include "sjoule/report/factors.h"

/* Without --all, a longer table shows only this many rows: those with the most energy. */
#define SUMMARY_ROWS 20

struct summary {
    const struct choice *choice;
    struct run sum;
    struct factors *factors; /* NULL if they could not be read */
    struct impact impact;
    bool all;
};

/* Such as "12", "12_3" or "12.batch". */
struct words summary_label(const struct summary *summary);

/* The joules of the runs that have a breakdown, which its shares are of. */
double summary_broken_down(const struct summary *summary);

/* Two columns without titles: a label, and what it says. */
struct libscols_table *job_facts(const struct summary *summary);
struct libscols_table *energy_facts(const struct summary *summary);

/* What is missing from the figures, as a sentence; empty if nothing is. */
struct words summary_caveat(const struct summary *summary);

/* Each may have no rows. *left_out counts those past SUMMARY_ROWS. */
struct libscols_table *parts_table(const struct summary *summary);
struct libscols_table *runs_table(const struct summary *summary, size_t *left_out);
struct libscols_table *steps_table(const struct summary *summary, size_t *left_out);

/* Such as "CPU". */
const char *part_title(enum sj_part part);

void summary_print(const struct summary *summary);
int summary_print_json(const struct summary *summary);
void summary_print_page(const struct summary *summary, const char *profile_directory);

/* Power over time and the NUMA heat map, with their headings, if profiles were kept. */
void profiles_print(FILE *out, const struct summary *summary, const char *directory);

#endif
