/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Posting a snapshot, and reading it back. */
#include "ledger/bulletin.h"

#include <endian.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Raise this with any change to struct sj_snapshot. */
#define LAYOUT ((uint64_t)sizeof(struct sj_snapshot) << 8 | 1)
/* Longer than it takes an extern step to stand in for slurmd. */
#define STALE_NS (8 * SJ_SECOND)
#define READ_ATTEMPTS 4

/* Files are rewritten in place, which is far cheaper than replacing them. The sum shows a reader
 * that it met a write. */
struct header {
    uint64_t layout, as_of_ns, bytes, sum;
};

struct sj_bulletin {
    int folder;
    char node[128];
    size_t nusers;
    uint32_t users[SJ_MAX_JOBS]; /* who has a file, ascending */
    struct sj_snapshot snapshot;
};

static uint64_t checksum(const void *data, size_t bytes)
{
    uint64_t sum = bytes, word;

    for (size_t at = 0; at + sizeof(word) <= bytes; at += sizeof(word)) {
        memcpy(&word, (const char *)data + at, sizeof(word));
        sum = ((sum << 7 | sum >> 57) ^ word) * UINT64_C(0x100000001B3);
    }
    return sum;
}

static int by_number(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static int by_user(const void *a, const void *b)
{
    const struct sj_snapshot_job *first = a, *second = b;

    return first->uid != second->uid ? by_number(&first->uid, &second->uid)
                                     : by_number(&first->id, &second->id);
}

struct sj_bulletin *sj_bulletin_create(const char *folder, const char *node)
{
    struct sj_bulletin *bulletin = calloc(1, sizeof(*bulletin));
    struct sj_root *root = sj_root_create(folder, NULL);

    if (!bulletin || !root || (bulletin->folder = sj_root_open(root, ".")) < 0) {
        sj_root_destroy(root);
        free(bulletin);
        return NULL;
    }
    snprintf(bulletin->node, sizeof(bulletin->node), "%s", node);
    struct sj_names left_over = sj_root_list(root, "jobs.*", ".");
    for (size_t i = 0; i < left_over.count; i++)
        unlinkat(bulletin->folder, left_over.names[i], 0);
    sj_names_free(&left_over);
    sj_root_destroy(root);
    return bulletin;
}

void sj_bulletin_destroy(struct sj_bulletin *bulletin)
{
    if (bulletin)
        sj_close(bulletin->folder);
    free(bulletin);
}

void sj_let_user_read(int fd, uint32_t uid)
{
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } acl = {{htole32(POSIX_ACL_XATTR_VERSION)},
             {{htole16(ACL_USER_OBJ), htole16(ACL_READ | ACL_WRITE), 0},
              {htole16(ACL_USER), htole16(ACL_READ), htole32(uid)},
              {htole16(ACL_GROUP_OBJ), 0, 0},
              {htole16(ACL_MASK), htole16(ACL_READ), 0},
              {htole16(ACL_OTHER), 0, 0}}};

    fsetxattr(fd, "system.posix_acl_access", &acl, sizeof(acl), 0);
}

/* A new file is opened to `reader`, or with -1 to everyone. */
static bool post(const struct sj_bulletin *bulletin, const char *name, int64_t reader, void *data,
                 size_t bytes)
{
    const int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW;
    struct header header = {LAYOUT, bulletin->snapshot.as_of_ns, bytes, checksum(data, bytes)};
    struct iovec pieces[] = {{&header, sizeof(header)}, {data, bytes}};
    int fd = openat(bulletin->folder, name, flags);

    if (fd < 0 && (fd = openat(bulletin->folder, name, flags | O_CREAT | O_EXCL, 0600)) >= 0) {
        if (reader < 0)
            fchmod(fd, 0644);
        else if (reader > 0)
            sj_let_user_read(fd, (uint32_t)reader);
    }
    bool posted = fd >= 0 && pwritev(fd, pieces, 2, 0) > 0;
    sj_close(fd);
    return posted;
}

static void name_jobs_file(char name[32], uint32_t uid)
{
    snprintf(name, 32, uid ? "jobs.%u" : "jobs", uid);
}

static void post_users(struct sj_bulletin *bulletin)
{
    struct sj_snapshot_job *jobs = bulletin->snapshot.jobs, *end = jobs + bulletin->snapshot.njobs;
    uint32_t users[SJ_MAX_JOBS];
    size_t nusers = 0;
    char name[32];

    for (struct sj_snapshot_job *first = jobs, *next = jobs; first < end; first = next) {
        while (next < end && next->uid == first->uid)
            next++;
        name_jobs_file(name, first->uid);
        if (first->uid &&
            post(bulletin, name, first->uid, first, (size_t)(next - first) * sizeof(*jobs)))
            users[nusers++] = first->uid;
    }
    for (size_t i = 0; i < bulletin->nusers; i++) {
        if (bsearch(&bulletin->users[i], users, nusers, sizeof(*users), by_number))
            continue;
        name_jobs_file(name, bulletin->users[i]);
        unlinkat(bulletin->folder, name, 0);
    }
    memcpy(bulletin->users, users, nusers * sizeof(*users));
    bulletin->nusers = nusers;
}

void sj_bulletin_post(struct sj_bulletin *bulletin, const struct sj_book *book)
{
    struct sj_snapshot *snapshot = &bulletin->snapshot;

    sj_snapshot_take(snapshot, book, bulletin->node);
    qsort(snapshot->jobs, snapshot->njobs, sizeof(*snapshot->jobs), by_user);
    post(bulletin, "jobs", 0, snapshot->jobs, snapshot->njobs * sizeof(*snapshot->jobs));
    post_users(bulletin);
    snapshot->njobs = 0;
    post(bulletin, "figures", -1, snapshot,
         offsetof(struct sj_snapshot, sensors) + snapshot->nsensors * sizeof(*snapshot->sensors));
}

/* The number of bytes, or -1. */
static ssize_t fetch(const struct sj_root *root, const char *folder, const char *name, void *data,
                     size_t capacity)
{
    int fd = sj_root_open(root, "%s/%s", folder, name);
    ssize_t bytes = -1;

    for (int attempt = 0; fd >= 0 && bytes < 0 && attempt < READ_ATTEMPTS; attempt++) {
        struct header header = {0};
        struct iovec pieces[] = {{&header, sizeof(header)}, {data, capacity}};
        ssize_t length = preadv(fd, pieces, 2, 0) - (ssize_t)sizeof(header);
        if (length < 0 || header.layout != LAYOUT || header.as_of_ns + STALE_NS < sj_now_ns())
            break;
        if (header.bytes <= (size_t)length && header.sum == checksum(data, header.bytes))
            bytes = (ssize_t)header.bytes;
        else
            usleep(1000);
    }
    sj_close(fd);
    return bytes;
}

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

/* Below --root the file may be anyone's. */
static bool is_in_range(struct sj_snapshot_sensor *sensor)
{
    TERMINATE(sensor->device.name);
    TERMINATE(sensor->device.key);
    TERMINATE(sensor->device.product);
    TERMINATE(sensor->device.board);
    return (unsigned)sensor->kind < SJ_KINDS && (unsigned)sensor->source < SJ_SOURCES &&
           sensor->device.nnodes <= SJ_MAX_DEVICE_NODES && sensor->health.nowners <= SJ_MAX_OWNERS;
}

bool sj_bulletin_read(struct sj_snapshot *snapshot, const struct sj_root *root, const char *folder,
                      bool jobs, uid_t reader)
{
    ssize_t bytes = fetch(root, folder, "figures", snapshot, offsetof(struct sj_snapshot, jobs));
    char name[32];

    if (bytes < 0 || snapshot->nsensors > SJ_MAX_CHANNELS)
        return false;
    TERMINATE(snapshot->node);
    for (uint32_t i = 0; i < snapshot->nsensors; i++)
        if (!is_in_range(&snapshot->sensors[i]))
            return false;
    /* A service may be given the right to read root's file without being root. */
    bytes = jobs ? fetch(root, folder, "jobs", snapshot->jobs, sizeof(snapshot->jobs)) : 0;
    name_jobs_file(name, reader);
    if (bytes < 0)
        bytes = fetch(root, folder, name, snapshot->jobs, sizeof(snapshot->jobs));
    snapshot->njobs = bytes < 0 ? 0 : (uint32_t)((size_t)bytes / sizeof(*snapshot->jobs));
    return true;
}
