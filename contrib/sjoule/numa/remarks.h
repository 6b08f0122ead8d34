/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sentences of a report. Each is empty where there is nothing to say. */
#ifndef SJOULE_SJOULE_NUMA_REMARKS_H
#define SJOULE_SJOULE_NUMA_REMARKS_H

#include "sjoule/numa/figures.h"

/* What was measured, and how. */
struct words method_remark(const struct sj_profile *profile);

/* How many samples there are, and how many were lost. */
struct words samples_remark(const struct sj_profile *profile);

/* That the figures rest on few of the samples. */
struct words coverage_remark(const struct sj_profile *profile);

/* Why a profile that was sampled has no score. */
struct words no_score_remark(const struct sj_profile *profile);

struct words placement_remark(const struct sj_profile *profile);

/* What to change, where the cause of remote accesses is plain. */
struct words advice_remark(const struct sj_profile *profile);

#endif
