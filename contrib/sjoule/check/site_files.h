/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm's files tell, and libslurm does not. */
#ifndef SJOULE_SJOULE_CHECK_SITE_FILES_H
#define SJOULE_SJOULE_CHECK_SITE_FILES_H

#include <jansson.h>
#include <stdbool.h>

/* By type, the release that each of sjoule's plugins along this PluginDir is built for, with
 * Slurm's own as "slurm". Empty where the file does not tell. */
json_t *installed_plugins(const char *folders);

/* Of a list such as "CPU=1.0,Energy=0.01", which may be NULL. */
bool weighs_energy(const char *weights);

/* The keys of other energy plugins in acct_gather.conf, and the partitions in slurm.conf that weigh
 * energy. Null if the file, or one that it includes, cannot be read. */
json_t *energy_keys(const char *path);
json_t *billing_in_file(const char *path);

#endif
