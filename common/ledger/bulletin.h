/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files beside the ledger through which a snapshot reaches other programs. */
#ifndef SJOULE_LEDGER_BULLETIN_H
#define SJOULE_LEDGER_BULLETIN_H

#include <sys/types.h>

#include "base/root.h"
#include "ledger/snapshot.h"

/* `figures` is for everyone and names no job. `jobs` is for root, and `jobs.UID` for that user.
 * All belong to root, so that a reader can neither change nor grow them. */
struct sj_bulletin;

struct sj_bulletin *sj_bulletin_create(const char *folder, const char *node);
void sj_bulletin_destroy(struct sj_bulletin *bulletin);

/* A file that cannot be written goes stale, and readers then do without it. */
void sj_bulletin_post(struct sj_bulletin *bulletin, const struct sj_book *book);

/* Read what was posted in this folder below the root, with the jobs that `reader` may see if
 * `jobs` is set. False if there is nothing whole and recent. */
bool sj_bulletin_read(struct sj_snapshot *snapshot, const struct sj_root *root, const char *folder,
                      bool jobs, uid_t reader);

/* Open one of root's files to one other user, by an ACL. */
void sj_let_user_read(int fd, uint32_t uid);

#endif
