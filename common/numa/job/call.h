/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's line to the observer in its job's extern step. */
#ifndef SJOULE_NUMA_JOB_CALL_H
#define SJOULE_NUMA_JOB_CALL_H

#include "numa/geometry.h"
#include "numa/job/spool.h"

/* A step's, or for the extern step the whole job's, on this node. */
struct sj_numa_figures {
    bool has_traffic, has_cost, has_placement;
    uint64_t bytes[SJ_REACHES], cost;
    uint64_t placed_local, placed_remote;
};

/* Raise this with any change to the two messages. Steps of another layout get no figures. */
#define SJ_CALL_LAYOUT 1
#define SJ_STEP_NAME_SIZE 16

struct sj_question {
    uint32_t layout, serial;
    bool final;
    char step[SJ_STEP_NAME_SIZE];
};

struct sj_answer {
    uint32_t serial;
    struct sj_numa_figures figures;
};

/* A socket of the job's, listening or connected, that never blocks. Only root can connect. */
int sj_call_socket(const struct sj_places *places, uint32_t job_id, bool listening);

struct sj_call;

/* As root, once the step's tasks are forked and before they run. NULL if the job has no
 * observer. */
struct sj_call *sj_call_open(const struct sj_places *places, uint32_t job_id, const char *step);
void sj_call_close(struct sj_call *call);

/* With `final`, all that was sampled so far is in them. An observer that does not answer costs
 * one short wait, and its last figures stand. */
struct sj_numa_figures sj_call_figures(struct sj_call *call, bool final);

#endif
