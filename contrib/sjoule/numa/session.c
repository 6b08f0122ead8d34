/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Watching a target, interval by interval. */
#include "sjoule/numa/session.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "machine/cputime.h"
#include "sjoule/command.h"
#include "sjoule/numa/signals.h"
#include "sjoule/numa/target.h"

#define DEFAULT_INTERVAL_NS (5 * SJ_SECOND)
#define GLANCE_NS (200 * SJ_MS) /* long enough for %CPU */

struct session {
    const struct numa_request *request;
    struct numa_report *report;
    struct target target;
    struct child *child;
    int signals;
    struct sj_live *live;       /* NULL if only placement is watched */
    struct sj_error unsampled;  /* why */
    struct sj_cputime *cputime; /* does the sampler's part without one */
    struct sj_cputime_marks marks;
    struct sj_profile *total, *interval;
    struct sj_peak total_peak, interval_peak;
    uint64_t began_ns, look_ns, end_ns;
    uint64_t looked_ns; /* CPU time spent on placement */
    enum verdict verdict;
};

static struct sj_profile *new_profile(const struct session *session)
{
    struct sj_profile *profile = or_exit(sj_profile_create(session->target.geometry));

    profile->job_id = session->target.job_id;
    profile->began_ns = sj_now_ns();
    profile->start_time = (uint64_t)time(NULL);
    profile->method = session->live ? sj_live_method(session->live) : SJ_METHOD_AUTO;
    sj_root_line(session->target.root, profile->host, sizeof(profile->host),
                 "/proc/sys/kernel/hostname");
    return profile;
}

/* Often at first, for short commands, and after a first 100 ms for at most 2% of the time. */
static void look_at_placement(struct session *session)
{
    uint64_t before_ns = sj_thread_cpu_ns();
    struct sj_placed placed;

    if (target_place(&session->target, &placed, NULL) == 0) {
        sj_peak_note(&session->total_peak, &placed);
        sj_peak_note(&session->interval_peak, &placed);
        sj_placed_store(&session->interval_peak.placed, session->interval);
    }
    uint64_t now_ns = sj_now_ns();
    uint64_t pause_ns = sj_min(20 * SJ_MS + (now_ns - session->began_ns) / 4, SJ_SECOND);
    session->looked_ns += sj_thread_cpu_ns() - before_ns;
    session->look_ns = sj_max(now_ns + pause_ns,
                              session->began_ns + 50 * sj_excess(session->looked_ns, 100 * SJ_MS));
}

/* True if the sampler's processes have gone. */
static bool sleep_until(struct session *session, uint64_t deadline_ns)
{
    struct timespec left = sj_timespec(sj_excess(deadline_ns, sj_now_ns()));
    struct sj_error err;

    if (!session->live) {
        ppoll(&(struct pollfd){session->signals, POLLIN, 0}, 1, &left, NULL);
        return false;
    }
    int wake = sj_live_wait(session->live, session->interval, deadline_ns, &err);
    if (wake < 0)
        sj_profile_mark_partial(session->total, "%s", err.text);
    return wake < 0 || wake == SJ_LIVE_ENDED;
}

static void watch_until(struct session *session, uint64_t deadline_ns)
{
    const struct child *child = session->child;

    do {
        if (sj_now_ns() >= session->look_ns)
            look_at_placement(session);
        bool gone = sleep_until(session, sj_min(deadline_ns, session->look_ns));
        session->verdict = signals_take(session->signals, child ? child->pid : 0);
        if (session->verdict == GO_ON &&
            (gone || (child ? child_has_ended(child) : target_has_ended(&session->target))))
            session->verdict = STOP;
    } while (session->verdict == GO_ON && sj_now_ns() < deadline_ns);
}

static void count_time(struct session *session)
{
    struct sj_profile *profile = session->interval;
    uint64_t busy_ns[SJ_MAX_CPUS];

    profile->duration_ns = sj_now_ns() - profile->began_ns;
    profile->has_cpu_time =
        session->cputime && sj_cputime_read(session->cputime, &session->marks, busy_ns) == 0;
    for (size_t node = 0; profile->has_cpu_time && node < profile->geometry->count; node++)
        SJ_FOR_EACH_CPU (cpu, &profile->geometry->nodes[node].cpus)
            profile->node_cpu_ns[node] += busy_ns[cpu];
}

/* Print the interval unless `number` is 0, and add it to the total. */
static int close_interval(struct session *session, unsigned number, struct sj_error *err)
{
    struct sj_profile *profile = session->interval;
    struct numa_report report = *session->report;

    if (!session->live)
        count_time(session);
    else if (sj_live_flush(session->live, profile, &session->unsampled) == 0)
        *session->unsampled.text = '\0';
    snprintf(profile->unsampled, sizeof(profile->unsampled), "%s", session->unsampled.text);
    sj_geometry_refresh(profile->geometry, session->target.root);
    if (number && session->request->format == NUMA_TEXT) {
        report.count = 1;
        report.profiles = &profile;
        numa_print_text(&report, session->request->top, number);
        fflush(stdout);
    }
    int result = sj_profile_merge(session->total, profile, err);
    sj_profile_destroy(profile);
    session->interval = new_profile(session);
    session->interval_peak = (struct sj_peak){0};
    return result;
}

static int watch(struct session *session, struct sj_error *err)
{
    const struct numa_request *request = session->request;
    uint64_t interval_ns = request->interval_ns ? request->interval_ns : DEFAULT_INTERVAL_NS;

    for (unsigned number = 1; session->verdict == GO_ON; number++) {
        uint64_t due_ns = session->began_ns + number * interval_ns;

        if (number > 1 && !request->npids && !session->child)
            session->look_ns = 0; /* counters are cheap enough for every interval */
        watch_until(session, sj_min(due_ns, session->end_ns));
        if (session->verdict == CANCEL) {
            errno = ECANCELED;
            return sj_errprintf(err, "cancelled");
        }
        bool whole = session->verdict == GO_ON && due_ns <= session->end_ns;
        if (due_ns >= session->end_ns || ferror(stdout))
            session->verdict = STOP;
        /* An only interval is the summary. */
        bool shown = whole && (number > 1 || session->verdict == GO_ON);
        if (close_interval(session, shown ? number : 0, err) < 0)
            return -1;
    }
    memcpy(session->total->unsampled, session->unsampled.text, sizeof(session->total->unsampled));
    sj_placed_store(&session->total_peak.placed, session->total);
    sj_geometry_refresh(session->total->geometry, session->target.root);
    return 0;
}

/* Placement alone, and no time was asked for. */
static bool is_glance(const struct session *session)
{
    return !session->live && !session->child && !session->request->duration_ns &&
           !session->request->interval_ns;
}

/* Without a sampler there is still placement. */
static int begin_sampling(struct session *session, struct sj_error *err)
{
    const struct numa_request *request = session->request;
    uint64_t busy_ns[SJ_MAX_CPUS];
    struct sj_placed placed;
    struct sj_error cause;

    session->live =
        target_sample(&session->target, request->method, request->period, &session->unsampled);
    if (session->live) {
        sj_live_watch(session->live, session->signals);
        return 0;
    }
    cause = session->unsampled;
    if (request->method != SJ_METHOD_FAULTS && (errno == ENODEV || errno == EBUSY))
        sj_errprintf(&session->unsampled, "%s. --method faults shows first touches without a PMU",
                     cause.text);
    /* The report says it too, which is enough if it comes at once to the same screen. */
    if (!is_glance(session) || request->format != NUMA_TEXT || !isatty(STDOUT_FILENO))
        complain("%s", session->unsampled.text);
    if (!session->child && target_place(&session->target, &placed, &cause) < 0)
        return sj_errprintf(err, "there is no placement either: %s", cause.text);
    if ((session->cputime = sj_cputime_create(session->target.root, NULL)))
        sj_cputime_read(session->cputime, &session->marks, busy_ns);
    return 0;
}

static int begin(struct session *session, struct sj_error *err)
{
    const struct numa_request *request = session->request;

    if (target_find(&session->target, err) < 0 || begin_sampling(session, err) < 0)
        return -1;
    if (session->child && child_release(session->child) < 0)
        return sj_errprintf(err, "cannot run %s: %m", request->command[0]);
    session->total = new_profile(session);
    session->interval = new_profile(session);
    session->began_ns = sj_now_ns();
    session->end_ns = request->duration_ns ? session->began_ns + request->duration_ns : UINT64_MAX;
    if (is_glance(session))
        session->end_ns = session->began_ns + GLANCE_NS;
    else if (!request->duration_ns && !session->child && isatty(STDERR_FILENO))
        complain("watching %s; Ctrl+C stops and reports, Ctrl+\\ cancels",
                 session->report->subject);
    return 0;
}

int session_run(struct numa_report *report, const struct numa_request *request,
                const struct sj_root *root, struct child *child, int signals, struct sj_error *err)
{
    struct sj_geometry *geometry = sj_geometry_read_nodes(root, err);
    struct session session = {
        .request = request,
        .report = report,
        .target = {.root = root,
                   .geometry = geometry,
                   .job_id = request->job_id,
                   .pids = child ? &child->pid : request->pids,
                   .npids = child ? 1 : request->npids,
                   .is_command = child != NULL},
        .child = child,
        .signals = signals,
    };

    int result = geometry && begin(&session, err) == 0 ? watch(&session, err) : -1;
    int cause = errno;
    if (result == 0)
        result = numa_report_add(report, session.total, err);
    else
        sj_profile_destroy(session.total);
    sj_profile_destroy(session.interval);
    sj_live_close(session.live);
    sj_cputime_destroy(session.cputime);
    sj_geometry_destroy(geometry);
    errno = cause;
    return result;
}
