/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where libslurm's public interface for jobs and accounts differs between releases. */
#ifndef SJOULE_SLURM_CLIENT_H
#define SJOULE_SLURM_CLIENT_H

#include "slurm/private.h"

static inline void sj_slurm_want_deleted_qos(slurmdb_qos_cond_t *condition)
{
#ifdef QOS_COND_FLAG_WITH_DELETED
    condition->flags |= QOS_COND_FLAG_WITH_DELETED;
#else
    condition->with_deleted = 1;
#endif
}

#endif
