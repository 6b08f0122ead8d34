/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps that have a line to the observer, and what belongs to each. */
#ifndef SJOULE_NUMA_JOB_CALLERS_H
#define SJOULE_NUMA_JOB_CALLERS_H

#include "numa/job/call.h"
#include "numa/job/tasks.h"

struct sj_callers;

/* `job` is the job's cgroup. The root and the profile must outlive the result. */
struct sj_callers *sj_callers_create(const struct sj_root *root, const struct sj_cgroup *job,
                                     const struct sj_profile *profile);
void sj_callers_destroy(struct sj_callers *callers);

/* Keep the samples out of the figures from now on. They stay in the profile. */
void sj_callers_withhold_samples(struct sj_callers *callers);

/* Accept steps from this socket, which is then the callers' to close. */
int sj_callers_listen(struct sj_callers *callers, int listener);

/* Readable while there is something to serve. */
int sj_callers_fd(const struct sj_callers *callers);

/* Make it readable for good. From any thread. */
void sj_callers_wake(struct sj_callers *callers);

enum sj_occasion {
    SJ_OCCASION_START,
    SJ_OCCASION_POLL,
    SJ_OCCASION_END,
};

/* Answer the questions that wait, calling `prepare` before each. Never blocks. */
void sj_callers_serve(struct sj_callers *callers, void (*prepare)(void *arg, enum sj_occasion),
                      void *arg);

/* A live sampler's `wants` and `tap`, and an sj_step_placed_fn. `arg` is the callers. */
int sj_callers_tag(void *arg, int pid);
void sj_callers_tap(void *arg, int tag, const struct sj_sample *sample);
void sj_callers_place(void *arg, const char *step, const struct sj_placed *placed);

#endif
