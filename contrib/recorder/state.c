/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's state, and the plugin's notes. */
#include "recorder/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/root.h"
#include "base/units.h"
#include "recorder/protocol.h"

/* The marks, then the tasks. */
#define STATE "state"
#define EMPTY_NOTES_AT_BYTES 65536
#define RETRACE_SECONDS (7 * INT64_C(86400))

static int append(struct state *state, struct task task, struct sj_error *err)
{
    if (state->ntasks == state->room) {
        size_t room = sj_max(2 * state->room, 256);
        struct task *tasks = reallocarray(state->tasks, room, sizeof(*tasks));
        if (!tasks)
            return sj_errprintf(err, "out of memory");
        state->tasks = tasks;
        state->room = room;
    }
    state->tasks[state->ntasks++] = task;
    return 0;
}

int state_add(struct state *state, uint32_t job_id, int64_t since, struct sj_error *err)
{
    return append(state, (struct task){.job_id = job_id, .since = since}, err);
}

/* Records begin with the plugin's first note: the site's earlier history is left out. */
static int64_t beginning(void)
{
    struct recorder_note first;
    int64_t now = time(NULL);
    int fd = open(RECORDER_NOTES, O_RDONLY | O_CLOEXEC);
    bool noted = fd >= 0 && read(fd, &first, sizeof(first)) == sizeof(first) && first.job_id;

    sj_close(fd);
    return (noted && first.time < now ? first.time : now) - NOTE_SLACK_SECONDS;
}

static int begin_at(struct state *state, int64_t time, struct sj_error *err)
{
    state->marks = (struct marks){.floor = time, .swept = time};
    state->ntasks = 0;
    return state_save(state, err);
}

int state_load(struct state *state, sj_log_fn log, struct sj_error *err)
{
    FILE *file = fopen(STATE, "re");
    struct task task;
    int rc = 0;

    *state = (struct state){0};
    if (!file)
        return errno == ENOENT ? begin_at(state, beginning(), err)
                               : sj_errprintf(err, "cannot read its file " STATE ": %m");
    bool whole = fread(&state->marks, sizeof(state->marks), 1, file) == 1;
    while (whole && !rc && fread(&task, sizeof(task), 1, file) == 1) {
        task.due = 0;
        rc = append(state, task, err);
    }
    if (ferror(file))
        rc = sj_errprintf(err, "cannot read its file " STATE ": %m");
    whole &= ftell(file) == (long)(sizeof(state->marks) + state->ntasks * sizeof(task));
    fclose(file);
    if (rc < 0 || (whole && state->marks.floor > 0 && state->marks.swept > 0))
        return rc;
    sj_logf(log, SJ_LOG_ERROR,
            "StateSaveLocation/" RECORDER_FOLDER "/" STATE " is damaged; "
            "looking through the last week in slurmdbd for runs without a record");
    return begin_at(state, time(NULL) - RETRACE_SECONDS, err);
}

/* A rename lasts only once its folder is synced. */
static int sync_folder(struct sj_error *err)
{
    int fd = open(".", O_RDONLY | O_CLOEXEC);
    bool synced = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);

    sj_close(fd);
    return synced ? 0 : sj_errprintf(err, "cannot sync " RECORDER_FOLDER ": %m");
}

int state_save(const struct state *state, struct sj_error *err)
{
    size_t task_bytes = state->ntasks * sizeof(struct task);
    char *image = malloc(sizeof(state->marks) + task_bytes);

    if (!image)
        return sj_errprintf(err, "out of memory");
    memcpy(image, &state->marks, sizeof(state->marks));
    if (task_bytes)
        memcpy(image + sizeof(state->marks), state->tasks, task_bytes);
    int rc = sj_replace_file(STATE, image, sizeof(state->marks) + task_bytes, 0600, NULL);
    if (rc < 0)
        sj_errprintf(err, "cannot write in StateSaveLocation/" RECORDER_FOLDER ": %m");
    free(image);
    return rc < 0 ? rc : sync_folder(err);
}

void state_free(struct state *state)
{
    free(state->tasks);
    *state = (struct state){0};
}

/* The state goes first: a note that is taken twice does no harm. */
static int empty_notes(struct state *state, int fd, struct sj_error *err)
{
    int64_t taken = state->marks.notes_taken;
    struct stat file;

    if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return 0;
    if (fstat(fd, &file) < 0 || file.st_size != taken)
        return 0;
    state->marks.notes_taken = 0;
    if (state_save(state, err) == 0 &&
        (ftruncate(fd, 0) == 0 || sj_errprintf(err, "cannot empty its notes: %m") == 0))
        return 0;
    state->marks.notes_taken = taken;
    return -1;
}

static int take_from(struct state *state, int fd, size_t limit, struct sj_error *err)
{
    struct recorder_note notes[1024];
    struct stat file;

    if (fstat(fd, &file) == 0 && file.st_size < state->marks.notes_taken)
        state->marks.notes_taken = 0;
    ssize_t bytes =
        pread(fd, notes, sj_min(limit, SJ_COUNT(notes)) * sizeof(*notes), state->marks.notes_taken);
    if (bytes < 0)
        return sj_errprintf(err, "cannot read its notes: %m");
    int count = (int)((size_t)bytes / sizeof(*notes));
    for (const struct recorder_note *note = notes; note < notes + count; note++) {
        /* After a power cut, a file can end in zeros. */
        struct task task = {.job_id = note->job_id, .from_note = true, .since = note->time};
        if (note->job_id && append(state, task, err) < 0)
            return -1;
        state->marks.notes_taken += sizeof(*note);
    }
    if (state->marks.notes_taken >= EMPTY_NOTES_AT_BYTES && empty_notes(state, fd, err) < 0)
        return -1;
    return count;
}

int state_take_notes(struct state *state, size_t limit, struct sj_error *err)
{
    int fd = open(RECORDER_NOTES, O_RDWR | O_CLOEXEC);

    if (fd < 0)
        return errno == ENOENT ? 0 : sj_errprintf(err, "cannot read its notes: %m");
    int count = take_from(state, fd, limit, err);
    sj_close(fd);
    return count;
}
