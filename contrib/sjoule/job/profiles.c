/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Power over time and the NUMA heat map, from the profiles that were kept of a job. */
#include <math.h>
#include <unistd.h>

#include "base/units.h"
#include "numa/job/kept.h"
#include "numa/profile.h"
#include "sjoule/chart.h"
#include "sjoule/html.h"
#include "sjoule/job/summary.h"
#include "sjoule/numa/heat_map.h"
#include "sjoule/numa/stored.h"

#define POINTS 240
#define MAX_PROFILES 4096
#define CLOCK_SLACK_SECONDS 5

struct gathered {
    const struct sj_root *root;
    const char *directory;
    time_t start;
    struct chart_point points[POINTS];
    struct sj_profile *merged;
    size_t expected, found, with_power, in_map;
    struct sj_error failure; /* the last */
};

/* Give the points from *at on this power, up to some seconds into the job. */
static void hold(struct gathered *all, size_t *at, double seconds, double watts)
{
    for (; *at < POINTS && all->points[*at].seconds <= seconds; ++*at)
        run_figure_add(&all->points[*at].figure, sj_known(watts));
}

/* A reading lies in the middle of the time that it is the mean of, so each holds until half way to
 * the next. */
static void add_power(struct gathered *all, const struct sj_profile *profile, time_t began)
{
    const struct sj_timeline *watts = &profile->watts;
    double from = (double)(began - all->start), half_slot = ldexp(0.5, (int)watts->shift);
    double mean, last_seconds = 0;
    struct sj_maybe last = {0};
    uint64_t ns;
    size_t at = 0;

    while (at < POINTS && all->points[at].seconds < from)
        at++;
    for (unsigned slot = 0; slot < watts->count; slot++) {
        if (!sj_timeline_at(watts, slot, &ns, &mean))
            continue;
        double seconds = from + ((double)ns + half_slot - (double)profile->began_ns) / SJ_SECOND;
        if (last.known)
            hold(all, &at, (last_seconds + seconds) / 2, last.value);
        last = sj_known(mean);
        last_seconds = seconds;
    }
    if (last.known)
        hold(all, &at, from + (double)profile->duration_ns / SJ_SECOND, last.value);
    all->with_power += last.known;
}

/* Takes the profile. Nodes that are laid out unlike the first cannot share its map. */
static void add_samples(struct gathered *all, struct sj_profile *profile)
{
    if (profile->total.samples && !all->merged) {
        all->merged = profile;
        all->in_map = 1;
        return;
    }
    if (profile->total.samples && sj_profile_merge(all->merged, profile, NULL) == 0)
        all->in_map++;
    sj_profile_destroy(profile);
}

static struct sj_profile *read_profile(struct gathered *all, const struct sj_kept *kept)
{
    int fd = sj_kept_open(kept, all->root, &all->failure);

    if (fd < 0)
        return NULL;
    struct sj_profile *profile = numa_profile_read(fd, &all->failure);
    close(fd);
    return profile;
}

static void add_run(struct gathered *all, const struct run *run)
{
    struct sj_kept_list list;

    if (sj_kept_find(&list, all->root, all->directory, run->job_id, &all->failure) < 0)
        return;
    sj_kept_choose_run(&list, run->energy_start - CLOCK_SLACK_SECONDS,
                       run->end ? run->end : time(NULL) + CLOCK_SLACK_SECONDS);
    for (size_t i = 0; i < list.count && all->found < MAX_PROFILES; i++) {
        struct sj_profile *profile = read_profile(all, &list.items[i]);
        all->found++;
        if (profile) {
            add_power(all, profile, list.items[i].began);
            add_samples(all, profile);
        }
    }
    sj_kept_list_free(&list);
}

static void print_share(FILE *out, size_t count, size_t expected)
{
    if (count < expected)
        html_element(out, "p class=warning",
                     "This covers only %zu of the job's %zu nodes and runs.", count, expected);
    else if (count > 1)
        html_element(out, "p class=note", "The sum of %zu profiles, one for each node and run.",
                     count);
}

static void print_gathered(FILE *out, const struct gathered *all)
{
    if (all->with_power) {
        html_element(out, "h2", "Power over time");
        chart_line(out, "watts", 0, all->points, POINTS);
        print_share(out, all->with_power, all->expected);
    }
    if (all->merged) {
        html_element(out, "h2", "NUMA memory accesses");
        numa_heat_map(out, all->merged);
        print_share(out, all->in_map, all->expected);
    }
    if (*all->failure.text)
        html_element(out, "p class=warning", "A profile is left out: %s.", all->failure.text);
    else if (!all->found && all->expected)
        html_element(
            out, "p class=note",
            "No profile of this job was kept, so there is no power over time or NUMA heat map.");
}

void profiles_print(FILE *out, const struct summary *summary, const char *directory)
{
    const struct run *sum = &summary->sum;
    struct gathered all = {.directory = directory, .start = sum->start};
    double seconds = fmax((double)((sum->end ? sum->end : time(NULL)) - sum->start), 1);

    /* A profile is of a whole job. */
    if (*summary->choice->id.step)
        return;
    struct sj_root *root = sj_root_create("/", &all.failure);
    all.root = root;
    for (size_t i = 0; i < POINTS; i++)
        all.points[i].seconds = seconds * (double)i / (POINTS - 1);
    for (size_t i = 0; root && i < summary->choice->count; i++) {
        const struct run *run = summary->choice->runs[i];
        if (!run->start || run->reason == RUN_RESIZED)
            continue;
        all.expected += run->nodes;
        if (all.found < MAX_PROFILES)
            add_run(&all, run);
    }
    print_gathered(out, &all);
    sj_profile_destroy(all.merged);
    sj_root_destroy(root);
}
