/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated node with a meter, on a clock that only the test moves. */
#ifndef SJOULE_UNIT_STAGE_H
#define SJOULE_UNIT_STAGE_H

#include "support/node.h"

/* Two sockets of 4 CPUs. Each idles at 40 W + 10 W of DRAM; a busy CPU adds 20 W + 5 W. */
extern const struct node_model INTEL;

extern struct node *node;
extern struct sj_ledger *ledger;
extern struct sj_meter *meter;

/* Start a node and its meter with these lines of sjoule.conf. stage_end() is a cmocka teardown. */
void stage_begin(struct node_model model, const char *conf);
int stage_end(void **state);

/* The same with the true idle power configured. */
void stage_begin_known(struct node_model model);

/* End the meter and let another take over from the file. */
void stage_replace_meter(const struct sj_lasting *saved);

/* Move the node and the clock; the meter does nothing. */
void elapse(double seconds);

/* Whole seconds, with a tick after each. */
void run(int seconds);

/* A job with only its extern step, or one more step of a job; admitted at once. */
struct node_step *start_job(uint32_t id, const char *cpus, double load);
struct node_step *start_step(uint32_t id, enum sj_step_kind kind, const char *cpus, double load);

/* What the step would report at its end. */
struct sj_account bill(const struct node_step *step);
double joules(const struct node_step *step);

/* End it, and return its joules. */
double finish(struct node_step *step);

/* The published book. Valid until the next call. */
const struct sj_book *book(void);
double joules_of(const struct sj_account *account);

#endif
