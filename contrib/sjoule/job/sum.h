/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The runs of a job as one. */
#ifndef SJOULE_SJOULE_JOB_SUM_H
#define SJOULE_SJOULE_JOB_SUM_H

#include "sjoule/job/choice.h"

/* For a choice that has runs. The sum of one run is that run. It borrows the choice's texts. */
struct run sum_of(const struct choice *choice, time_t now);

#endif
