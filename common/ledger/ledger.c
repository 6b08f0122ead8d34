/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The shared file, its locks and its two copies of the book. */
#include "ledger/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/guard.h"

/* Raise this with any change to what lies in the file. The name holds it, and the size as a
 * second guard, so steps that started before an upgrade finish on the file that they know. */
#define LAYOUT 1
#define MAGIC UINT64_C(0x0A656C756F6A73)
#define NO_SLOT UINT_MAX

struct file {
    uint64_t magic;
    _Atomic uint64_t id;
    _Atomic uint64_t generation; /* books[generation % 2] is the published one */
    struct sj_book books[2];
    struct sj_desk desk;
};

struct sj_ledger {
    int fd;
    struct file *file;
    /* The kernel reports only other handles' locks. */
    _Atomic unsigned own_slot;
    _Atomic bool own_meter, own_resident;
};

/* The file appears whole or not at all, with its memory allocated: a write to a hole on a full
 * /run would kill the daemon with SIGBUS. */
static int create(const char *folder, const char *path, struct sj_error *err)
{
    uint64_t head[2] = {MAGIC, sj_now_ns()};
    char draft[PATH_MAX];
    int rc = 0;

    if (sj_make_folders(folder, err) < 0)
        return -1;
    if (getrandom(&head[1], sizeof(head[1]), GRND_NONBLOCK) < 0)
        head[1] ^= (uint64_t)time(NULL) << 32;
    snprintf(draft, sizeof(draft), "%s/draft.XXXXXX", folder);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0 || (errno = posix_fallocate(fd, 0, sizeof(struct file))) ||
        pwrite(fd, head, sizeof(head), 0) != sizeof(head) ||
        (link(draft, path) < 0 && errno != EEXIST))
        rc = sj_errprintf(err, "cannot create %s: %m", path);
    if (fd >= 0)
        unlink(draft);
    sj_close(fd);
    return rc;
}

static bool is_whole(int fd)
{
    struct stat status;
    uint64_t magic = 0;

    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0 &&
           status.st_uid == getuid() && !(status.st_mode & 077) &&
           status.st_size == sizeof(struct file) &&
           pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) && magic == MAGIC;
}

static int open_file(const char *folder, struct sj_error *err)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/ledger-%d-%zx", folder, LAYOUT, sizeof(struct file));
    for (int attempt = 0; attempt < 3; attempt++) {
        int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
        if (fd < 0 && errno != ENOENT)
            return sj_errprintf(err, "%s: %m", path);
        if (fd >= 0 && is_whole(fd))
            return fd;
        /* Replaced and never truncated, since others may have it mapped. */
        if (fd >= 0)
            unlink(path);
        sj_close(fd);
        if (create(folder, path, err) < 0)
            return -1;
    }
    errno = EINVAL;
    return sj_errprintf(err, "%s: damaged, and cannot be replaced", path);
}

static struct sj_ledger *map_file(int fd, struct sj_error *err)
{
    struct sj_ledger *ledger = calloc(1, sizeof(*ledger));
    void *map =
        ledger ? mmap(NULL, sizeof(struct file), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : NULL;

    if (!ledger || map == MAP_FAILED) {
        sj_errprintf(err, "cannot map the ledger: %m");
        sj_close(fd);
        free(ledger);
        return NULL;
    }
    /* A child on its way to becoming a user's task must not be able to write here. */
    madvise(map, sizeof(struct file), MADV_DONTFORK);
    sj_guard(map, sizeof(struct file));
    ledger->fd = fd;
    ledger->file = map;
    ledger->own_slot = NO_SLOT;
    return ledger;
}

struct sj_ledger *sj_ledger_open(const char *folder, struct sj_error *err)
{
    int fd = open_file(folder, err);

    return fd < 0 ? NULL : map_file(fd, err);
}

struct sj_ledger *sj_ledger_open_private(struct sj_error *err)
{
    int fd = memfd_create("ledger", MFD_CLOEXEC);

    if (fd >= 0 && write(fd, &(uint64_t){MAGIC}, sizeof(uint64_t)) > 0 &&
        ftruncate(fd, sizeof(struct file)) == 0)
        return map_file(fd, err);
    sj_errprintf(err, "cannot make a ledger: %m");
    sj_close(fd);
    return NULL;
}

static int set_lock(const struct sj_ledger *ledger, short type, unsigned lock, off_t length)
{
    struct flock range = {.l_type = type, .l_start = lock, .l_len = length};

    return fcntl(ledger->fd, F_OFD_SETLK, &range);
}

void sj_ledger_close(struct sj_ledger *ledger)
{
    if (!ledger)
        return;
    /* A child between fork and exec would otherwise keep the locks. */
    set_lock(ledger, F_UNLCK, 0, 0);
    sj_unguard(ledger->file);
    munmap(ledger->file, sizeof(struct file));
    sj_close(ledger->fd);
    free(ledger);
}

bool sj_ledger_is_intact(const struct sj_ledger *ledger)
{
    return is_whole(ledger->fd) && ledger->file->magic == MAGIC;
}

bool sj_ledger_has_rival(const struct sj_ledger *ledger, const char *folder)
{
    char pattern[PATH_MAX];
    struct stat own, other;
    glob_t found;
    bool any = false;

    snprintf(pattern, sizeof(pattern), "%s/ledger-*", folder);
    if (fstat(ledger->fd, &own) < 0 || glob(pattern, 0, NULL, &found) != 0)
        return false;
    for (size_t i = 0; !any && i < found.gl_pathc; i++) {
        struct flock whole = {.l_type = F_WRLCK};
        int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
        any = fd >= 0 && fstat(fd, &other) == 0 && other.st_ino != own.st_ino &&
              fcntl(fd, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
        sj_close(fd);
    }
    globfree(&found);
    return any;
}

void sj_ledger_change_id(struct sj_ledger *ledger)
{
    ledger->file->id++;
}

uint64_t sj_ledger_id(const struct sj_ledger *ledger)
{
    return ledger->file->id;
}

struct sj_desk *sj_ledger_desk(const struct sj_ledger *ledger)
{
    return &ledger->file->desk;
}

uint32_t sj_ledger_slots_in_use(const struct sj_ledger *ledger)
{
    return (uint32_t)sj_min(ledger->file->desk.nslots, SJ_MAX_STEPS);
}

static void note_lock(struct sj_ledger *ledger, unsigned lock, bool held)
{
    if (lock == SJ_LOCK_METER)
        ledger->own_meter = held;
    else if (lock == SJ_LOCK_RESIDENT)
        ledger->own_resident = held;
    else
        ledger->own_slot = held ? lock : NO_SLOT;
}

bool sj_ledger_lock(struct sj_ledger *ledger, unsigned lock)
{
    if (set_lock(ledger, F_WRLCK, lock, 1) < 0)
        return false;
    note_lock(ledger, lock, true);
    return true;
}

void sj_ledger_unlock(struct sj_ledger *ledger, unsigned lock)
{
    note_lock(ledger, lock, false);
    set_lock(ledger, F_UNLCK, lock, 1);
}

bool sj_ledger_is_locked(const struct sj_ledger *ledger, unsigned lock)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = lock, .l_len = 1};

    if (lock == ledger->own_slot || (lock == SJ_LOCK_METER && ledger->own_meter) ||
        (lock == SJ_LOCK_RESIDENT && ledger->own_resident))
        return true;
    return fcntl(ledger->fd, F_OFD_GETLK, &range) < 0 || range.l_type != F_UNLCK;
}

void sj_ledger_publish(struct sj_ledger *ledger, const struct sj_book *book)
{
    struct file *file = ledger->file;
    uint64_t next = file->generation + 1;

    /* A reader who sees any of these writes must also see the flip that retired this copy. */
    atomic_thread_fence(memory_order_seq_cst);
    sj_book_copy(&file->books[next % 2], book);
    file->generation = next;
}

uint64_t sj_ledger_read(const struct sj_ledger *ledger,
                        void (*copy)(const struct sj_book *book, void *arg), void *arg)
{
    static struct sj_book blank;
    struct file *file = ledger->file;
    uint64_t generation;

    do {
        generation = file->generation;
        copy(file->magic == MAGIC ? &file->books[generation % 2] : &blank, arg);
        atomic_thread_fence(memory_order_acquire);
    } while (generation != file->generation);
    return generation;
}

static void copy_book(const struct sj_book *book, void *copy)
{
    sj_book_copy(copy, book);
}

void sj_ledger_copy_book(const struct sj_ledger *ledger, struct sj_book *copy)
{
    sj_ledger_read(ledger, copy_book, copy);
}
