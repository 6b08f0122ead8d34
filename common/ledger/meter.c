/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One settlement, from readings to a published book. */
#include "ledger/meter.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "ledger/bulletin.h"
#include "ledger/cores.h"
#include "ledger/ease.h"
#include "ledger/flows.h"
#include "ledger/holds.h"

#define TICK_NS SJ_SECOND
#define TICK_READS_NS (250 * SJ_MS)
/* Leaves a step that is waiting time to get its answer. */
#define HANDOVER_READS_NS (20 * SJ_MS)

struct sj_meter {
    struct sj_ledger *ledger;
    struct sj_options options;
    char root_path[PATH_MAX];
    struct sj_root *root;
    struct sj_cputime *cputime;
    struct sj_channels *channels;
    struct sj_cores *cores;
    struct sj_roster *roster;
    struct sj_bulletin *bulletin;

    uint32_t asks_served;
    uint64_t next_tick_ns;
    struct sj_hints hints;
    struct sj_interval interval;
    struct sj_hold holds[SJ_MAX_HOLDS];
    struct sj_book book; /* private, so that nothing written to the file can mislead an index */
};

static void restore_baselines(struct sj_lasting *lasting, const struct sj_lasting *saved)
{
    for (uint32_t old = 0; old < saved->nsockets; old++) {
        int socket = sj_lasting_socket(lasting, saved->package_of[old]);
        for (int part = 0; socket >= 0 && part < SJ_SOCKET_PARTS; part++) {
            const struct sj_baseline *baseline = &saved->baselines[old][part];
            if (baseline->learned && !lasting->baselines[socket][part].learned)
                sj_baseline_restore(&lasting->baselines[socket][part], baseline->quiet,
                                    baseline->loaded);
        }
    }
}

struct sj_meter *sj_meter_create(struct sj_ledger *ledger, const char *root,
                                 const struct sj_options *options, const struct sj_lasting *saved,
                                 sj_log_fn log, struct sj_error *err)
{
    struct sj_meter *meter = calloc(1, sizeof(*meter));

    sj_errprintf(err, "out of memory");
    if (!meter)
        return NULL;
    meter->ledger = ledger;
    meter->options = *options;
    snprintf(meter->root_path, sizeof(meter->root_path), "%s", root);
    sj_ledger_copy_book(ledger, &meter->book);
    if (!sj_book_is_sound(&meter->book)) {
        sj_logf(log, SJ_LOG_ERROR, "the ledger was damaged; running jobs start again from 0 J");
        memset(&meter->book, 0, sizeof(meter->book));
        sj_ledger_change_id(ledger); /* or the day's row on disk would be overwritten with less */
    }
    if (saved)
        restore_baselines(&meter->book.lasting, saved);
    if (!(meter->root = sj_root_create(root, err)) ||
        !(meter->cputime = sj_cputime_create(meter->root, err)) ||
        !(meter->channels =
              sj_channels_create(&meter->book, meter->root_path, &meter->options, log, err)) ||
        !(meter->roster = sj_roster_create(ledger, &meter->book.accounts,
                                           sj_channels_layout(meter->channels), meter->root))) {
        sj_meter_destroy(meter);
        return NULL;
    }
    meter->cores = sj_cores_create(meter->channels, meter->root, options);
    return meter;
}

void sj_meter_destroy(struct sj_meter *meter)
{
    if (!meter)
        return;
    sj_bulletin_destroy(meter->bulletin);
    sj_roster_destroy(meter->roster);
    sj_cores_destroy(meter->cores);
    sj_channels_destroy(meter->channels);
    sj_cputime_destroy(meter->cputime);
    sj_root_destroy(meter->root);
    free(meter);
}

void sj_meter_post_in(struct sj_meter *meter, const char *folder, const char *node)
{
    meter->bulletin = sj_bulletin_create(folder, node);
}

void sj_meter_yield_to_rival(struct sj_meter *meter)
{
    sj_bulletin_destroy(meter->bulletin);
    meter->bulletin = NULL;
    for (uint32_t i = 0; i < meter->book.accounts.nsteps; i++)
        meter->book.accounts.steps[i].timed = false;
}

int sj_meter_check_sensors(const struct sj_meter *meter, struct sj_error *err)
{
    const char *summary;

    sj_sensors_summary(sj_channels_sensors(meter->channels), &summary);
    errno = ENODEV;
    return meter->book.nchannels ? 0 : sj_errprintf(err, "%s", summary);
}

/* False if the interval's busy time is not known. */
static bool read_busy_time(struct sj_meter *meter)
{
    struct sj_cputime_marks *marks = &meter->book.cputime;
    struct sj_cpuset before = marks->online;

    if (sj_cputime_read(meter->cputime, marks, meter->interval.busy_ns) < 0 || !before.used)
        return false;
    meter->hints.cpus_changed |= !sj_cpuset_equal(&before, &marks->online);
    return true;
}

/* Fill in the interval since the last settlement, and return its end. */
static uint64_t measure(struct sj_meter *meter, const struct sj_layout *layout)
{
    struct sj_interval *interval = &meter->interval;
    struct sj_energy energy[SJ_MAX_CHANNELS];
    uint64_t now_ns = sj_channels_read(meter->channels, energy);
    bool busy_known = read_busy_time(meter);

    interval->ns = meter->book.settled_ns ? now_ns - meter->book.settled_ns : 0;
    sj_flows_fill(interval, &meter->book, layout, energy, &meter->options, busy_known);
    return now_ns;
}

static void update_rates(struct sj_book *book, uint64_t now_ns)
{
    struct sj_accounts *accounts = &book->accounts;

    sj_rate_update(&book->node_rate, &accounts->node, now_ns);
    for (uint32_t i = 0; i < accounts->njobs; i++)
        sj_rate_update(&accounts->jobs[i].rate, &accounts->jobs[i].account, now_ns);
    for (uint32_t i = 0; i < accounts->nsteps; i++)
        sj_rate_update(&accounts->steps[i].rate, &accounts->steps[i].account, now_ns);
}

/* Reading a core's counter interrupts it, which is worth it only between jobs. */
static bool wants_cores(const struct sj_meter *meter)
{
    return meter->cores && sj_roster_running_jobs(meter->roster) > 1;
}

static struct sj_sampler *sampler_of(const struct sj_meter *meter)
{
    return sj_sensors_sampler(sj_channels_sensors(meter->channels));
}

static void settle(struct sj_meter *meter, bool tick, bool cores_read)
{
    struct sj_desk *desk = sj_ledger_desk(meter->ledger);
    struct sj_book *book = &meter->book;
    struct sj_site site = {.layout = sj_channels_layout(meter->channels),
                           .step_cpus = sj_roster_cpus(meter->roster),
                           .charge_idle = meter->options.charge_idle,
                           .holds = meter->holds};

    meter->asks_served = desk->asks;
    uint32_t node_asked = desk->node_asked;
    bool for_node = node_asked != book->node_answered;
    /* Between ticks a device is carried forward at its last power, which must not cross from one
     * job's bill to the next. */
    bool handover = sj_roster_look(meter->roster, tick);
    meter->hints.gres_arrived |= handover;
    if (handover && !tick) {
        sj_sampler_request(sampler_of(meter), SJ_BATCH_SLOW);
        sj_sampler_wait(sampler_of(meter), SJ_BATCH_SLOW, HANDOVER_READS_NS);
    }
    uint64_t now_ns = measure(meter, site.layout);
    sj_cores_observe(meter->cores, &meter->interval);
    if (cores_read)
        sj_cores_update(meter->cores);
    site.prices = sj_cores_prices(meter->cores);
    site.nholds = sj_holds_find(meter->holds, book, meter->roster, meter->root);
    if (tick)
        meter->hints.gres_stranded =
            sj_holds_strand_a_step(&book->accounts, meter->holds, site.nholds);
    sj_holds_end_gaps(book, &meter->interval, meter->holds, site.nholds);
    sj_accrue(&book->accounts, &site, &meter->interval);
    bool anyone_due = sj_roster_update(meter->roster, now_ns);
    sj_ease_review(&book->accounts, desk->slots, tick);
    if (tick || for_node || anyone_due)
        sj_divide(&book->accounts, &site, tick || for_node);
    sj_roster_retire(meter->roster);
    if (tick || for_node) {
        book->divided_ns = now_ns;
        book->node_answered = node_asked;
        update_rates(book, now_ns);
        sj_book_date(book, time(NULL) / SJ_DAY_SECONDS);
    }
    book->settled_ns = now_ns;
    sj_ledger_publish(meter->ledger, book);
    if (anyone_due || for_node)
        sj_bell_ring(&desk->answers);
}

void sj_meter_settle(struct sj_meter *meter)
{
    settle(meter, false, false);
}

static bool is_asked(const struct sj_meter *meter)
{
    return sj_ledger_desk(meter->ledger)->asks != meter->asks_served;
}

static bool is_done(struct sj_meter *meter, unsigned batches, uint64_t timeout_ns)
{
    if (!batches)
        return sj_channels_await_search(meter->channels, timeout_ns);
    return sj_sampler_wait(sampler_of(meter), batches, timeout_ns) &&
           (!(batches & SJ_BATCH_CORES) || sj_cores_wait(meter->cores, timeout_ns));
}

/* Asking firmware, waking hundreds of cores and searching all take long, so requests are served
 * meanwhile. With no batches, waits for the search. */
static void wait_serving(struct sj_meter *meter, unsigned batches)
{
    const uint64_t slice_ns = 5 * SJ_MS, deadline_ns = sj_now_ns() + TICK_READS_NS;

    if (batches)
        sj_sampler_request(sampler_of(meter), batches);
    while (!is_done(meter, batches, slice_ns) && sj_now_ns() < deadline_ns)
        if (is_asked(meter))
            sj_meter_settle(meter);
}

static void maintain(struct sj_meter *meter)
{
    if (sj_channels_maintain(meter->channels, &meter->hints, meter->book.settled_ns))
        wait_serving(meter, 0);
    if (!sj_channels_adopt(meter->channels))
        return;
    if (meter->cores)
        sj_cores_rebind(meter->cores);
    wait_serving(meter, SJ_BATCH_SLOW);
    sj_meter_settle(meter); /* new sensors count from their first reading */
}

void sj_meter_tick(struct sj_meter *meter)
{
    bool cores_read = wants_cores(meter);

    meter->next_tick_ns = sj_now_ns() + TICK_NS;
    if (cores_read)
        sj_cores_request(meter->cores);
    wait_serving(meter, SJ_BATCH_SLOW | (cores_read ? SJ_BATCH_CORES : 0));
    settle(meter, true, cores_read);
    if (meter->cores && !cores_read)
        sj_cores_rest(meter->cores);
    if (meter->bulletin)
        sj_bulletin_post(meter->bulletin, &meter->book);
    maintain(meter);
}

void sj_meter_serve(struct sj_meter *meter)
{
    bool cores_needed = wants_cores(meter) && sj_cores_are_resting(meter->cores);

    if (!cores_needed && !is_asked(meter))
        sj_bell_wait(&sj_ledger_desk(meter->ledger)->asks, meter->asks_served, meter->next_tick_ns);
    if (cores_needed || sj_now_ns() >= meter->next_tick_ns)
        sj_meter_tick(meter);
    else if (is_asked(meter))
        sj_meter_settle(meter);
}
