/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The device files that gres.conf gives a GRES on one node. */
#ifndef SJOULE_SLURM_GRES_CONF_H
#define SJOULE_SLURM_GRES_CONF_H

typedef void (*sj_gres_file_fn)(void *arg, int index, const char *path);

/* Call `found` for each file, with its bit in Slurm's bitmaps: by type, then as listed. Types are
 * taken in the order of gres.conf, where Slurm takes that of slurm.conf. */
void sj_gres_conf_each(const char *node, const char *name, sj_gres_file_fn found, void *arg);

#endif
