/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who a step is and what it holds, from slurmstepd's private record of it. */
#ifndef SJOULE_SLURM_IDENTITY_H
#define SJOULE_SLURM_IDENTITY_H

#include "slurm/host.h"

/* `record` is what ENERGY_DATA_STEP_PTR passed. Call once the step's cgroups exist. */
int sj_step_identify(void *record, const struct sj_host_node *node, struct sj_step_info *info,
                     struct sj_error *err);

/* "0", "batch", "extern" or "interactive". */
enum sj_step_kind sj_step_name(uint32_t step_id, char *name, size_t size);

#endif
