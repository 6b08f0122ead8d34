/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Completion records and their logs, and which of Slurm's figures count as a run's energy. */
#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <unistd.h>

#include "sjoule/job/choice.h"
#include "sjoule/job/sum.h"
#include "sjoule/runs/line.h"
#include "sjoule/runs/log.h"
#include "sjoule/runs/site.h"
#include "sjoule/runs/verdict.h"
#include "support/tree.h"
#include "unit/unit.h"

#ifndef SAMPLE_RECORD
#define SAMPLE_RECORD "testsuite/data/record-v1.jsonl"
#endif

#define LINE(id) "{\"version\":1,\"job_id\":" #id ",\"start\":100,\"end\":200,\"joules\":" #id "}"

static char sample[2048];

static char *read_sample(void)
{
    FILE *in = fopen(SAMPLE_RECORD, "re");

    assert_non_null(in);
    assert_non_null(fgets(sample, sizeof(sample), in));
    fclose(in);
    return strdup(sample);
}

TEST(a_record_of_version_1_is_read_whole)
{
    char *line = read_sample();
    struct run run;

    assert_int_equal(run_from_line(line, &run), RUN_LINE_READ);
    assert_string_equal(run.name, "fit \"é\"");
    assert_string_equal(run_label(&run).text, "4100_7");
    assert_false(run.usage.tres[SJ_PART_GPU].known);
    struct run *copy = run_copy(&run);
    free(line);
    line = run_to_line(copy);
    assert_string_equal(line, sample);
    free(line);
    free(copy);
}

TEST(a_record_cut_anywhere_is_torn)
{
    struct run run;

    free(read_sample());
    for (size_t length = 0; length + 1 < strlen(sample); length++) {
        char *line = strndup(sample, length);
        assert_int_equal(run_from_line(line, &run), RUN_LINE_TORN);
        free(line);
    }
}

TEST(other_spellings_of_json_read_the_same)
{
    char line[] = " { \"later\": {\"a\": [1, \"}\"]}, \"joules\" : 1.5e3, \"ok\": true,"
                  " \"n\\u0061me\": \"\\u00e9\\n\", \"job_id\": 7, \"version\": 1 }\r\n";
    char newer[] = "{\"version\":2,\"job_id\":\"s5K1\"}";
    char negative[] = "{\"version\":1,\"job_id\":7,\"joules\":-1}";
    struct run run;

    assert_int_equal(run_from_line(line, &run), RUN_LINE_READ);
    assert_string_equal(run.name, "é\n");
    assert_near(run.usage.joules.value, 1500, 0);
    assert_int_equal(run_from_line(newer, &run), RUN_LINE_NEWER);
    assert_int_equal(run_from_line(negative, &run), RUN_LINE_TORN);
}

TEST(a_name_of_any_bytes_makes_one_valid_line)
{
    struct run run = run_blank();

    run.job_id = 1;
    run.name = "a\xff\n{\"version\":";
    char *line = run_to_line(&run);
    assert_ptr_equal(strchr(line, '\n'), line + strlen(line) - 1);
    assert_contains(line, "\"joules\":null");
    assert_int_equal(run_from_line(line, &run), RUN_LINE_READ);
    assert_string_equal(run.name, "a?\n{\"version\":");
    free(line);
}

static int add_joules(const struct run *run, void *sum)
{
    *(double *)sum += run->usage.joules.value;
    return 0;
}

static void put_gzip(const char *path, const char *text)
{
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();

    archive_write_add_filter_gzip(archive);
    archive_write_set_format_raw(archive);
    assert_int_equal(archive_write_open_filename(archive, path), ARCHIVE_OK);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_header(archive, entry);
    archive_write_data(archive, text, strlen(text));
    archive_write_free(archive);
    archive_entry_free(entry);
}

TEST(a_log_loses_only_its_torn_lines)
{
    struct tree tree = tree_create();
    char *path = strdup(tree_file(&tree, "/jobs[1].log"));
    struct run_log_query query = {.paths = (const char **)&path, .npaths = 1, .rotated = true};
    struct run_log_counts counts;
    struct sj_error err;
    double sum = 0;

    put(path, "\xef\xbb\xbf%s\r\n\n%.30s%s\n%0*d\n%s\n%.20s", LINE(1), LINE(64), LINE(2),
        3 * RUN_LOG_MAX_LINE, 0, LINE(4), LINE(64));
    put(tree_file(&tree, "/jobs[1].log.1"), "%s\n%s", LINE(4), LINE(8));
    put(tree_file(&tree, "/jobs[1].log.2"), "%s", "");
    put(tree_file(&tree, "/jobs[1].log.lock"), "%s\n", LINE(64));
    put_gzip(tree_file(&tree, "/jobs[1].log-20270101.gz"), LINE(16) "\n");
    assert_int_equal(run_log_read(&query, add_joules, &sum, &counts, &err), 0);
    assert_near(sum, 1 + 2 + 4 + 8 + 16, 0);
    assert_memory_equal(&counts, (&(struct run_log_counts){4, 6, 3, 1}), sizeof(counts));

    query.start = 200;
    assert_int_equal(run_log_read(&query, add_joules, &sum, NULL, &err), 0);
    assert_near(sum, 31, 0);

    query.start = 0;
    assert_int_equal(unlink(path), 0);
    assert_int_equal(run_log_read(&query, add_joules, &sum, NULL, &err), 0);
    assert_near(sum, 31 + 4 + 8 + 16, 0);

    assert_int_equal(truncate(tree_file(&tree, "/jobs[1].log-20270101.gz"), 30), 0);
    assert_int_equal(run_log_read(&query, add_joules, &sum, NULL, &err), -1);
    assert_contains(err.text, "20270101.gz");
    free(path);
    tree_remove(&tree);
}

TEST(markers_are_no_figures)
{
    assert_near(tres_figure("1=4,13=9,3=1200", 3).value, 1200, 0);
    assert_false(tres_figure("1=4,3=18446744073709551614", 3).known);
    assert_false(tres_figure("3=4294967294", 3).known);
    assert_false(tres_figure("1=4,3", 3).known);
    assert_false(tres_figure("0=4", 0).known);
}

/* With `metered` negative, as a site without the TRES has it. */
static struct run_step step_of(uint32_t number, double joules, double metered)
{
    struct run_step step = {.number = number, .has_usage = true, .usage.joules = sj_known(joules)};

    if (metered >= 0)
        step.usage.tres[SJ_TRES_METERED_SECONDS] = sj_known(metered);
    usage_drop_unmeasured(&step.usage);
    return step;
}

/* A run of 1000 s. `joules` is negative for absent. */
static bool judged(uint32_t nodes, double job_row, const struct run_step *steps, size_t count,
                   double joules, enum run_coverage coverage, enum run_reason reason)
{
    struct evidence evidence = {.job_row_joules = sj_known(job_row)};
    struct run run = run_blank();

    run.start = run.energy_start = 1000;
    run.end = 2000;
    run.nodes = nodes;
    run.allocated_node_seconds = 1000.0 * nodes;
    for (size_t i = 0; i < count; i++)
        evidence_add(&evidence, &steps[i]);
    run_judge(&run, &evidence);
    assert_near(run.usage.joules.known ? run.usage.joules.value : -1, joules, 0);
    assert_int_equal(run.coverage, coverage);
    assert_int_equal(run.reason, reason);
    return run.settled;
}

TEST(the_extern_step_has_the_energy)
{
    struct run_step step = step_of(SLURM_EXTERN_CONT, 500, 996);

    assert_true(judged(1, 0, &step, 1, 500, RUN_MEASURED, RUN_NO_REASON));
    step.usage.tres[SJ_TRES_ESTIMATED] = sj_known(6);
    judged(1, 0, &step, 1, 500, RUN_ESTIMATED, RUN_NO_REASON);
    step = step_of(SLURM_EXTERN_CONT, 500, 149000);
    judged(150, 500, &step, 1, 500, RUN_PARTIAL, RUN_NO_SENSOR);
    step = step_of(SLURM_EXTERN_CONT, 0, 1000);
    judged(1, 0, &step, 1, 0, RUN_MEASURED, RUN_NO_REASON);
    step = step_of(SLURM_EXTERN_CONT, 0, -1);
    assert_true(judged(1, 0, &step, 1, -1, RUN_UNMEASURED, RUN_NO_SENSOR));
    step.has_usage = false;
    assert_false(judged(1, 0, &step, 1, -1, RUN_UNMEASURED, RUN_NO_USAGE));
}

TEST(without_it_no_joule_counts_twice)
{
    struct run_step ours[] = {step_of(SLURM_BATCH_SCRIPT, 100, 1000), step_of(0, 300, 900)};
    struct run_step theirs[] = {step_of(SLURM_BATCH_SCRIPT, 400, -1), step_of(0, 300, -1)};

    assert_true(judged(1, 300, ours, 2, 400, RUN_PARTIAL, RUN_NO_EXTERN));
    judged(1, 300, theirs, 2, 400, RUN_PARTIAL, RUN_NO_EXTERN);
    assert_true(judged(1, 300, NULL, 0, 300, RUN_MEASURED, RUN_STEPS_PURGED));
}

TEST(steps_count_when_the_extern_step_never_reports)
{
    struct run_step steps[] = {{.number = SLURM_EXTERN_CONT}, step_of(0, 300, 900)};

    assert_false(judged(1, 0, steps, 2, 300, RUN_PARTIAL, RUN_NO_USAGE));
}

/* It held ten nodes for 1000 s, and gave nine up at the very end. */
static struct run shrunk(struct evidence evidence, const struct run_step *steps, size_t count)
{
    struct run run = run_blank();

    run.energy_start = 1000;
    run.start = run.end = 2000;
    run.nodes = 1;
    run.allocated_node_seconds = 1000.0 * (evidence.most_nodes = 10);
    for (size_t i = 0; i < count; i++)
        evidence_add(&evidence, &steps[i]);
    run_judge(&run, &evidence);
    assert_int_equal(run.reason, RUN_SHRUNK);
    return run;
}

TEST(giving_up_nodes_does_not_give_up_their_energy)
{
    struct run_step steps[] = {step_of(SLURM_EXTERN_CONT, 500, 1000), step_of(0, 7001, 9000)};
    struct run run = shrunk((struct evidence){.job_row_joules = sj_known(500)}, NULL, 0);

    assert_near(run.usage.joules.value, 5000, 0);
    assert_near(run.usage.tres[SJ_TRES_ESTIMATED].value, 4500, 0);
    assert_int_equal(run.coverage, RUN_ESTIMATED);

    steps[0].lacks_a_node = true;
    steps[0].usage.tres[SJ_PART_CPU] = sj_known(400);
    steps[0].usage.tres[SJ_PART_DRAM] = sj_known(100);
    run = shrunk((struct evidence){0}, steps, 2);
    assert_near(run.usage.joules.value, 7001, 0);
    assert_near(run.usage.tres[SJ_PART_CPU].value + run.usage.tres[SJ_PART_DRAM].value, 7001, 0);
    assert_false(run.usage.tres[SJ_PART_GPU].known);
    assert_int_equal(run.coverage, RUN_ESTIMATED);

    steps[0] = step_of(SLURM_EXTERN_CONT, 5000, 10000); /* should Slurm keep them all */
    assert_near(shrunk((struct evidence){0}, steps, 1).usage.joules.value, 5000, 0);

    steps[0] = step_of(SLURM_EXTERN_CONT, 0, -1); /* the last node has no sensor */
    run = shrunk((struct evidence){0}, steps, 2);
    assert_near(run.usage.joules.value, 7001, 0);
    assert_int_equal(run.coverage, RUN_PARTIAL);
}

TEST(a_requeue_after_the_end_does_not_move_the_energy)
{
    struct run_step step = step_of(SLURM_EXTERN_CONT, 500, 100);
    struct evidence evidence = {0};
    struct run run = run_blank();

    run.state = "REQUEUED";
    run.start = run.energy_start = 1000;
    run.allocated_node_seconds = run.elapsed_seconds = 400;
    run.end = 1400;
    run.nodes = 1;
    step.end = 1100;
    evidence_add(&evidence, &step);
    run_judge(&run, &evidence);
    assert_int_equal(run.end, 1100);
    assert_int_equal(run.elapsed_seconds, 100);
    assert_int_equal(run.coverage, RUN_MEASURED);
}

static void offer(struct choice *choice, time_t start, double restarts, double joules)
{
    struct run run = run_blank();

    run.job_id = 7;
    run.submit = run.start = run.energy_start = start;
    run.end = start + 100;
    run.restarts = sj_known(restarts);
    run.usage.joules = (struct sj_maybe){joules > 0, joules};
    run.coverage = run_whole_coverage(&run.usage);
    run.reason = joules > 0 ? RUN_NO_REASON : RUN_NO_USAGE;
    choice_offer(&run, choice);
}

TEST(a_sum_is_of_the_newest_job_with_the_id)
{
    struct choice choice = {0};

    assert_true(job_id_parse(&choice.id, " 7\r\n"));
    offer(&choice, 9000000, 2, 3000);
    offer(&choice, 1000, 0, 50);
    offer(&choice, 8000000, 0, 1000);
    offer(&choice, 8500000, 1, 0);
    choice_settle(&choice);
    struct run sum = sum_of(&choice, 0);
    assert_near(sum.usage.joules.value, 4000, 0);
    assert_near(sum.average_watts.value, 20, 0);
    assert_int_equal(sum.coverage, RUN_PARTIAL);
    assert_int_equal(sum.end, 9000100);
    choice_clear(&choice);
}

TEST(ids_are_as_in_sacct)
{
    static const char *const bad[] = {"",    "0",     "-1",  "1_",         "1.",
                                      "1.x", "1_2+3", "1 2", "4294967296", NULL};
    struct job_id id;

    assert_true(job_id_parse(&id, "12_0.Batch") && id.task.known);
    assert_string_equal(id.step, "batch");
    assert_true(job_id_parse(&id, "12+1.03") && id.offset.value == 1);
    assert_string_equal(id.step, "3");
    for (const char *const *text = bad; *text; text++)
        assert_false(job_id_parse(&id, *text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_of_version_1_is_read_whole),
        cmocka_unit_test(a_record_cut_anywhere_is_torn),
        cmocka_unit_test(other_spellings_of_json_read_the_same),
        cmocka_unit_test(a_name_of_any_bytes_makes_one_valid_line),
        cmocka_unit_test(a_log_loses_only_its_torn_lines),
        cmocka_unit_test(markers_are_no_figures),
        cmocka_unit_test(the_extern_step_has_the_energy),
        cmocka_unit_test(without_it_no_joule_counts_twice),
        cmocka_unit_test(steps_count_when_the_extern_step_never_reports),
        cmocka_unit_test(giving_up_nodes_does_not_give_up_their_energy),
        cmocka_unit_test(a_requeue_after_the_end_does_not_move_the_energy),
        cmocka_unit_test(a_sum_is_of_the_newest_job_with_the_id),
        cmocka_unit_test(ids_are_as_in_sacct),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
