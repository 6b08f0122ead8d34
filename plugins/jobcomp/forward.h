/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The site's other job completion plugin, for which Slurm has no room. Slurm serialises the calls.
 */
#ifndef SJOULE_JOBCOMP_FORWARD_H
#define SJOULE_JOBCOMP_FORWARD_H

#include <stdint.h>

/* Load this JobCompType unless it is loaded, and let it read JobCompLoc. "" unloads. A failure is
 * logged, and leaves nothing to forward to. */
void sj_forward_to(const char *type);

/* These return what the other plugin does, or SLURM_SUCCESS without one. */
int sj_forward_start(void *job, uint32_t event);
int sj_forward_end(void *job, uint32_t event);

#endif
