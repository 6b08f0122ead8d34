/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys of written runs, appended to one file for each range of job ids. */
#include "recorder/written.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/root.h"
#include "base/units.h"

#define PREFIX "written-"
#define IDS_PER_FILE 4096

struct name {
    char text[24];
};

/* The file that was read last. */
struct written {
    struct name name;
    struct keys keys; /* in order, without those that were revoked */
};

int keys_add(struct keys *keys, struct key key, struct sj_error *err)
{
    if (keys->count == keys->room) {
        size_t room = sj_max(2 * keys->room, 256);
        struct key *grown = reallocarray(keys->keys, room, sizeof(key));
        if (!grown)
            return sj_errprintf(err, "out of memory");
        keys->keys = grown;
        keys->room = room;
    }
    keys->keys[keys->count++] = key;
    return 0;
}

void keys_free(struct keys *keys)
{
    free(keys->keys);
    *keys = (struct keys){0};
}

static int order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

int key_compare(const void *left, const void *right)
{
    const struct key *a = left, *b = right;

    return a->job_id != b->job_id ? order(a->job_id, b->job_id) : order(a->submit, b->submit);
}

/* A revocation has the stamp of what it revokes. */
static int by_run_and_age(const void *left, const void *right)
{
    const struct key *a = left, *b = right;
    int runs = key_compare(a, b), stamps = order(a->stamp, b->stamp);

    if (runs)
        return runs;
    return stamps ? stamps : order(a->revoked, b->revoked);
}

static void keep_valid(struct keys *keys)
{
    size_t kept = 0;

    if (keys->count)
        qsort(keys->keys, keys->count, sizeof(struct key), by_run_and_age);
    for (size_t i = 0; i < keys->count; i++) {
        const struct key *key = &keys->keys[i];
        if (!key->revoked && (i + 1 == keys->count || key_compare(key, key + 1)))
            keys->keys[kept++] = *key;
    }
    keys->count = kept;
}

static struct name name_for(uint32_t job_id)
{
    struct name name;

    snprintf(name.text, sizeof(name.text), PREFIX "%u", job_id / IDS_PER_FILE);
    return name;
}

static int load(struct written *written, const char *name, struct sj_error *err)
{
    struct key key;
    int rc = 0;

    if (strcmp(written->name.text, name) == 0)
        return 0;
    written->name = (struct name){0};
    written->keys.count = 0;
    FILE *file = fopen(name, "re");
    while (file && !rc && fread(&key, sizeof(key), 1, file) == 1)
        rc = keys_add(&written->keys, key, err);
    if (file ? ferror(file) : errno != ENOENT)
        rc = sj_errprintf(err, "cannot read its file %s: %m", name);
    if (file)
        fclose(file);
    keep_valid(&written->keys);
    if (!rc)
        snprintf(written->name.text, sizeof(written->name.text), "%s", name);
    return rc;
}

struct written *written_create(void)
{
    return calloc(1, sizeof(struct written));
}

void written_destroy(struct written *written)
{
    if (written)
        keys_free(&written->keys);
    free(written);
}

int written_has(struct written *written, uint32_t job_id, int64_t submit, struct sj_error *err)
{
    struct key key = {.job_id = job_id, .submit = submit};

    if (load(written, name_for(job_id).text, err) < 0)
        return -1;
    return written->keys.count &&
           bsearch(&key, written->keys.keys, written->keys.count, sizeof(key), key_compare);
}

int written_count(struct written *written, uint32_t job_id, struct sj_error *err)
{
    int count = 0;

    if (load(written, name_for(job_id).text, err) < 0)
        return -1;
    for (size_t i = 0; i < written->keys.count; i++)
        count += written->keys.keys[i].job_id == job_id;
    return count;
}

/* Over any key that was cut short. */
static int append(const struct key *keys, size_t count, struct sj_error *err)
{
    const off_t size = sizeof(*keys);
    struct name name = name_for(keys->job_id);
    int fd = open(name.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct stat file;
    bool done = fd >= 0 && fstat(fd, &file) == 0;

    if (done) {
        errno = ENOSPC; /* what a short write means */
        done =
            pwrite(fd, keys, count * size, file.st_size / size * size) == (ssize_t)(count * size) &&
            fsync(fd) == 0;
    }
    sj_close(fd);
    return done ? 0 : sj_errprintf(err, "cannot write %s in StateSaveLocation: %m", name.text);
}

int written_put(struct written *written, const struct key *keys, size_t count, struct sj_error *err)
{
    written->name = (struct name){0};
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count &&
               keys[next].job_id / IDS_PER_FILE == keys[first].job_id / IDS_PER_FILE)
            next++;
        if (append(keys + first, next - first, err) < 0)
            return -1;
    }
    return 0;
}

static int add_since(struct written *written, const char *name, int64_t stamp, struct keys *keys,
                     struct sj_error *err)
{
    int rc = load(written, name, err);

    for (size_t i = 0; !rc && i < written->keys.count; i++)
        if (written->keys.keys[i].stamp >= stamp)
            rc = keys_add(keys, written->keys.keys[i], err);
    return rc;
}

static bool changed_before(const char *name, int64_t time)
{
    struct stat file;

    return stat(name, &file) == 0 && file.st_mtime < time;
}

int written_since(struct written *written, int64_t stamp, struct keys *keys, struct sj_error *err)
{
    const int64_t clock_skew = 86400; /* a file server sets the times */
    glob_t files = {0};
    int rc = 0;

    glob(PREFIX "*", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; !rc && i < files.gl_pathc; i++)
        if (!changed_before(files.gl_pathv[i], stamp / 1000 - clock_skew))
            rc = add_since(written, files.gl_pathv[i], stamp, keys, err);
    globfree(&files);
    keep_valid(keys);
    return rc;
}

void written_prune(struct written *written, int64_t time)
{
    glob_t files = {0};

    written->name = (struct name){0};
    glob(PREFIX "*", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        if (changed_before(files.gl_pathv[i], time))
            unlink(files.gl_pathv[i]);
    globfree(&files);
}
