/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of a statement's fields. Scripts rely on the names. */
#include "sjoule/report/fields.h"

#include <math.h>

#include "base/units.h"

#define MAX_DECIMALS 8

static const struct field fields[] = {
    {"joules", NULL, FIGURE_JOULES, 1, 0, OF_BOTH},
    {"kwh", "kWh", FIGURE_JOULES, JOULES_PER_KWH, 3, OF_BOTH},
    {"jobs_joules", NULL, FIGURE_JOBS_JOULES, 1, 0, OF_NODES},
    {"system_joules", NULL, FIGURE_SYSTEM_JOULES, 1, 0, OF_NODES},
    {"unallocated_joules", NULL, FIGURE_UNALLOCATED_JOULES, 1, 0, OF_NODES},
    {NULL, "JOBS kWh", FIGURE_JOBS_JOULES, JOULES_PER_KWH, 3, OF_NODES},
    {NULL, "SYSTEM kWh", FIGURE_SYSTEM_JOULES, JOULES_PER_KWH, 3, OF_NODES},
    {NULL, "UNALLOCATED kWh", FIGURE_UNALLOCATED_JOULES, JOULES_PER_KWH, 3, OF_NODES},
    {"facility_kwh", "FACILITY kWh", FIGURE_IMPACT + SJ_FACTOR_PUE, 1, 3, OF_BOTH},
    {"co2e_kg", "kg CO2e", FIGURE_IMPACT + SJ_FACTOR_CARBON, 1, 3, OF_BOTH},
    {"cost", "COST", FIGURE_IMPACT + SJ_FACTOR_PRICE, 1, 2, OF_BOTH},
    {"jobs", "JOBS", FIGURE_JOBS, 1, 0, OF_JOBS},
    {"jobs_measured", NULL, FIGURE_MEASURED, 1, 0, OF_JOBS},
    {"jobs_estimated", "ESTIMATED", FIGURE_ESTIMATED, 1, 0, OF_JOBS},
    {"jobs_partial", "PARTIAL", FIGURE_PARTIAL, 1, 0, OF_JOBS},
    {"jobs_unmeasured", "UNMEASURED", FIGURE_UNMEASURED, 1, 0, OF_JOBS},
    {"jobs_running", "RUNNING", FIGURE_RUNNING, 1, 0, OF_JOBS},
    {"joules_cpu", NULL, FIGURE_PARTS + SJ_PART_CPU, 1, 0, OF_JOBS},
    {"joules_dram", NULL, FIGURE_PARTS + SJ_PART_DRAM, 1, 0, OF_JOBS},
    {"joules_gpu", NULL, FIGURE_PARTS + SJ_PART_GPU, 1, 0, OF_JOBS},
    {"joules_npu", NULL, FIGURE_PARTS + SJ_PART_NPU, 1, 0, OF_JOBS},
    {"joules_other", NULL, FIGURE_PARTS + SJ_PART_OTHER, 1, 0, OF_JOBS},
    {"joules_idle", NULL, FIGURE_IDLE_JOULES, 1, 0, OF_JOBS},
    {"joules_estimated", NULL, FIGURE_ESTIMATED_JOULES, 1, 0, OF_BOTH},
    {NULL, "ESTIMATED kWh", FIGURE_ESTIMATED_JOULES, JOULES_PER_KWH, 3, OF_NODES},
    {"metered_seconds", NULL, FIGURE_METERED_SECONDS, 1, 0, OF_NODES},
    {NULL, "METERED h", FIGURE_METERED_SECONDS, 3600, 1, OF_NODES},
};

static bool applies(const struct statement *statement, const struct field *field)
{
    int factor = (int)field->figure - FIGURE_IMPACT;

    return field->of & (statement->of_nodes ? OF_NODES : OF_JOBS) &&
           (factor < 0 || factor >= SJ_FACTORS || factors_has(statement->factors, factor));
}

const struct field *field_next(const struct statement *statement, const struct field *field)
{
    for (field = field ? field + 1 : fields; field < fields + SJ_COUNT(fields); field++)
        if (applies(statement, field))
            return field;
    return NULL;
}

const struct field *field_of(const struct statement *statement, enum figure figure)
{
    const struct field *field = NULL;

    while ((field = field_next(statement, field)) && !(field->figure == figure && field->title))
        continue;
    return field;
}

struct sj_maybe field_value(const struct field *field, const struct figures *figures)
{
    struct sj_maybe figure = figures->of[field->figure];

    if (field->figure >= FIGURE_JOBS && field->figure <= FIGURE_RUNNING)
        return sj_known(figure.value);
    return figure.known && !isnan(figure.value) ? sj_known(figure.value / field->divisor)
                                                : (struct sj_maybe){0};
}

int field_decimals(const struct statement *statement, const struct field *field)
{
    double total = fabs(field->divisor == JOULES_PER_KWH
                            ? statement->total.of[FIGURE_JOULES].value / JOULES_PER_KWH
                            : field_value(field, &statement->total).value);
    int decimals = field->decimals;

    while (decimals > 1 && decimals < MAX_DECIMALS && total > 0 && total * pow(10, decimals) < 100)
        decimals++;
    return decimals;
}
