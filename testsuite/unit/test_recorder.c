/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder writes each run once, also if it dies or its disk fills at any one write. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recorder/protocol.h"
#include "recorder/recorder.h"
#include "sjoule/runs/line.h"
#include "support/tree.h"
#include "unit/stand_in_slurm.h"
#include "unit/unit.h"

#define DAY 86400L

static struct tree tree;
static char log_path[256];
static struct recorder recorder;

/* The fault comes at this call that changes a file, counting from 1. */
static int countdown;
static enum {
    DIE,
    FILL_DISK,
    COPY_AND_TRUNCATE
} fault;
static bool disk_full;

// NOLINTBEGIN(bugprone-reserved-identifier)
ssize_t __real_write(int fd, const void *data, size_t size);

static void copy_log(void)
{
    FILE *log = fopen("log", "r"), *copy = fopen("log.1", "w");

    assert_non_null(log);
    assert_non_null(copy);
    for (int byte; (byte = getc(log)) != EOF;)
        putc(byte, copy);
    fclose(log);
    fclose(copy);
}

/* Whether to cut this call short. */
static bool strikes(void)
{
    if (!countdown || --countdown)
        return false;
    if (fault == COPY_AND_TRUNCATE)
        copy_log();
    disk_full = fault == FILL_DISK;
    return fault != COPY_AND_TRUNCATE;
}

ssize_t __wrap_write(int fd, const void *data, size_t size)
{
    errno = ENOSPC;
    if (disk_full)
        return -1;
    if (!strikes())
        return __real_write(fd, data, size);
    ssize_t written = size > 1 ? __real_write(fd, data, size / 2) : -1;
    if (fault == DIE)
        _exit(EXIT_SUCCESS);
    return written;
}

/* No test here outlives the page cache, so none waits for a disk. */
int __wrap_fsync(int fd)
{
    (void)fd;
    if (strikes() && fault == DIE)
        _exit(EXIT_SUCCESS);
    return 0;
}

int __wrap_fdatasync(int fd)
{
    return __wrap_fsync(fd);
}
// NOLINTEND(bugprone-reserved-identifier)

static void restart(void)
{
    state_free(&recorder.state);
    written_destroy(recorder.logfile.written);
    recorder =
        (struct recorder){.logfile = {log_path, &recorder.state, written_create(), log_keep}};
    assert_int_equal(state_load(&recorder.state, log_keep, NULL), 0);
}

static int set_up(void **state)
{
    (void)state;
    tree = tree_create();
    snprintf(log_path, sizeof(log_path), "%s/log", tree.path);
    assert_int_equal(chdir(tree.path), 0);
    slurm_reset();
    *log_text = '\0';
    restart();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    assert_int_equal(chdir("/"), 0);
    tree_remove(&tree);
    return 0;
}

static void note(uint32_t job_id)
{
    struct recorder_note note = {.job_id = job_id, .time = time(NULL)};
    FILE *notes = fopen(RECORDER_NOTES, "a");

    assert_non_null(notes);
    fwrite(&note, sizeof(note), 1, notes);
    fclose(notes);
}

static struct stand_in_row *end_job(uint32_t job_id)
{
    note(job_id);
    return slurm_add(job_id, time(NULL) - 1, time(NULL));
}

static void pass(int steps, time_t seconds_each)
{
    struct sj_error err;

    for (; steps--; slurm.ahead_seconds += seconds_each)
        while (recorder_step(&recorder, &err) > 0)
            continue;
}

static int lines_in(const char *name, uint32_t job_id, struct run *last)
{
    FILE *file = fopen(name, "r");
    char line[4096];
    struct run run;
    int count = 0;

    while (file && fgets(line, sizeof(line), file)) {
        if (run_from_line(line, &run) != RUN_LINE_READ || run.job_id != job_id)
            continue;
        count++;
        *last = run;
    }
    if (file)
        fclose(file);
    return count;
}

/* The figures of the last line that lines() counted. */
static struct run found;

static int lines(uint32_t job_id)
{
    return lines_in("log.1", job_id, &found) + lines_in("log", job_id, &found);
}

/* Each of these returns whether the fault struck. */
static bool die_at(int call)
{
    pid_t child = fork();
    int status;

    if (!child) {
        fault = DIE, countdown = call;
        pass(3, 1);
        _exit(EXIT_FAILURE);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    restart();
    return status == 0;
}

static bool die_and_rename_at(int call)
{
    bool struck = die_at(call);

    assert_int_equal(rename("log", "log.1"), 0);
    return struck;
}

static bool die_and_truncate_at(int call)
{
    bool struck = die_at(call);

    copy_log();
    assert_int_equal(truncate("log", 0), 0);
    return struck;
}

static bool fill_disk_at(int call)
{
    fault = FILL_DISK, countdown = call;
    pass(3, 1);
    disk_full = false;
    return !countdown;
}

/* All that is appended after the copy is lost. */
static bool copy_at(int call)
{
    fault = COPY_AND_TRUNCATE, countdown = call;
    pass(3, 1);
    if (!countdown)
        assert_int_equal(truncate("log", 0), 0);
    return !countdown;
}

static void try_every_call(bool (*fault_at)(int call))
{
    const uint32_t jobs[] = {1, 2, 3, 5000};
    int call = 0;

    for (bool struck = true; struck;) {
        end_job(jobs[0]);
        pass(1, 1);
        for (int i = 1; i < 4; i++)
            end_job(jobs[i]);
        struck = fault_at(++call);
        countdown = 0;
        pass(10, 1);
        for (int i = 0; i < 4; i++)
            if (lines(jobs[i]) != 1)
                fail_msg("call %d: job %u has %d lines", call, jobs[i], lines(jobs[i]));
        assert_int_equal(recorder.state.ntasks, 0);
        tear_down(NULL);
        set_up(NULL);
    }
    assert_true(call > 12);
}

TEST(killed_at_any_write)
{
    try_every_call(die_at);
}

TEST(killed_and_then_rotated)
{
    try_every_call(die_and_rename_at);
    try_every_call(die_and_truncate_at);
}

TEST(disk_fills_at_any_write)
{
    try_every_call(fill_disk_at);
}

TEST(copied_at_any_write_and_truncated_later)
{
    try_every_call(copy_at);
}

TEST(truncation_without_a_copy_doubles_nothing)
{
    end_job(1);
    pass(3, 1);
    assert_int_equal(truncate("log", 0), 0);
    end_job(2);
    pass(3, 1);
    assert_int_equal(lines(1), 0);
    assert_int_equal(lines(2), 1);
}

TEST(sweep_finds_a_run_without_a_note_but_not_earlier_history)
{
    slurm_add(1, time(NULL) - 100, time(NULL) - 60);
    pass(10, 100);
    slurm_add(2, time(NULL) - 1, time(NULL));
    slurm.ahead_seconds += DAY;
    restart();
    pass(3, 1);
    assert_int_equal(lines(1), 0);
    assert_int_equal(lines(2), 1);
}

TEST(usage_is_awaited_while_the_job_completes)
{
    end_job(1)->settled = false;
    slurm.phase = PHASE_COMPLETING;
    pass(100, 30);
    assert_int_equal(lines(1), 0);
    slurm.rows[0].settled = true;
    pass(2, 30);
    assert_int_equal(lines(1), 1);
    assert_true(found.usage.joules.known);
}

TEST(usage_is_given_up_only_when_all_is_delivered)
{
    end_job(1)->settled = false;
    slurm.queued = true;
    pass(100, 30);
    assert_int_equal(lines(1), 0);
    slurm.queued = false;
    pass(4, 30);
    assert_int_equal(lines(1), 1);
    assert_false(found.usage.joules.known);
}

TEST(an_end_that_never_arrives_is_written_once)
{
    note(1);
    note(2);
    slurm_add(2, time(NULL) - 1, 0);
    pass(20, 10);
    slurm.rows[0].end = time(NULL);
    slurm.rows[0].settled = true;
    pass(20, 100);
    for (uint32_t job = 1; job <= 2; job++) {
        assert_int_equal(lines(job), 1);
        assert_int_equal(found.reason, RUN_NOT_IN_DATABASE);
    }
}

TEST(a_job_that_runs_on_after_a_restart_is_not_called_lost)
{
    note(1);
    slurm_add(1, time(NULL) - 1, 0);
    slurm.phase = PHASE_LIVE;
    pass(20, 10);
    assert_int_equal(lines(1), 0);
    assert_int_equal(recorder.state.ntasks, 0);
}

TEST(a_backlog_stays_on_disk)
{
    const uint32_t jobs = 5000;
    struct stat notes;

    slurm.away = true;
    for (uint32_t job = 1; job <= jobs; job++, slurm.ahead_seconds += 60)
        end_job(job);
    pass(20, 1);
    assert_true(recorder.state.ntasks <= BATCH_TASKS);
    slurm.away = false;
    pass(4, 1);
    assert_int_equal(lines(1) + lines(jobs / 2) + lines(jobs), 3);
    assert_int_equal(recorder.state.ntasks, 0);
    assert_int_equal(stat(RECORDER_NOTES, &notes), 0);
    assert_int_equal(notes.st_size, 0);
}

TEST(a_recurring_job_costs_no_more_with_time)
{
    for (int run = 0; run < 150; run++) {
        slurm.rows_read = 0;
        end_job(7);
        pass(2, 1800);
    }
    assert_int_equal(lines(7), 150);
    assert_true(slurm.rows_read < 10);
}

TEST(old_keys_are_forgotten_and_their_runs_not_repeated)
{
    end_job(1);
    pass(3, 1);
    slurm.ahead_seconds += 40 * DAY;
    recorder.state.marks.swept = time(NULL);
    pass(1, 1);
    assert_int_equal(access("written-0", F_OK), -1);
    end_job(1);
    pass(3, 1);
    assert_int_equal(lines(1), 2);
}

TEST(a_damaged_state_is_named_and_loses_nothing)
{
    end_job(1);
    pass(3, 1);
    slurm_add(2, time(NULL) - 1, time(NULL));
    put("state", "damaged");
    restart();
    assert_contains(log_text, "is damaged");
    recorder.state.marks.swept = time(NULL) - 600; /* a week of slices would only take longer */
    pass(3, 1);
    assert_int_equal(lines(1), 1);
    assert_int_equal(lines(2), 1);
}

TEST(a_refused_comment_is_said_once_and_holds_no_record_up)
{
    recorder.comment = true;
    end_job(1);
    end_job(2);
    pass(3, 1);
    assert_int_equal(lines(1) + lines(2), 2);
    assert_int_equal(log_lines(), 1);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(killed_at_any_write),
        CASE(killed_and_then_rotated),
        CASE(disk_fills_at_any_write),
        CASE(copied_at_any_write_and_truncated_later),
        CASE(truncation_without_a_copy_doubles_nothing),
        CASE(sweep_finds_a_run_without_a_note_but_not_earlier_history),
        CASE(usage_is_awaited_while_the_job_completes),
        CASE(usage_is_given_up_only_when_all_is_delivered),
        CASE(an_end_that_never_arrives_is_written_once),
        CASE(a_job_that_runs_on_after_a_restart_is_not_called_lost),
        CASE(a_backlog_stays_on_disk),
        CASE(a_recurring_job_costs_no_more_with_time),
        CASE(old_keys_are_forgotten_and_their_runs_not_repeated),
        CASE(a_damaged_state_is_named_and_loses_nothing),
        CASE(a_refused_comment_is_said_once_and_holds_no_record_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
