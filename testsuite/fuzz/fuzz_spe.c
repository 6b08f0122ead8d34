/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fast SPE decoder must give what the plain one gives, on any bytes. */
#include <stdlib.h>

#include "numa/spe.h"
#include "support/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t midr = size % 2 ? MIDR_GRACE : MIDR_KUNPENG_920;
    struct sj_bytes fast = {data, size, false}, plain = fast;
    struct sj_spe_counts counts = {0}, expected = {0};
    struct sj_spe *spe = sj_spe_create();
    struct sj_sample samples[5] = {0}, sample = {0};
    struct sj_spe_record record;
    size_t count = 0, next = 0;

    while (sj_spe_next(&plain, &record, &expected.bad_packets)) {
        expected.records++;
        sj_spe_sample(&record, midr, &sample);
        if (sample.level == SJ_LEVEL_CACHE)
            continue;
        if (next == count) {
            count = sj_spe_decode(spe, &fast, midr, samples, 5, &counts);
            next = 0;
        }
        if (!count || memcmp(&sample, &samples[next++], sizeof(sample)) != 0)
            abort();
    }
    if (next != count || sj_spe_decode(spe, &fast, midr, samples, 5, &counts) ||
        counts.records != expected.records || counts.bad_packets != expected.bad_packets)
        abort();
    sj_spe_destroy(spe);
    return 0;
}
