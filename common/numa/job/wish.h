/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a job is sampled: what it asks for, and what the site has set. */
#ifndef SJOULE_NUMA_JOB_WISH_H
#define SJOULE_NUMA_JOB_WISH_H

#include "numa/job/spool.h"

#define SJ_WISH_OPTION "numa-sampling"
#define SJ_WISH_VALUES "on|off|spe|pebs|ibs|faults"

/* Zeroed is a job that says nothing. */
struct sj_wish {
    enum {
        SJ_WISH_NONE,
        SJ_WISH_OFF,
        SJ_WISH_ON,     /* by the site's method */
        SJ_WISH_METHOD, /* by this one */
    } kind;
    enum sj_method method;
};

/* One of SJ_WISH_VALUES, or yes, no or auto, in any letter case. */
int sj_wish_parse(struct sj_wish *wish, const char *text, struct sj_error *err);

/* Slurm shows a job's options to its prolog but not to its extern step, so the one leaves a note
 * for the other. With text NULL, only remove what an earlier job of this id left. */
int sj_wish_leave(const struct sj_places *places, uint32_t job_id, const char *text,
                  struct sj_error *err);

/* Read the note, if there is one, and remove it. */
struct sj_wish sj_wish_take(const struct sj_places *places, uint32_t job_id);

struct sj_policy {
    bool lists_traffic;    /* a numa_* TRES */
    bool whole_node;       /* the job holds all of it */
    enum sj_method method; /* NumaMethod */
};

/* The method to sample by, or -1 and the reason not to. */
int sj_wish_decide(const struct sj_wish *wish, const struct sj_policy *site,
                   const struct sj_root *root, struct sj_error *why);

#endif
