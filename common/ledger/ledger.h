/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The node's shared file: slots that steps write, and the book that the meter writes. */
#ifndef SJOULE_LEDGER_LEDGER_H
#define SJOULE_LEDGER_LEDGER_H

#include "base/error.h"
#include "base/thread.h"
#include "ledger/book.h"
#include "machine/cgroup.h"

#define SJ_RUN_FOLDER "/run/sjoule"

#define SJ_MAX_GRES_FILES 62

/* The device files of the GRES that a step holds. */
struct sj_gres {
    uint32_t count;
    uint16_t shards; /* of each device, where it holds shards and not whole ones */
    uint32_t numbers[SJ_MAX_GRES_FILES];
};

/* What a step says of itself. */
struct sj_step_info {
    uint32_t job_id, step_id, uid;
    uint8_t kind;     /* enum sj_step_kind */
    bool whole_node;  /* its job holds every CPU that can be allocated */
    bool whole_cores; /* Slurm allocates no CPU's siblings to others, so it holds them too */
    bool standby;     /* it will take over when there is no meter */
    struct sj_cpuset cpus;
    struct sj_cgroup cgroup;
    struct sj_gres gres;
};

enum sj_slot_state {
    SJ_SLOT_FREE,  /* set by the meter */
    SJ_SLOT_LIVE,  /* set by the step, once it has the slot's lock and has filled it in */
    SJ_SLOT_ENDED, /* set by the step */
};

struct sj_slot {
    _Atomic uint32_t state;
    _Atomic uint32_t asked; /* counts its requests for a settlement */
    _Atomic uint32_t suspended;
    sj_bell bell;    /* wakes its standby thread */
    uint64_t ticket; /* tells one tenant of the slot from the next */
    struct sj_step_info info;
};

/* The part that anyone may write. */
struct sj_desk {
    sj_bell asks;    /* wakes the meter */
    sj_bell answers; /* wakes those who asked */
    _Atomic uint32_t node_asked;
    _Atomic uint32_t nslots; /* no slot from here on was ever used */
    _Atomic uint64_t tickets;
    struct sj_slot slots[SJ_MAX_STEPS];
};

/* Locks end with the process that holds them. A slot's lock is its index. */
enum sj_lock {
    SJ_LOCK_METER = SJ_MAX_STEPS,
    SJ_LOCK_RESIDENT, /* slurmd is here and wants to be the meter */
};

struct sj_ledger;

/* Map the ledger in this folder. If there is none, or a damaged one, make it anew. */
struct sj_ledger *sj_ledger_open(const char *folder, struct sj_error *err);
/* One that no other process sees. */
struct sj_ledger *sj_ledger_open_private(struct sj_error *err);
void sj_ledger_close(struct sj_ledger *ledger);

/* False once the file has been removed or overwritten. */
bool sj_ledger_is_intact(const struct sj_ledger *ledger);

/* True if another ledger in the folder is in use: one of another layout, or this one's successor.
 */
bool sj_ledger_has_rival(const struct sj_ledger *ledger, const char *folder);

/* Different for every ledger ever made. Change it when the book starts again from nothing. */
uint64_t sj_ledger_id(const struct sj_ledger *ledger);
void sj_ledger_change_id(struct sj_ledger *ledger);

struct sj_desk *sj_ledger_desk(const struct sj_ledger *ledger);
uint32_t sj_ledger_slots_in_use(const struct sj_ledger *ledger);

/* Never waits. A handle holds at most one slot. */
bool sj_ledger_lock(struct sj_ledger *ledger, unsigned lock);
void sj_ledger_unlock(struct sj_ledger *ledger, unsigned lock);

/* By this handle or any other. In doubt, true. */
bool sj_ledger_is_locked(const struct sj_ledger *ledger, unsigned lock);

/* For the holder of SJ_LOCK_METER. Readers see the old book or the new, even if the writer dies
 * half way. */
void sj_ledger_publish(struct sj_ledger *ledger, const struct sj_book *book);

/* Call `copy` on the published book, again if that changed meanwhile. It may therefore meet torn
 * values, and must check any index that it follows. A file that was overwritten has a blank book.
 * No system call. Returns the book's generation. */
uint64_t sj_ledger_read(const struct sj_ledger *ledger,
                        void (*copy)(const struct sj_book *book, void *arg), void *arg);

void sj_ledger_copy_book(const struct sj_ledger *ledger, struct sj_book *copy);

#endif
