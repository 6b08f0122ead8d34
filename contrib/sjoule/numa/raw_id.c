/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The raw id of an array's task or a heterogeneous job's component. */
#include "sjoule/numa/raw_id.h"

#include "sjoule/runs/database.h"

static int ask_database(struct choice *choice, struct sj_error *err)
{
    struct runs_db *db = runs_db_open(err);

    if (!db)
        return -1;
    int result = runs_of_job(db, NULL, choice->id.number, choice->id.task, RUNS_TOTALS,
                             choice_offer, choice, err);
    runs_db_close(db);
    choice_settle(choice);
    if (result == 0 && !choice->count)
        return sj_errprintf(err, "slurmdbd shows you no such job that has started");
    return result;
}

uint32_t raw_id_of(const struct job_id *id, struct sj_error *err)
{
    struct choice choice = {.id = *id};

    if (!id->task.known && !id->offset.known)
        return id->number;
    uint32_t raw_id = ask_database(&choice, err) < 0 ? 0 : choice.runs[0]->job_id;
    choice_clear(&choice);
    return raw_id;
}
