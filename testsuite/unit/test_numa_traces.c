/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Real recordings, from the folder that SJOULE_TRACES names. */
#include <glob.h>
#include <limits.h>
#include <stdlib.h>

#include "numa/perfdata.h"
#include "numa/spe.h"
#include "unit/unit.h"

static char data[4 << 20];
static struct sj_error err;

static const char *folder(void)
{
    const char *path = getenv("SJOULE_TRACES");

    if (!path)
        skip();
    return path;
}

/* A line of `perf report -D`, from its description on. True if it ends a record. */
static bool take_line(struct sj_spe_record *record, const char *line)
{
    static const struct {
        const char *start, *end;
        enum sj_spe_field field;
    } kinds[] = {{"VA ", "", SJ_SPE_VIRTUAL},         {"PA ", "", SJ_SPE_PHYSICAL},
                 {"TS ", "", SJ_SPE_TIMESTAMP},       {"CONTEXT ", "", SJ_SPE_CONTEXT},
                 {"DATA-SOURCE ", "", SJ_SPE_SOURCE}, {"LAT ", "TOT", SJ_SPE_LATENCY},
                 {"LD ", "", SJ_SPE_OPERATION},       {"EV ", "", SJ_SPE_EVENTS}};
    static const char *const events[] = {"EXCEPTION-GEN", "RETIRED",    "L1D-ACCESS", "L1D-REFILL",
                                         "TLB-ACCESS",    "TLB-REFILL", "NOT-TAKEN"};

    for (size_t i = 0; i < SJ_SPE_FIELDS; i++)
        if (strstr(line, kinds[i].start) == line && strstr(line, kinds[i].end)) {
            record->present |= 1U << kinds[i].field;
            record->fields[kinds[i].field] = strtoull(line + strlen(kinds[i].start), NULL, 0);
        }
    for (size_t bit = 0; bit < sizeof(events) / sizeof(*events); bit++)
        record->fields[SJ_SPE_EVENTS] |= strstr(line, events[bit]) ? 1U << bit : 0;
    return strstr(line, "TS ") == line || strstr(line, "END") == line;
}

static void compare_with_listing(const char *raw)
{
    char line[PATH_MAX];
    FILE *file = fopen(raw, "r");
    assert_non_null(file);
    struct sj_bytes bytes = {(uint8_t *)data, fread(data, 1, sizeof(data), file), false};
    struct sj_spe_record listed = {0}, record;
    uint64_t bad_packets = 0, records = 0;

    fclose(file);
    snprintf(line, sizeof(line), "%.*s.perf-D.txt", (int)strlen(raw) - 4, raw);
    assert_non_null(file = fopen(line, "r"));
    while (fgets(line, sizeof(line), file)) {
        if (strlen(line) < 63 || !take_line(&listed, line + 62))
            continue;
        assert_true(sj_spe_next(&bytes, &record, &bad_packets));
        record.fields[SJ_SPE_PHYSICAL] &= UINT64_MAX >> 8;
        assert_int_equal(record.present, listed.present);
        assert_memory_equal(record.fields, listed.fields, sizeof(record.fields));
        listed = (struct sj_spe_record){0};
        records++;
    }
    fclose(file);
    assert_true(records > 0);
    assert_false(sj_spe_next(&bytes, &record, &bad_packets));
    assert_int_equal(bad_packets, listed.present != 0);
}

TEST(the_decoder_agrees_with_perf)
{
    char pattern[PATH_MAX];
    glob_t found;

    snprintf(pattern, sizeof(pattern), "%s/spe-*.raw", folder());
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        compare_with_listing(found.gl_pathv[i]);
    globfree(&found);
}

static struct sj_profile *play(const char *name)
{
    char command[PATH_MAX];

    folder();
    snprintf(command, sizeof(command), "xz -dc \"$SJOULE_TRACES\"/%s.perf.data.xz", name);
    FILE *file = popen(command, "r"); // NOLINT(cert-env33-c): a fixed command
    assert_non_null(file);
    size_t size = fread(data, 1, sizeof(data), file);
    assert_int_equal(pclose(file), 0);
    return sj_perfdata_parse(data, size, &(struct sj_perfdata_request){0}, &err);
}

/* Each dd has a buffer, whose mapping has up to three more pages. */
TEST(first_touches_land_where_they_were_bound)
{
    static const unsigned bound[][4] = {{150, 0, 2, 2048}, {151, 1, 1, 1024}, {152, 2, 3, 512}};
    struct sj_profile *profile = play("faults-guest-4node");
    const struct sj_area **areas = (void *)sj_profile_ranked(profile, SJ_LIST_AREAS);

    assert_int_equal(profile->counts[SJ_COUNT_SEEN], 4133);
    assert_false(sj_profile_has_traffic(profile) || profile->scored || profile->partial[0]);
    for (int i = 0; i < 3; i++) {
        unsigned pid = bound[i][0], from = bound[i][1], to = bound[i][2], pages = bound[i][3];
        assert_int_equal(areas[i]->pid, pid);
        assert_string_equal(sj_profile_process(profile, (int)pid)->command, "dd");
        assert_in_range(areas[i]->node_bytes[to] / 4096, pages, pages + 3);
        assert_true(profile->matrix[4 * from + to].samples >= pages);
    }
    free(areas);
    sj_profile_destroy(profile);
}

TEST(cache_hits_are_no_traffic_and_other_traces_are_declined)
{
    struct sj_profile *profile = play("pebs-skylake-2node");

    assert_int_equal(profile->method, SJ_METHOD_PEBS);
    assert_int_equal(profile->counts[SJ_COUNT_SEEN], 14);
    assert_int_equal(profile->total.samples + profile->counts[SJ_COUNT_UNRESOLVED], 0);
    assert_int_equal(sj_geometry_cpu_node(profile->geometry, 111), 1);
    sj_profile_destroy(profile);
    assert_null(play("auxframing-intel-pt"));
    assert_contains(err.text, "Intel PT");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_decoder_agrees_with_perf),
        cmocka_unit_test(first_touches_land_where_they_were_bound),
        cmocka_unit_test(cache_hits_are_no_traffic_and_other_traces_are_declined),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
