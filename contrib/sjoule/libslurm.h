/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libslurm, loaded on demand so that the other subcommands run where Slurm is not installed. */
#ifndef SJOULE_SJOULE_LIBSLURM_H
#define SJOULE_SJOULE_LIBSLURM_H

#include <slurm/slurm.h>

#include "base/error.h"

/* Load it and let it read slurm.conf, once. It ends the process if it cannot use that file. */
int libslurm_open(struct sj_error *err);

/* Ends the process if the library lacks the name. */
void *libslurm_symbol(const char *name);

/* A function of Slurm's public headers, with its type: SLURM(slurm_strerror)(code). Each call
 * looks it up, so keep the pointer in a hot loop. */
#define SLURM(function) ((__typeof__(function) *)libslurm_symbol(#function))

#endif
