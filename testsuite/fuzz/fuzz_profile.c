/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any bytes with a right checksum give an error, or a profile that can be used. */
#include <stdlib.h>
#include <string.h>

#include "numa/stored.h"
#include "numa/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *sealed = malloc(size + 8);
    uint64_t checksum = sj_hash(data, size);

    memcpy(sealed, data, size);
    memcpy(sealed + size, &checksum, 8);
    struct sj_profile *profile = sj_profile_decode(sealed, size + 8, NULL);
    free(sealed);
    if (!profile)
        return 0;
    struct sj_profile *sum = sj_profile_create(profile->geometry);
    if (sj_profile_merge(sum, profile, NULL) < 0)
        abort();
    for (int list = 0; list < SJ_LISTS; list++)
        free(sj_profile_ranked(sum, list));
    sj_profile_destroy(sum);
    sj_profile_destroy(profile);
    return 0;
}
