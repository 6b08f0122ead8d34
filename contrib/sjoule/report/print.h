/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A statement on standard output. Each returns an exit status. */
#ifndef SJOULE_SJOULE_REPORT_PRINT_H
#define SJOULE_SJOULE_REPORT_PRINT_H

#include "sjoule/command.h"
#include "sjoule/report/statement.h"

int print_statement_table(const struct statement *statement);
int print_statement_html(const struct statement *statement);
int print_statement_csv(const struct statement *statement);
int print_statement_json(const struct statement *statement);

/* What the first two share. */

struct sentence {
    char text[512];
};

struct libscols_table *statement_table(const struct statement *statement);
struct sentence statement_title(const struct statement *statement);
struct sentence statement_range(const struct statement *statement);
struct sentence statement_coverage(const struct statement *statement);

/* Empty if there is nothing to say of it. */
struct sentence statement_factor(const struct statement *statement, enum sj_factor factor);

#endif
