/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Following a job's placement. */
#include "numa/job/lookout.h"

#define SOONEST_NS (25 * SJ_MS)
#define LATEST_NS (5 * SJ_SECOND)
/* The rest between two readings of the tasks, in times the cost of one. */
#define REST_GROWING 50
#define REST_STEADY 1000

void sj_lookout_expect(struct sj_lookout *lookout, uint64_t now_ns)
{
    lookout->newest_step_ns = now_ns;
    lookout->due_ns = sj_min(lookout->due_ns, now_ns + SOONEST_NS);
}

static bool is_worth_reading(const struct sj_lookout *lookout, uint64_t bytes, uint64_t now_ns)
{
    bool is_news = bytes > lookout->read_bytes + lookout->read_bytes / SJ_PLATEAU ||
                   lookout->read_ns < lookout->newest_step_ns;
    /* Threads spread out after memory is filled, which a short step must have time to show. */
    uint64_t rest = sj_clamp((now_ns - lookout->newest_step_ns) / (20 * SJ_MS), REST_GROWING,
                             is_news ? REST_GROWING : REST_STEADY);

    return now_ns - lookout->read_ns >= rest * lookout->read_cost_ns;
}

/* Often while a step is young, since its memory cannot be seen once it has ended. */
void sj_lookout_look(struct sj_lookout *lookout, const struct sj_root *root,
                     struct sj_profile *profile, sj_step_placed_fn each, void *arg)
{
    uint64_t now_ns = sj_now_ns();
    struct sj_placed placed;

    lookout->due_ns =
        now_ns + sj_clamp((now_ns - lookout->newest_step_ns) / 3, SOONEST_NS, LATEST_NS);
    if (!lookout->job.version)
        return;
    uint64_t bytes = sj_job_resident_bytes(root, profile->geometry, &lookout->job);
    lookout->read_bytes = sj_min(lookout->read_bytes, bytes);
    if (!is_worth_reading(lookout, bytes, now_ns))
        return;
    uint64_t before_ns = sj_thread_cpu_ns();
    sj_placed_of_tasks(&placed, root, profile->geometry, &lookout->job, each, arg);
    if (sj_peak_note(&lookout->peak, &placed)) {
        sj_placed_store(&placed, profile);
        sj_geometry_refresh(profile->geometry, root);
    }
    lookout->read_cost_ns = sj_thread_cpu_ns() - before_ns;
    lookout->read_ns = now_ns;
    lookout->read_bytes = bytes;
}
