/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The judging of reference runs. */
#include <stdlib.h>

#include "sjoule/check/reference.h"
#include "unit/verdict.h"

enum {
    CPU_0,
    CPU_1,
    DRAM,
    MSR_CPU_0,
    MSR_DRAM,
    CORE_0,
    CORE_1,
    METER,
    TRACES
};

static struct trace traces[TRACES];
static struct reference run;

static void draw(int index, double idle, double one, double all)
{
    struct trace *trace = &traces[index];

    memcpy(trace->watts, (double[]){idle, one, all}, sizeof(trace->watts));
    for (enum phase phase = 0; phase < PHASES; phase++)
        trace->joules[phase] = trace->watts[phase] * run.seconds[phase];
}

static void place(int index, enum sj_kind kind, int socket, int cpu, bool counted)
{
    traces[index] = (struct trace){.kind = kind,
                                   .socket = socket,
                                   .cpu = cpu,
                                   .counted = counted,
                                   .first_joules = sj_known(1e4 * index),
                                   .last_joules = sj_known(1e4 * index + 3000)};
    snprintf(traces[index].path, sizeof(traces[index].path), "/sensor%d", index);
}

static int sound_node(void **state)
{
    (void)state;
    run = (struct reference){.host = "sound",
                             .cpus = 2,
                             .threads = 2,
                             .busy_socket = 1,
                             .busy_core = 1,
                             .work = 10,
                             .seconds = {10, 10, 10},
                             .count = TRACES,
                             .traces = traces};
    for (int socket = 0; socket < 2; socket++) {
        place(CPU_0 + socket, SJ_KIND_CPU, socket, -1, true);
        place(CORE_0 + socket, SJ_KIND_CORE, socket, socket, true);
        traces[CPU_0 + socket].rated_watts = sj_known(200);
    }
    place(DRAM, SJ_KIND_DRAM, 0, -1, true);
    place(MSR_CPU_0, SJ_KIND_CPU, 0, -1, false);
    place(MSR_DRAM, SJ_KIND_DRAM, 0, -1, false);
    place(METER, SJ_KIND_NODE, -1, -1, false);
    draw(CPU_0, 60, 60.2, 150);
    draw(CPU_1, 60, 150, 150);
    draw(DRAM, 12, 12, 13);
    draw(MSR_CPU_0, 60, 60, 151);
    draw(MSR_DRAM, 12, 12, 13);
    draw(CORE_0, 0.1, 0.1, 90);
    draw(CORE_1, 0.1, 90, 90);
    draw(METER, 200, 300, 400);
    return 0;
}

static void expect(const char *grave, const char *said)
{
    struct findings findings = findings_create();

    reference_judge(&run, &findings);
    struct verdict verdict = verdict_of(&findings);
    assert_string_equal(verdict.grave, grave);
    assert_contains(verdict.text, said);
    sound_node(NULL);
}

TEST(a_sound_node_passes)
{
    expect("", "75% of its TDP");
}

TEST(a_wrong_unit_is_told_from_a_disagreement)
{
    draw(MSR_DRAM, 48, 48, 52);
    expect("error:unit", "a factor of 4,");
    draw(MSR_CPU_0, 0.06, 0.06, 0.15);
    expect("error:unit", "a factor of 1000,");
    draw(MSR_CPU_0, 50, 50, 125);
    expect("warning:agreement", "150.0 W, but /sensor3 125.0 W");
    draw(MSR_CPU_0, 50, 50, 125);
    traces[MSR_CPU_0].gauge = true;
    expect("", "150.0 W and /sensor3 125.0 W");
}

TEST(a_counter_of_all_sockets_is_held_against_their_sum)
{
    traces[CPU_0].counted = traces[CPU_1].counted = false;
    place(METER, SJ_KIND_CPU, -1, -1, true);
    draw(METER, 130, 220, 320);
    expect("", "320.0 W and the sockets together 300.0 W");
}

TEST(mirrors_show_by_their_counts_or_by_following_the_load)
{
    traces[CPU_0].first_joules = traces[CPU_1].first_joules;
    traces[CPU_0].last_joules = traces[CPU_1].last_joules;
    expect("error:mirror", "/sensor0 and /sensor1 both count");
    draw(CPU_0, 60, 150.1, 150);
    expect("error:mirror", "/sensor0 and /sensor1 both count");
    draw(CORE_0, 0.1, 90, 90);
    expect("error:mirror", "/sensor5 and /sensor6 both count");
}

TEST(what_was_corrected_or_left_out_is_said)
{
    strcpy(traces[DRAM].note, "scaled up");
    expect("", "/sensor2: scaled up");
    strcpy(traces[MSR_CPU_0].note, "mirrors another counter");
    expect("", "/sensor3 mirrors another counter, and so does not count");
}

TEST(a_dead_counter_matters_if_it_counts)
{
    draw(DRAM, 12, 3, 0);
    expect("error:dead", "/sensor2 counted nothing under load");
    draw(MSR_DRAM, 0, 0, 0);
    expect("", "/sensor4 counted nothing under load; it does not count");
    strcpy(traces[DRAM].fault, "was reset");
    expect("error:dead", "/sensor2 was reset");
}

TEST(packages_are_held_against_their_rating_and_their_cores)
{
    traces[CPU_1].rated_watts = sj_known(75);
    expect("error:tdp", "TDP of 75 W");
    traces[CPU_1].rated_watts = sj_known(700);
    expect("warning:tdp", "TDP of 700 W");
    traces[CPU_1].rated_watts.known = false;
    expect("", "--tdp");
    draw(CORE_1, 0.4, 360, 360);
    expect("warning:cores", "360.0 W");
    draw(CPU_1, 149, 150, 150);
    draw(METER, 300, 300, 400);
    expect("warning:flat", "149.0 W idle");
}

TEST(the_parts_are_held_against_the_node_meter)
{
    draw(METER, 100, 150, 200);
    expect("error:meter", "more than the whole node's 200.0 W");
    draw(METER, 200, 400, 600);
    expect("warning:meter", "only 45%");
    draw(METER, 400, 400, 400);
    expect("unchecked:meter", "did not rise");
}

TEST(other_load_is_noticed_and_taken_for_no_fault)
{
    run.other_cpus[PHASE_ONE] = 1;
    draw(CPU_0, 60, 150, 150);
    expect("warning:load", "1.0 CPUs busy");
    run.threads = 1;
    draw(CORE_0, 0, 0, 0);
    expect("warning:load", "1 of 2 CPUs");
}

TEST(a_stored_run_is_compared_with_another)
{
    struct findings findings = findings_create();
    json_t *stored = reference_to_json(&run);
    struct reference runs[2];

    assert_int_equal(reference_from_json(&runs[0], stored, NULL), 0);
    strcpy(run.host, "low");
    run.seconds[PHASE_ALL] = 12;
    traces[DRAM].counted = false;
    draw(CPU_0, 45, 45, 75);
    draw(CPU_1, 45, 75, 75);
    runs[1] = run;
    reference_compare(runs, 2, &findings);
    struct verdict verdict = verdict_of(&findings);
    assert_string_equal(verdict.grave, "warning:meter");
    assert_contains(verdict.text, "low reads 0.60 times the joules of sound");
    assert_contains(verdict.text, "1.20 times the time at 0.50 times the watts");
    assert_contains(verdict.text, "-30.0 W is idle power and -120.0 W comes with the load");
    assert_contains(verdict.text, "30% of the node meter's rise on low");
    assert_contains(verdict.text, "dram (13.0 W under load) on sound, and not on low");
    free(runs[0].traces);
    json_decref(stored);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_sound_node_passes, sound_node),
        cmocka_unit_test_setup(a_wrong_unit_is_told_from_a_disagreement, sound_node),
        cmocka_unit_test_setup(a_counter_of_all_sockets_is_held_against_their_sum, sound_node),
        cmocka_unit_test_setup(mirrors_show_by_their_counts_or_by_following_the_load, sound_node),
        cmocka_unit_test_setup(what_was_corrected_or_left_out_is_said, sound_node),
        cmocka_unit_test_setup(a_dead_counter_matters_if_it_counts, sound_node),
        cmocka_unit_test_setup(packages_are_held_against_their_rating_and_their_cores, sound_node),
        cmocka_unit_test_setup(the_parts_are_held_against_the_node_meter, sound_node),
        cmocka_unit_test_setup(other_load_is_noticed_and_taken_for_no_fault, sound_node),
        cmocka_unit_test_setup(a_stored_run_is_compared_with_another, sound_node),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
