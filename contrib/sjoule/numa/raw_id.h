/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The raw id of an array's task or a heterogeneous job's component, which nodes know it by. */
#ifndef SJOULE_SJOULE_NUMA_RAW_ID_H
#define SJOULE_SJOULE_NUMA_RAW_ID_H

#include "base/error.h"
#include "sjoule/job/choice.h"

/* Asks slurmdbd, unless the id is a plain number. 0 on failure. */
uint32_t raw_id_of(const struct job_id *id, struct sj_error *err);

#endif
