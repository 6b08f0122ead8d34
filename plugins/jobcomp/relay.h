/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread in slurmctld that takes notes from memory to disk, and keeps the recorder running. */
#ifndef SJOULE_JOBCOMP_RELAY_H
#define SJOULE_JOBCOMP_RELAY_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct sj_relay_settings {
    char slurm_conf[PATH_MAX], folder[PATH_MAX], log[PATH_MAX];
    bool comment;
};

struct sj_relay;

struct sj_relay *sj_relay_create(const struct sj_relay_settings *settings, sj_log_fn log);

/* Saves what is left, and tells the recorder to end. It waits two seconds at most. */
void sj_relay_destroy(struct sj_relay *relay);

/* For one thread at a time. It takes no lock and makes no system call. If the disk has fallen far
 * behind, the note is dropped: the recorder's sweep of slurmdbd finds that run. */
void sj_relay_note(struct sj_relay *relay, uint32_t job_id);

#endif
