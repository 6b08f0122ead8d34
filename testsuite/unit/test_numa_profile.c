/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Profiles from synthetic recordings: their figures, bounds and stored form. */
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "numa/perfdata.h"
#include "numa/stored.h"
#include "numa/stream.h"
#include "support/recording.h"
#include "unit/unit.h"

#ifndef SAMPLE_PROFILE
#define SAMPLE_PROFILE "testsuite/unit/format-1.profile"
#endif

static struct tree tree;
static struct sj_perfdata_request request;
static struct sj_error err;

static struct sj_profile *play(struct recording recording)
{
    size_t size;
    void *data = recording_make(recording, &size);
    struct sj_profile *profile = sj_perfdata_parse(data, size, &request, &err);

    free(data);
    assert_non_null(profile);
    return profile;
}

static void check_score(const struct sj_profile *profile, int pid, double truth)
{
    const struct sj_tally *tally = pid ? &sj_profile_process(profile, pid)->tally : &profile->total;
    double score = -1;

    assert_true(sj_profile_score(profile, tally, &score));
    assert_near(score, truth, 1e-5);
}

static void check_example(const struct sj_profile *profile, uint64_t repeat, unsigned threads)
{
    uint64_t part = repeat * RECORDING_PERIOD * 64;
    const struct sj_area **areas = (void *)sj_profile_ranked(profile, SJ_LIST_AREAS);

    assert_string_equal(profile->partial, "");
    assert_int_equal(profile->counts[SJ_COUNT_SEEN], 68 * repeat);
    assert_int_equal(profile->total.bytes[SJ_REACH_LOCAL], 22 * part);
    assert_int_equal(profile->total.bytes[SJ_REACH_DIE], 8 * part);
    assert_int_equal(profile->total.bytes[SJ_REACH_SOCKET], 4 * part);
    assert_int_equal(profile->matrix[2].samples, 3 * repeat);
    check_score(profile, 0, 0.87815);
    check_score(profile, 101, 1);
    check_score(profile, 102, 0.97403);
    check_score(profile, 103, 0.61429);
    assert_string_equal(sj_profile_process(profile, 103)->command, "gunicorn");
    assert_int_equal(sj_profile_process(profile, 103)->threads, threads);
    assert_int_equal(sj_profile_process(profile, 103)->migrations, 0);
    assert_true(sj_profile_process(profile, 102)->migrations > 0);
    assert_string_equal(areas[0]->name, "/data");
    assert_int_equal(areas[0]->latency_cycles, 300 * areas[0]->latency_samples);
    assert_int_equal(areas[0]->node_bytes[0], 13 * part);
    free(areas);
}

TEST(every_encoding_gives_the_same_answer)
{
    static const uint64_t cores[] = {MIDR_NEOVERSE_N1, MIDR_GRACE, MIDR_AMPERE_ONE, MIDR_HIP12,
                                     MIDR_KUNPENG_920};

    for (unsigned i = 0; i < 60; i++) {
        unsigned repeat = i < 4 ? 1100 : 20;
        struct sj_profile *profile =
            play((struct recording){repeat, cores[i % 5], i % 3, i & 1, i & 2, 3, false, false});
        check_example(profile, repeat, 3);
        sj_profile_destroy(profile);
    }
}

TEST(intervals_add_up_and_survive_storage)
{
    struct sj_profile *one = play((struct recording){.repeat = 10, .midr = MIDR_GRACE});
    struct sj_profile *two = play((struct recording){.repeat = 90, .midr = MIDR_GRACE});
    double weight = 0;
    size_t size;

    assert_int_equal(sj_profile_merge(one, two, &err), 0);
    two->method = SJ_METHOD_FAULTS;
    assert_int_equal(sj_profile_merge(one, two, &err), -1);
    char *stored = sj_profile_encode(one, &size);
    struct sj_profile *back = sj_profile_decode(stored, size, &err);
    check_example(back, 100, 1);
    for (int i = 0; i < SJ_TIMELINE_SLOTS; i++)
        weight += back->scores.slots[i].weight;
    assert_near(weight, sj_tally_bytes(&back->total), 0);
    assert_null(sj_profile_decode(stored, size - 1, &err));
    stored[size / 2] ^= 1;
    assert_null(sj_profile_decode(stored, size, &err));
    assert_contains(err.text, "damaged");
    free(stored);
    sj_profile_destroy(one);
    sj_profile_destroy(two);
    sj_profile_destroy(back);
}

TEST(format_1_still_opens)
{
    char stored[16384];
    FILE *file = fopen(SAMPLE_PROFILE, "r");

    assert_non_null(file);
    size_t size = fread(stored, 1, sizeof(stored), file);
    fclose(file);
    struct sj_profile *profile = sj_profile_decode(stored, size, &err);
    assert_non_null(profile);
    check_example(profile, 10, 1);
    sj_profile_destroy(profile);
}

TEST(a_cut_recording_is_refused_or_partial)
{
    size_t size, partial = 0;
    void *data = recording_make((struct recording){.repeat = 1, .midr = MIDR_GRACE}, &size);

    for (size_t cut = 0; cut < size; cut += 13) {
        struct sj_profile *profile = sj_perfdata_parse(data, cut, &request, &err);
        assert_true(!profile || profile->partial[0]);
        partial += profile != NULL;
        sj_profile_destroy(profile);
    }
    assert_true(partial > 100);
    assert_null(sj_perfdata_parse(data, size, &(struct sj_perfdata_request){0}, &err));
    assert_contains(err.text, "--root");
    free(data);
}

static struct sj_geometry *make_geometry(int count, int with_cpus)
{
    struct sj_geometry *geometry = sj_geometry_create();

    for (int i = 0; i < count; i++) {
        struct sj_geometry_node node = {.id = 3 * i, .socket = i};
        if (i < with_cpus)
            sj_cpuset_add(&node.cpus, i);
        assert_int_equal(sj_geometry_add_node(geometry, &node, &err), 0);
    }
    return geometry;
}

/* Without distances only two nodes with CPUs have a scale. */
/* The linker puts this before the first look at a mapped recording. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void __real_sj_guard(void *map, size_t size);

void __wrap_sj_guard(void *map, size_t size)
{
    __real_sj_guard(map, size);
    assert_int_equal(truncate(tree_file(&tree, "/shrinking"), (off_t)size / 2), 0);
}
// NOLINTEND(bugprone-reserved-identifier)

TEST(a_recording_that_shrinks_while_it_is_read_is_refused)
{
    size_t size;
    void *data = recording_make((struct recording){.repeat = 1000, .midr = MIDR_GRACE}, &size);
    const char *path = tree_file(&tree, "/shrinking");

    assert_int_equal(sj_replace_file(path, data, size, 0600, NULL), 0);
    free(data);
    assert_null(sj_perfdata_read(path, &request, &err));
    assert_contains(err.text, "cut short");
}

TEST(a_score_needs_a_scale)
{
    for (int with_cpus = 1; with_cpus <= 3; with_cpus++) {
        struct sj_geometry *geometry = make_geometry(4, with_cpus);
        struct sj_profile *profile = sj_profile_create(geometry);
        double score = 0;
        assert_false(sj_profile_score(profile, &profile->total, &score));
        for (int node = -1; node < 4; node++)
            sj_profile_add(profile, &(struct sj_sample){.bytes = 1, .node = node}, NULL);
        assert_int_equal(profile->total.bytes[SJ_REACH_OTHER], 4 - with_cpus);
        assert_int_equal(profile->counts[SJ_COUNT_UNRESOLVED], 1);
        assert_int_equal(sj_profile_score(profile, &profile->total, &score), with_cpus == 2);
        assert_near(score, with_cpus == 2 ? 0.5 : 0, 0);
        sj_profile_destroy(profile);
        sj_geometry_destroy(geometry);
    }
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

/* A year of samples on the most nodes, nearly each from a new process. */
TEST(a_profile_is_bounded_and_keeps_a_late_heavy_hitter)
{
    struct sj_geometry *geometry = make_geometry(SJ_MAX_NODES, 2);
    size_t before = heap_bytes(), size;
    struct sj_profile *profile = sj_profile_create(geometry);

    for (int i = 0; i < 300000; i++) {
        int id = i >= 200000 && i % 100 == 0 ? 7 : 10 + i;
        struct sj_sample sample = {
            100 * SJ_SECOND * (uint64_t)i, 4096, .bytes = 64, .pid = id, .tid = id, .node = i % 2};
        sj_profile_add(profile, &sample, NULL);
    }
    assert_true(heap_bytes() - before < SJ_STORED_MAX_BYTES);
    assert_int_equal(sj_tally_bytes(&profile->total), 64 * 300000);
    assert_true(profile->overflowed[SJ_LIST_PROCESSES]);
    assert_in_range(sj_profile_process(profile, 7)->tally.samples, 950, 1000);
    assert_in_range(profile->scores.count, SJ_TIMELINE_SLOTS / 2, SJ_TIMELINE_SLOTS);
    free(sj_profile_encode(profile, &size));
    assert_true(size < SJ_STORED_MAX_BYTES);
    sj_profile_destroy(profile);
    sj_geometry_destroy(geometry);
}

TEST(a_stream_is_bounded)
{
    struct sj_geometry *geometry = make_geometry(2, 2);
    size_t before = heap_bytes();
    struct sj_stream *stream = sj_stream_create(geometry, NULL);

    for (int i = 0; i < 300000; i++)
        sj_stream_map(stream, i % 4 ? i : 0, 8192 * (uint64_t)i, 8192 * (uint64_t)i + 4096, "x");
    assert_true(heap_bytes() - before < 10000000);
    sj_stream_destroy(stream);
    sj_geometry_destroy(geometry);
}

TEST(merging_keeps_the_peak_of_a_placement_without_a_score)
{
    struct sj_profile *total = play((struct recording){.repeat = 1}),
                      *later = play((struct recording){.repeat = 1});

    total->has_placement = later->has_placement = true;
    total->node_placed_bytes[0] = 900;
    later->node_placed_bytes[0] = 10;
    assert_int_equal(sj_profile_merge(total, later, &err), 0);
    assert_int_equal(total->node_placed_bytes[0], 900);
    sj_profile_destroy(total);
    sj_profile_destroy(later);
}

TEST(losses_of_other_events_are_not_counted)
{
    struct sj_geometry *geometry = sj_geometry_read(request.root, NULL);
    struct sj_profile *profile = sj_profile_create(geometry);
    struct sj_stream *stream = sj_stream_create(geometry, NULL);
    const struct {
        struct perf_event_header header;
        uint64_t lost;
    } record = {{PERF_RECORD_LOST_SAMPLES, 0, sizeof(record)}, 7};

    sj_stream_record(stream, profile, &(struct sj_event){.method = SJ_METHOD_AUTO}, 0, &record,
                     sizeof(record));
    sj_stream_record(stream, profile, &(struct sj_event){.method = SJ_METHOD_PEBS}, 0, &record,
                     sizeof(record));
    assert_int_equal(profile->counts[SJ_COUNT_LOST], 7);
    sj_stream_destroy(stream);
    sj_profile_destroy(profile);
    sj_geometry_destroy(geometry);
}

TEST(x86_data_sources)
{
    assert_int_equal(sj_data_source_level(0x2 | 0x42 << 5 | 3ULL << 33), SJ_LEVEL_CACHE);
    assert_int_equal(sj_data_source_level(0x2 | 0x82 << 5), SJ_LEVEL_LOCAL_MEMORY);
    assert_int_equal(sj_data_source_level(0x2 | 0x1DULL << 33), SJ_LEVEL_REMOTE_MEMORY);
    assert_int_equal(sj_data_source_level(0x2 | 0x102 << 5 | 3ULL << 33), SJ_LEVEL_REMOTE_MEMORY);
    assert_int_equal(sj_data_source_level(0x2 | 0x1BULL << 33), SJ_LEVEL_CACHE);
    assert_int_equal(sj_data_source_level(0x2 | 9ULL << 33), SJ_LEVEL_MEMORY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_gives_the_same_answer),
        cmocka_unit_test(intervals_add_up_and_survive_storage),
        cmocka_unit_test(format_1_still_opens),
        cmocka_unit_test(a_cut_recording_is_refused_or_partial),
        cmocka_unit_test(a_recording_that_shrinks_while_it_is_read_is_refused),
        cmocka_unit_test(a_score_needs_a_scale),
        cmocka_unit_test(a_profile_is_bounded_and_keeps_a_late_heavy_hitter),
        cmocka_unit_test(a_stream_is_bounded),
        cmocka_unit_test(merging_keeps_the_peak_of_a_placement_without_a_score),
        cmocka_unit_test(losses_of_other_events_are_not_counted),
        cmocka_unit_test(x86_data_sources),
    };

    tree = tree_create();
    recording_add_machine(&tree);
    struct sj_root *root = sj_root_create(tree.path, &err);
    request.root = root;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sj_root_destroy(root);
    tree_remove(&tree);
    return failed;
}
