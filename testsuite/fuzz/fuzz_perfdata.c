/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any bytes give an error, or a profile that can be stored and read back. */
#include <stdlib.h>

#include "numa/perfdata.h"
#include "numa/stored.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sj_error err = {""};
    struct sj_profile *profile =
        sj_perfdata_parse(data, size, &(struct sj_perfdata_request){0}, &err);

    if (!profile && !err.text[0])
        abort();
    if (!profile)
        return 0;
    void *stored = sj_profile_encode(profile, &size);
    struct sj_profile *back = sj_profile_decode(stored, size, &err);
    if (!back || back->total.samples != profile->total.samples)
        abort();
    free(stored);
    sj_profile_destroy(back);
    sj_profile_destroy(profile);
    return 0;
}
