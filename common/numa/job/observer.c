/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread in a job's extern step that keeps its profile. */
#include "numa/job/observer.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "numa/job/callers.h"
#include "numa/job/lookout.h"
#include "numa/job/wish.h"
#include "numa/live/sampler.h"
#include "numa/stored.h"

#define STOP_NS SJ_SECOND
/* How stale the samples in a live value may be. */
#define FLUSH_NS SJ_SECOND

struct sj_observer {
    struct sj_observed job;
    struct sj_options options;
    struct sj_wish wish;
    struct sj_spooled run;
    pthread_t thread;
    _Atomic bool stop;

    struct sj_root *root;
    struct sj_cgroup cgroup;
    struct sj_profile *profile;
    struct sj_callers *callers;
    struct sj_live *live;
    unsigned steps; /* that have started, the extern step included */
    bool decided, was_busy, complained;
    struct sj_lookout lookout;
    struct sj_rate rate;
    uint64_t flushed_ns;
    uint64_t watts_ns, post_ns, dispatch_ns; /* when each is next due */
};

static void explain(struct sj_observer *observer, const char *why)
{
    snprintf(observer->profile->unsampled, sizeof(observer->profile->unsampled), "%s", why);
}

static void start_sampling(struct sj_observer *observer)
{
    const struct sj_observed *job = &observer->job;
    struct sj_policy site = {job->lists_traffic, job->info.whole_node,
                             observer->options.numa_method};
    struct sj_error why = {"the job has no cgroup"};
    int method = observer->cgroup.version
                     ? sj_wish_decide(&observer->wish, &site, observer->root, &why)
                     : -1;
    struct sj_live_request request = {
        .method = method,
        .period = method == (int)site.method || (!site.method && method != SJ_METHOD_FAULTS)
                      ? observer->options.numa_period
                      : 0,
        .cpus = &job->info.cpus,
        .cgroup = observer->cgroup.version == 2 ? &observer->cgroup : NULL,
        .wants = sj_callers_tag,
        .tap = sj_callers_tap,
        .arg = observer->callers,
    };

    observer->decided = true;
    observer->live = method < 0 ? NULL : sj_live_open(observer->root, &request, &why);
    observer->was_busy = method >= 0 && !observer->live && errno == EBUSY;
    explain(observer, observer->live ? "" : why.text);
    /* The TRES have no label, so they hold only the kind of sample that the site has chosen. */
    if (observer->live && (method == SJ_METHOD_FAULTS) != (site.method == SJ_METHOD_FAULTS))
        sj_callers_withhold_samples(observer->callers);
    if (observer->live)
        sj_live_watch(observer->live, sj_callers_fd(observer->callers));
    else if (method >= 0)
        sj_logf(job->log, SJ_LOG_INFO, "this job is not sampled: %s", why.text);
}

static void stop_sampling(struct sj_observer *observer)
{
    sj_live_close(observer->live);
    observer->live = NULL;
}

static void flush(struct sj_observer *observer)
{
    struct sj_error err;

    if (observer->live)
        explain(observer,
                sj_live_flush(observer->live, observer->profile, &err) < 0 ? err.text : "");
    observer->flushed_ns = sj_now_ns();
}

/* By the first step, the job's wish is known and the last job's sampler has let go. */
static void reconsider(struct sj_observer *observer)
{
    struct sj_wish wish = sj_wish_take(&observer->job.places, observer->run.job_id);

    if (wish.kind) {
        observer->wish = wish;
        stop_sampling(observer);
    }
    if (wish.kind || !observer->decided || observer->was_busy)
        start_sampling(observer);
}

static void prepare(void *arg, enum sj_occasion occasion)
{
    struct sj_observer *observer = arg;
    uint64_t now_ns = sj_now_ns();

    if (occasion != SJ_OCCASION_START) {
        if (occasion == SJ_OCCASION_END || now_ns - observer->flushed_ns > FLUSH_NS)
            flush(observer);
        return;
    }
    if (++observer->steps == 2)
        reconsider(observer);
    /* With one node there is no score to be quick for. */
    if (observer->steps > 1 && observer->profile->geometry->count > 1)
        sj_lookout_expect(&observer->lookout, now_ns);
}

/* Whole watts over a second or more: finer figures would be a side channel. */
static void note_watts(struct sj_observer *observer)
{
    const struct sj_rate *before = &observer->rate;
    uint64_t age_ns = sj_now_ns() - observer->profile->began_ns;

    observer->watts_ns =
        sj_now_ns() + sj_clamp(age_ns / SJ_TIMELINE_SLOTS, SJ_SECOND, 30 * SJ_SECOND);
    if (!observer->job.ledger)
        return;
    struct sj_rate now = sj_usage_read(observer->job.ledger, observer->job.payer).rate;
    uint64_t span_ns = sj_excess(now.mark_sensed_ns, before->mark_sensed_ns);
    if (!now.known || !span_ns)
        return;
    sj_timeline_add(&observer->profile->watts, now.mark_ns - span_ns / 2,
                    round(sj_watts(now.mark_uj - before->mark_uj, span_ns)),
                    (double)span_ns / (double)SJ_SECOND);
    observer->rate = now;
}

static void post(struct sj_observer *observer)
{
    struct sj_profile *profile = observer->profile;
    struct sj_error err = {"out of memory"};
    uint64_t before_ns = sj_thread_cpu_ns();
    size_t size;

    flush(observer);
    profile->duration_ns = sj_now_ns() - profile->began_ns;
    void *data = sj_profile_encode(profile, &size);
    if ((!data || sj_spool_post(&observer->job.places, &observer->run, data, size, &err) < 0) &&
        !observer->complained) {
        sj_logf(observer->job.log, SJ_LOG_INFO, "this job's profile is not kept: %s", err.text);
        observer->complained = true;
    }
    free(data);
    observer->post_ns =
        sj_now_ns() + sj_max(sj_clamp(profile->duration_ns / 4, 2 * SJ_SECOND, 30 * SJ_SECOND),
                             500 * (sj_thread_cpu_ns() - before_ns));
}

/* Ever more rarely: every node of a cluster writes to the same file system. */
static void dispatch(struct sj_observer *observer)
{
    if (!*observer->options.profile_directory || sj_now_ns() < observer->dispatch_ns)
        return;
    sj_spool_dispatch(&observer->job.places, &observer->run, false);
    observer->dispatch_ns = sj_now_ns() + sj_min(observer->profile->duration_ns, 600 * SJ_SECOND);
}

static void finish(struct sj_observer *observer)
{
    const struct sj_places *places = &observer->job.places;

    if (*observer->options.profile_directory) {
        note_watts(observer);
        post(observer);
        sj_spool_dispatch(places, &observer->run, true);
        size_t dropped = sj_spool_trim(places, SJ_SPOOL_MAX_BYTES);
        if (dropped)
            sj_logf(observer->job.log, SJ_LOG_INFO, "dropped %zu profiles that never reached %s",
                    dropped, observer->options.profile_directory);
    }
    unlink(sj_spool_run_path(places, &observer->run, "live").text);
    unlink(sj_spool_job_path(places, observer->run.job_id, "socket").text);
    unlink(sj_spool_job_path(places, observer->run.job_id, "wish").text);
    stop_sampling(observer);
}

static void wait_until(struct sj_observer *observer, uint64_t deadline_ns)
{
    struct pollfd callers = {.fd = sj_callers_fd(observer->callers), .events = POLLIN};
    struct timespec left = sj_timespec(sj_excess(deadline_ns, sj_now_ns()));
    struct sj_error err;

    if (!observer->live) {
        ppoll(&callers, 1, &left, NULL);
    } else if (sj_live_wait(observer->live, observer->profile, deadline_ns, &err) < 0) {
        sj_profile_mark_partial(observer->profile, "sampling stopped: %s", err.text);
        stop_sampling(observer);
    }
}

static void *run(void *arg)
{
    struct sj_observer *observer = arg;

    if (observer->job.wish_is_later)
        explain(observer, "no step has started on this node");
    else
        start_sampling(observer);
    while (!observer->stop) {
        sj_callers_serve(observer->callers, prepare, observer);
        uint64_t now_ns = sj_now_ns();
        if (now_ns >= observer->lookout.due_ns)
            sj_lookout_look(&observer->lookout, observer->root, observer->profile, sj_callers_place,
                            observer->callers);
        if (now_ns >= observer->watts_ns)
            note_watts(observer);
        if (now_ns >= observer->post_ns) {
            post(observer);
            dispatch(observer);
        }
        wait_until(observer,
                   sj_min(observer->lookout.due_ns, sj_min(observer->watts_ns, observer->post_ns)));
    }
    finish(observer);
    return NULL;
}

static void destroy(struct sj_observer *observer)
{
    sj_callers_destroy(observer->callers);
    sj_profile_destroy(observer->profile);
    sj_root_destroy(observer->root);
    free(observer);
}

static int begin_profile(struct sj_observer *observer, struct sj_error *err)
{
    struct sj_geometry *geometry = sj_geometry_read_nodes(observer->root, err);
    struct sj_profile *profile = geometry ? sj_profile_create(geometry) : NULL;

    sj_geometry_destroy(geometry);
    if (!(observer->profile = profile))
        return -1;
    profile->job_id = observer->run.job_id;
    snprintf(profile->host, sizeof(profile->host), "%s", observer->job.places.node);
    profile->start_time = (uint64_t)observer->run.began;
    profile->began_ns = observer->lookout.newest_step_ns = sj_now_ns();
    observer->lookout.due_ns = observer->watts_ns = observer->post_ns =
        profile->began_ns + SJ_SECOND / 2;
    observer->dispatch_ns = profile->began_ns + 4 * SJ_SECOND;
    return 0;
}

static int set_up(struct sj_observer *observer, struct sj_error *err)
{
    const struct sj_places *places = &observer->job.places;

    observer->cgroup = sj_cgroup_job_of(&observer->job.info.cgroup);
    if (!(observer->root = sj_root_create(places->root, err)) || begin_profile(observer, err) < 0 ||
        sj_make_folders(sj_spool_path(places, "").text, err) < 0)
        return -1;
    observer->lookout.job = sj_job_folder_of(observer->root, &observer->cgroup);
    if (!(observer->callers =
              sj_callers_create(observer->root, &observer->cgroup, observer->profile)))
        return sj_errprintf(err, "%m");
    int listener = sj_call_socket(places, observer->run.job_id, true);
    if (listener < 0 || sj_callers_listen(observer->callers, listener) < 0)
        return sj_errprintf(err, "cannot listen in %s: %m", sj_spool_path(places, "").text);
    return sj_thread_start(&observer->thread, "sjoule-numa", run, observer) < 0
               ? sj_errprintf(err, "cannot start a thread: %m")
               : 0;
}

struct sj_observer *sj_observer_start(const struct sj_observed *job)
{
    struct sj_observer *observer = calloc(1, sizeof(*observer));
    struct sj_error err = {"out of memory"};

    if (!observer)
        return NULL;
    observer->job = *job;
    observer->run = (struct sj_spooled){job->info.job_id, job->info.uid, time(NULL)};
    observer->wish = sj_wish_take(&job->places, observer->run.job_id);
    sj_options_load(&observer->options, job->places.conf, NULL);
    if (job->lists_traffic || job->lists_placement || job->wish_is_later ||
        *observer->options.profile_directory || observer->wish.kind >= SJ_WISH_ON) {
        if (set_up(observer, &err) == 0)
            return observer;
        sj_logf(job->log, SJ_LOG_INFO, "this job gets no NUMA figures: %s", err.text);
    }
    destroy(observer);
    return NULL;
}

void sj_observer_stop(struct sj_observer *observer)
{
    if (!observer)
        return;
    observer->stop = true;
    sj_callers_wake(observer->callers);
    if (sj_thread_join(observer->thread, STOP_NS))
        destroy(observer);
}
