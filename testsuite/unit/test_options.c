/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule.conf, as people type it. */
#include <stdio.h>

#include "base/options.h"
#include "base/units.h"
#include "support/tree.h"
#include "unit/unit.h"

static int load(struct sj_options *options, const char *text)
{
    struct tree tree = tree_create();

    put(tree_file(&tree, "/sjoule.conf"), "%s", text);
    int problems = sj_options_load(options, tree_file(&tree, "/sjoule.conf"), log_keep);
    tree_remove(&tree);
    return problems;
}

TEST(a_missing_file_gives_the_defaults)
{
    struct sj_options options;

    assert_int_equal(sj_options_load(&options, "/nonexistent/sjoule.conf", log_keep), 0);
    assert_true(options.charge_idle && options.core_weights);
    assert_false(options.idle_cpu.set || options.idle_dram.set);
    assert_int_equal(options.sources, (1 << SJ_SOURCES) - 1);
    assert_string_equal(options.state_directory, "/var/lib/sjoule");
}

TEST(every_spelling_reads_the_same)
{
    static const char *const texts[] = {
        "ChargeIdle=no\nIdleWattsCPU=62.5\nSources=msr,perf\n",
        "\xEF\xBB\xBF# title\r\n\r\nchargeidle = NO\r\nIDLEWATTSCPU: 62,5\r\nSources=perf; msr\r\n",
        "[Sjoule]\n  ChargeIdle=off # why\n\tIdleWattsCPU=62.5 W ; why\n  Sources=\"MSR perf\";",
        "SjouleChargeIdle = false\nIdleWattsCPU=1\nIdleWattsCPU='62.50w'\nSources = msr, perf,\n",
    };

    for (size_t i = 0; i < SJ_COUNT(texts); i++) {
        struct sj_options options;
        assert_int_equal(load(&options, texts[i]), 0);
        assert_false(options.charge_idle);
        assert_true(options.idle_cpu.set);
        assert_near(options.idle_cpu.watts, 62.5, 0);
        assert_int_equal(options.sources, 1 << SJ_SOURCE_MSR | 1 << SJ_SOURCE_PERF);
    }
}

TEST(each_bad_line_is_named_and_the_rest_still_counts)
{
    struct sj_options options;

    assert_int_equal(load(&options,
                          "Colour=red\nChargeIdle=maybe\n\nno equals sign\n"
                          "IdleWattsCPU=1,200\nIdleWattsDRAM=-3\nSources=msr,ipmi\n"
                          "StateDirectory=here\nCoreWeights=no\n[other]\nChargeIdle=no\n[x"),
                     9);
    assert_contains(log_text, "sjoule.conf:1: unknown option Colour");
    assert_contains(log_text, "sjoule.conf:2: ChargeIdle=maybe: expected yes or no");
    assert_contains(log_text, "sjoule.conf:4: expected Key=Value");
    assert_contains(log_text, "sjoule.conf:5: IdleWattsCPU=1,200: expected watts");
    assert_contains(log_text, "sjoule.conf:6: IdleWattsDRAM=-3");
    assert_contains(log_text,
                    "sjoule.conf:7: Sources=msr,ipmi: expected all, or some of powercap,");
    assert_contains(log_text, "sjoule.conf:8: StateDirectory=here");
    assert_contains(log_text, "sjoule.conf:11: ChargeIdle is below the unknown heading [other]");
    assert_contains(log_text, "sjoule.conf:12: expected Key=Value");
    assert_false(options.core_weights || options.idle_cpu.set || options.idle_dram.set);
    assert_true(options.charge_idle);
    assert_int_equal(options.sources, (1 << SJ_SOURCES) - 1);
}

TEST(a_long_line_loses_only_itself)
{
    struct sj_options options;
    char text[4200];

    snprintf(text, sizeof(text), "#%02000d\nStateDirectory=/%02000d\nChargeIdle=no\n", 0, 0);
    assert_int_equal(load(&options, text), 1);
    assert_contains(log_text, "sjoule.conf:2: line too long");
    assert_false(options.charge_idle);
}

TEST(what_is_shown_can_be_typed_back)
{
    struct sj_options before, after;
    char text[1024] = "", value[256];
    const char *key;

    load(&before,
         "IdleWattsDRAM=7.25\nSources=powercap\nCoreWeights=no\nStateDirectory=/a b\n"
         "pue=1,2\nEnergyPriceFormat=column=A b, zone=UTC\nNumaMethod=IBS\nJobCompLog=/log\n");
    for (size_t i = 0; (key = sj_options_show(&before, i, value, sizeof(value))); i++)
        snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s=%s\n", key, value);
    assert_int_equal(load(&after, text), 0);
    assert_near(after.idle_dram.watts, 7.25, 0);
    assert_false(after.idle_cpu.set || after.core_weights);
    assert_int_equal(after.sources, 1 << SJ_SOURCE_POWERCAP);
    assert_string_equal(after.state_directory, "/a b");
    assert_string_equal(after.factors[SJ_FACTOR_PUE].value, "1,2");
    assert_string_equal(after.factors[SJ_FACTOR_PRICE].format, "column=A b, zone=UTC");
    assert_string_equal(after.factors[SJ_FACTOR_PRICE].value, "");
    assert_int_equal(after.numa_method, SJ_METHOD_IBS);
    assert_string_equal(after.jobcomp_log, "/log");
}

#define GAUGE "Path=/sys/a*/b\nType=gauge\nScale=0.025\n"

TEST(a_bad_or_incomplete_section_is_skipped_whole_and_named_by_its_line)
{
    struct sj_options options;

    assert_int_equal(load(&options, "[device a]\n" GAUGE "Field=x\n"
                                    "[device b]\nPath=/x\nType=counter\n"
                                    "[ Device  good ]\n" GAUGE "[device good]\n" GAUGE
                                    "[device]\n" GAUGE "[device c]\n" GAUGE "Wrap=9\n"
                                    "[sjoule]\nNodeMeter=yes\n[device empty]"),
                     7);
    assert_contains(log_text, "sjoule.conf:5: Field=x: expected a field's number");
    assert_contains(log_text, "sjoule.conf:1: [device a] has a bad line; section skipped");
    assert_contains(log_text, "sjoule.conf:6: [device b] lacks Scale");
    assert_contains(log_text, "sjoule.conf:13: [device good] repeats an earlier name");
    assert_contains(log_text, "sjoule.conf:17: [device] needs a name");
    assert_contains(log_text, "sjoule.conf:21: [device c] has Wrap");
    assert_contains(log_text, "sjoule.conf:28: [device empty] lacks Path");
    assert_int_equal(options.ndescriptions, 1);
    assert_string_equal(options.descriptions[0].name, "good");
    assert_true(options.node_meter);
}

TEST(no_bad_value_gets_into_a_section)
{
    static const char *const lines[] = {
        "Path=relative", "Type=meter",  "Kind=tpu",      "Scale=0",    "Scale=nan",
        "Scale=0,025",   "Field=256",   "PidField=1,2",  "PidField=",  "PidField=-1",
        "FanField=/x",   "CapField=a:", "ChargeIdle=no", "Scale 0.05", "TemperatureField=1,2,3",
    };

    for (size_t i = 0; i < SJ_COUNT(lines); i++) {
        struct sj_options options;
        char text[256];
        snprintf(text, sizeof(text), "[device a]\n" GAUGE "%s\n", lines[i]);
        assert_int_equal(load(&options, text), 2);
        assert_int_equal(options.ndescriptions, 0);
    }
}

TEST(sections_are_shown_after_the_options)
{
    struct sj_options options;
    char text[1024] = "", value[256];
    const char *key;

    load(&options, "[device a]\n" GAUGE "TemperatureField=3 heat:1\n[device b]\n" GAUGE);
    for (size_t i = 0; (key = sj_options_show(&options, i, value, sizeof(value))); i++)
        if (strcmp(key, "Device") == 0)
            snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s\n", value);
    assert_string_equal(text, "[a] Path=/sys/a*/b\n[a] Type=gauge\n[a] Scale=0.025\n"
                              "[a] TemperatureField=3,heat:1\n"
                              "[b] Path=/sys/a*/b\n[b] Type=gauge\n[b] Scale=0.025\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_file_gives_the_defaults),
        cmocka_unit_test(every_spelling_reads_the_same),
        cmocka_unit_test(each_bad_line_is_named_and_the_rest_still_counts),
        cmocka_unit_test(a_long_line_loses_only_itself),
        cmocka_unit_test(what_is_shown_can_be_typed_back),
        cmocka_unit_test(a_bad_or_incomplete_section_is_skipped_whole_and_named_by_its_line),
        cmocka_unit_test(no_bad_value_gets_into_a_section),
        cmocka_unit_test(sections_are_shown_after_the_options),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
