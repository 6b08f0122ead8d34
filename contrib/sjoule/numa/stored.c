/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports from files. */
#include "sjoule/numa/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "numa/job/kept.h"
#include "numa/perfdata.h"
#include "numa/stored.h"
#include "sjoule/numa/package.h"

/* How much later than another a node may join a run, and how far their clocks may differ. */
#define RUN_START_SECONDS 3600
#define CLOCK_SECONDS 30

struct sj_profile *numa_profile_read(int fd, struct sj_error *err)
{
    struct sj_profile *profile = NULL;
    struct stat status;

    if (fstat(fd, &status) < 0 || status.st_size > SJ_STORED_MAX_BYTES) {
        sj_errprintf(err, "no profile has more than %d bytes", SJ_STORED_MAX_BYTES);
        return NULL;
    }
    void *data = malloc((size_t)status.st_size + 1);
    ssize_t size = data ? pread(fd, data, (size_t)status.st_size, 0) : -1;
    if (size < 0)
        sj_errprintf(err, "%m");
    else
        profile = sj_profile_decode(data, (size_t)size, err);
    free(data);
    return profile;
}

static struct sj_profile *read_recording(const struct numa_request *request,
                                         const struct sj_root *root, struct sj_error *err)
{
    struct sj_perfdata_request wanted = {request->root ? root : NULL, request->pids,
                                         request->npids};
    struct sj_profile *profile = sj_perfdata_read(request->input, &wanted, err);

    if (profile && request->npids && !profile->total.samples && !*profile->unsampled)
        snprintf(profile->unsampled, sizeof(profile->unsampled),
                 "the recording has no sample from memory of the processes that -p names");
    return profile;
}

static int read_file(struct numa_report *report, const struct numa_request *request,
                     const struct sj_root *root, FILE *file, struct sj_error *err)
{
    struct sj_profile *profile;
    struct stat status;
    char head[16] = "";

    if (fstat(fileno(file), &status) < 0 || !S_ISREG(status.st_mode))
        return sj_errprintf(err, "this is not a regular file");
    if (pread(fileno(file), head, sizeof(head), 0) <= 0)
        return sj_errprintf(err, status.st_size ? "%m" : "the file is empty");
    if (sj_perfdata_is(head, sizeof(head))) {
        profile = read_recording(request, root, err);
    } else if (request->npids) {
        return sj_errprintf(err, "-p chooses among the processes of a perf.data, and this is none");
    } else if (sj_profile_is_stored(head, sizeof(head))) {
        profile = numa_profile_read(fileno(file), err);
        if (profile && profile->job_id)
            snprintf(report->subject, sizeof(report->subject), "job %u", profile->job_id);
    } else if (package_read(report, file, err) == 0) {
        return 0;
    } else {
        return errno != ENOEXEC ? -1
                                : sj_errprintf(err, "this is no perf.data, package or profile; if "
                                                    "it is compressed, unpack it first");
    }
    return profile ? numa_report_add(report, profile, err) : -1;
}

int read_input(struct numa_report *report, const struct numa_request *request,
               const struct sj_root *root, struct sj_error *err)
{
    /* Non-blocking, so that a pipe is refused and not waited for. */
    int fd = open(request->input, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    struct sj_error cause;

    if (!file) {
        sj_close(fd);
        return sj_errprintf(err, "%s: %m", request->input);
    }
    snprintf(report->subject, sizeof(report->subject), "%s%s",
             request->npids ? "chosen processes in " : "", request->input);
    int result = read_file(report, request, root, file, &cause);
    fclose(file);
    if (result < 0 || (request->node && numa_report_keep(report, request->node, &cause) < 0))
        return sj_errprintf(err, "%s: %s", request->input, cause.text);
    numa_report_sort(report);
    return 0;
}

static struct sj_profile *read_kept(const struct sj_kept *kept, const struct sj_root *root,
                                    struct sj_error *err)
{
    struct sj_error cause;
    int fd = sj_kept_open(kept, root, err);

    if (fd < 0)
        return NULL;
    struct sj_profile *profile = numa_profile_read(fd, &cause);
    sj_close(fd);
    if (profile)
        snprintf(profile->host, sizeof(profile->host), "%s", kept->node);
    else
        sj_errprintf(err, "%s: %s", kept->path, cause.text);
    return profile;
}

/* A profile that ended before the latest began is of an earlier run. One that cannot be read
 * leaves the rest partial. */
static int read_run(struct numa_report *report, const struct sj_kept_list *list, const char *node,
                    const struct sj_root *root, int64_t latest, struct sj_error *err)
{
    struct sj_error unread = {""};

    for (size_t i = 0; i < list->count; i++) {
        const struct sj_kept *kept = &list->items[i];
        struct sj_profile *profile =
            node && strcmp(kept->node, node) != 0 ? NULL : read_kept(kept, root, &unread);

        if (!profile)
            continue;
        if (latest - kept->began > (int64_t)(profile->duration_ns / 1000000000) + CLOCK_SECONDS)
            sj_profile_destroy(profile);
        else if (numa_report_add(report, profile, err) < 0)
            return -1;
    }
    if (*unread.text && !report->count)
        return sj_errprintf(err, "%s", unread.text);
    if (*unread.text)
        sj_profile_mark_partial(report->profiles[0], "another node is missing: %s", unread.text);
    if (node && !report->count)
        return sj_errprintf(err, "no profile of %s is kept from node %s", report->subject, node);
    return 0;
}

int read_job(struct numa_report *report, const struct numa_request *request,
             const struct sj_root *root, const char *directory, struct sj_error *err)
{
    struct sj_kept_list list;
    int64_t latest = 0;

    if (sj_kept_find(&list, root, directory, request->job_id, err) < 0)
        return -1;
    for (size_t i = 0; i < list.count; i++)
        latest = list.items[i].began > latest ? list.items[i].began : latest;
    sj_kept_choose_run(&list, latest - RUN_START_SECONDS, latest);
    snprintf(report->subject, sizeof(report->subject), "job %s%s", request->job_text,
             *directory ? "" : " on this node");
    int result = read_run(report, &list, request->node, root, latest, err);
    sj_kept_list_free(&list);
    return result;
}
