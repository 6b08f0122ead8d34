/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread that decodes SPE data ahead. */
#include <stdlib.h>

#include "numa/ahead.h"
#include "support/recording.h"
#include "unit/unit.h"

static void compare_chunk(struct sj_ahead *ahead, struct sj_bytes data)
{
    const uint8_t *chunk = data.at;
    const struct sj_parcel *parcel;
    struct sj_spe *spe = sj_spe_create();

    do {
        struct sj_sample samples[SJ_BATCH] = {0};
        struct sj_spe_counts counts = {0};
        size_t count = sj_spe_decode(spe, &data, MIDR_GRACE, samples, SJ_BATCH, &counts);
        assert_non_null(parcel = sj_ahead_next(ahead, chunk));
        assert_int_equal(parcel->count, count);
        assert_int_equal(parcel->counts.records, counts.records);
        assert_memory_equal(parcel->samples, samples, count * sizeof(*samples));
        assert_int_equal(parcel->last, !data.left);
    } while (data.left);
    sj_spe_destroy(spe);
}

TEST(chunks_may_be_left_out_and_the_rest_given_up)
{
    struct sj_perffile file;
    struct sj_file_record record;
    size_t size, chunks = 0;
    void *data = recording_make((struct recording){.repeat = 8000, .midr = MIDR_GRACE}, &size);

    assert_int_equal(sj_perffile_open(&file, data, size, NULL), 0);
    struct sj_ahead *ahead = sj_ahead_start(&file);
    for (struct sj_bytes rest = file.data;
         ahead && rest.left > size / 2 && sj_perffile_next(&rest, &record);) {
        if (record.header.type != SJ_RECORD_AUXTRACE || ++chunks % 3 == 0)
            continue;
        assert_null(sj_ahead_next(ahead, record.aux.at - 1));
        compare_chunk(ahead, record.aux);
    }
    sj_ahead_stop(ahead);
    sj_perffile_close(&file);
    free(data);
    if (!chunks)
        skip(); /* there is no thread on one CPU */
    assert_true(chunks > 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_may_be_left_out_and_the_rest_given_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
