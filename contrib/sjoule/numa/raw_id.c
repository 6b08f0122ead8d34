/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The raw id of an array's task or a heterogeneous job's component. */
#include "sjoule/numa/raw_id.h"

uint32_t raw_id_of(const struct job_id *id, struct sj_error *err)
{
    struct choice choice = {.id = *id};

    if (!id->task.known && !id->offset.known)
        return id->number;
    if (choice_ask(&choice, NULL, err) == 0 && !choice.count)
        sj_errprintf(err, "slurmdbd shows you no such job that has started");
    uint32_t raw_id = choice.count ? choice.runs[0]->job_id : 0;
    choice_clear(&choice);
    return raw_id;
}
