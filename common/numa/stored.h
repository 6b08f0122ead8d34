/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile as bytes, in the format of doc/profile-format.md. */
#ifndef SJOULE_NUMA_STORED_H
#define SJOULE_NUMA_STORED_H

#include "numa/profile.h"

/* No profile is larger. */
#define SJ_STORED_MAX_BYTES 16000000

/* The caller frees the result. */
void *sj_profile_encode(const struct sj_profile *profile, size_t *size);

/* True if these first bytes of a file, 8 or more, are a profile's. */
bool sj_profile_is_stored(const void *data, size_t size);

/* The bytes need not be trusted. */
struct sj_profile *sj_profile_decode(const void *data, size_t size, struct sj_error *err);

#endif
