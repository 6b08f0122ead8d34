/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers with either decimal mark, and the units of the factors. */
#ifndef SJOULE_SJOULE_REPORT_QUANTITY_H
#define SJOULE_SJOULE_REPORT_QUANTITY_H

#include "base/options.h"

struct quantity {
    double value;
    char mark;     /* the decimal mark that it was read with; 0 if it has no point or comma */
    bool doubtful; /* as in 1,234, where the mark could be setting thousands apart */
};

/* One number, perhaps with a currency before it and a unit after. `mark` is '.' or ',', or 0 to
 * take what the text suggests. */
bool quantity_parse(struct quantity *quantity, const char *text, char mark);

struct unit {
    double scale;         /* to grams, or whole money, per kWh; 0 if the text does not say */
    bool partial;         /* it says half, as in "kg", or names another kind of unit */
    const char *currency; /* NULL if none is named */
};

/* From any text that mentions it, such as a column's title. */
struct unit unit_find(enum sj_factor factor, const char *text);

#endif
