/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The folder under /run where a node's jobs keep what concerns their profiles. */
#ifndef SJOULE_NUMA_JOB_SPOOL_H
#define SJOULE_NUMA_JOB_SPOOL_H

#include "ledger/resident.h"

/* Below the ledger's folder. It holds, with RUN for JOB.BEGAN.UID:
 *   JOB.wish    what the job asked for, from the prolog to the extern step
 *   JOB.socket  where the extern step answers the others
 *   RUN.live    the profile so far
 *   RUN.due     a copy of that, for the courier to take to ProfileDirectory
 *   RUN.done    the final profile, until the courier has taken it */
#define SJ_SPOOL "numa"

/* Profiles that wait for a folder that is out of reach take no more memory than this. */
#define SJ_SPOOL_MAX_BYTES ((uint64_t)256 << 20)

struct sj_spooled {
    uint32_t job_id, uid;
    int64_t began;
};

struct sj_spool_path {
    char text[384];
};

/* The folder itself, with an empty name. */
struct sj_spool_path sj_spool_path(const struct sj_places *places, const char *name);
struct sj_spool_path sj_spool_job_path(const struct sj_places *places, uint32_t job_id,
                                       const char *suffix);
struct sj_spool_path sj_spool_run_path(const struct sj_places *places, const struct sj_spooled *run,
                                       const char *suffix);

/* The names that match a shell pattern, oldest job first. */
struct sj_names sj_spool_list(const struct sj_places *places, const char *pattern);

/* The suffix of a profile's name; NULL for any other name. */
const char *sj_spool_parse(struct sj_spooled *run, const char *name);

/* Replace RUN.live, which belongs to root and which the job's owner may read. */
int sj_spool_post(const struct sj_places *places, const struct sj_spooled *run, const void *data,
                  size_t size, struct sj_error *err);

/* Hand RUN.live to the courier: a copy, or with `final` the file itself. */
void sj_spool_dispatch(const struct sj_places *places, const struct sj_spooled *run, bool final);

/* Drop the oldest finished profiles until the rest fit. Returns how many went. */
size_t sj_spool_trim(const struct sj_places *places, uint64_t max_bytes);

#endif
