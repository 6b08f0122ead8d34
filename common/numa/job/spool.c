/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The folder under /run where a node's jobs keep what concerns their profiles. */
#include "numa/job/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "ledger/bulletin.h"

struct sj_spool_path sj_spool_path(const struct sj_places *places, const char *name)
{
    struct sj_spool_path path;

    snprintf(path.text, sizeof(path.text), "%s/" SJ_SPOOL "%s%s", places->ledger, *name ? "/" : "",
             name);
    return path;
}

struct sj_spool_path sj_spool_job_path(const struct sj_places *places, uint32_t job_id,
                                       const char *suffix)
{
    char name[64];

    snprintf(name, sizeof(name), "%u.%s", job_id, suffix);
    return sj_spool_path(places, name);
}

struct sj_spool_path sj_spool_run_path(const struct sj_places *places, const struct sj_spooled *run,
                                       const char *suffix)
{
    char rest[48];

    snprintf(rest, sizeof(rest), "%" PRId64 ".%u.%s", run->began, run->uid, suffix);
    return sj_spool_job_path(places, run->job_id, rest);
}

struct sj_names sj_spool_list(const struct sj_places *places, const char *pattern)
{
    struct sj_root *folder = sj_root_create(sj_spool_path(places, "").text, NULL);
    struct sj_names names = folder ? sj_root_list(folder, pattern, ".") : (struct sj_names){0};

    sj_root_destroy(folder);
    return names;
}

const char *sj_spool_parse(struct sj_spooled *run, const char *name)
{
    uint64_t numbers[3];

    for (size_t i = 0; i < SJ_COUNT(numbers); i++)
        if (!sj_scan_u64(&name, &numbers[i]) || *name++ != '.')
            return NULL;
    *run = (struct sj_spooled){(uint32_t)numbers[0], (uint32_t)numbers[2], (int64_t)numbers[1]};
    return name;
}

int sj_spool_post(const struct sj_places *places, const struct sj_spooled *run, const void *data,
                  size_t size, struct sj_error *err)
{
    struct sj_spool_path draft = sj_spool_run_path(places, run, "draft");
    int fd = open(draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), rc = 0;

    if (fd >= 0 && run->uid)
        sj_let_user_read(fd, run->uid);
    errno = fd < 0 ? errno : ENOSPC;
    if (fd < 0 || write(fd, data, size) != (ssize_t)size ||
        rename(draft.text, sj_spool_run_path(places, run, "live").text) < 0) {
        rc = sj_errprintf(err, "cannot write %s: %m", draft.text);
        unlink(draft.text);
    }
    sj_close(fd);
    return rc;
}

void sj_spool_dispatch(const struct sj_places *places, const struct sj_spooled *run, bool final)
{
    struct sj_spool_path live = sj_spool_run_path(places, run, "live");
    struct sj_spool_path due = sj_spool_run_path(places, run, "due");

    unlink(due.text);
    if (final)
        rename(live.text, sj_spool_run_path(places, run, "done").text);
    else if (link(live.text, due.text) < 0)
        return;
}

size_t sj_spool_trim(const struct sj_places *places, uint64_t max_bytes)
{
    struct sj_names names = sj_spool_list(places, "*.done");
    struct stat status;
    uint64_t bytes = 0;
    size_t dropped = 0;

    for (size_t i = names.count; i-- > 0;) {
        struct sj_spool_path path = sj_spool_path(places, names.names[i]);
        if (stat(path.text, &status) == 0 &&
            (bytes += (uint64_t)status.st_blocks * 512) > max_bytes)
            dropped += unlink(path.text) == 0;
    }
    sj_names_free(&names);
    return dropped;
}
