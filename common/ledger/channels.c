/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sensors, tied to the book's channels. */
#include "ledger/channels.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "ledger/binding.h"
#include "ledger/search.h"

/* Paid once: a sensor that is stuck is not asked again until it answers. */
#define READ_TIMEOUT_NS (250 * SJ_MS)
#define FIRST_SEARCH_PAUSE_NS (10 * SJ_SECOND)
#define LAST_SEARCH_PAUSE_NS (600 * SJ_SECOND)
#define COMPLAINT_PAUSE_NS (600 * SJ_SECOND)
/* Each search loses a thread to a sensor that hangs for good. */
#define MAX_SEARCHES_WHILE_STUCK 3

struct sj_channels {
    struct sj_book *book;
    const char *root;
    const struct sj_options *options;
    sj_log_fn log;

    struct sj_finding found;
    struct sj_binding binding;
    uint64_t complained_ns[SJ_MAX_CHANNELS];

    struct sj_search *search;
    bool troubled;   /* something was unmeasured at the last tick */
    bool must_adopt; /* the search is for CPUs that came or went */
    uint64_t searched_ns, search_pause_ns;
    int searches_while_stuck;
};

static const char *summary_of(const struct sj_finding *finding)
{
    const char *summary = "";

    if (finding->sensors)
        sj_sensors_summary(finding->sensors, &summary);
    return summary;
}

static void change_to(struct sj_channels *channels, struct sj_finding finding)
{
    const char *summary;
    enum sj_coverage coverage = sj_sensors_summary(finding.sensors, &summary);

    if (strcmp(summary_of(&channels->found), summary) != 0)
        sj_logf(channels->log, coverage == SJ_COVERS_ALL ? SJ_LOG_INFO : SJ_LOG_ERROR, "%s",
                summary);
    sj_finding_release(&channels->found);
    channels->found = finding;
    sj_bind(&channels->binding, channels->book, finding.sensors, finding.topology);
}

struct sj_channels *sj_channels_create(struct sj_book *book, const char *root,
                                       const struct sj_options *options, sj_log_fn log,
                                       struct sj_error *err)
{
    struct sj_channels *channels = calloc(1, sizeof(*channels));

    if (!channels) {
        sj_errprintf(err, "%m");
        return NULL;
    }
    channels->book = book;
    channels->root = root;
    channels->options = options;
    channels->log = log;
    channels->search_pause_ns = FIRST_SEARCH_PAUSE_NS;
    struct sj_finding finding = sj_find(root, options, 0, err);
    if (!finding.sensors) {
        free(channels);
        return NULL;
    }
    change_to(channels, finding);
    channels->searched_ns = sj_now_ns();
    return channels;
}

void sj_channels_destroy(struct sj_channels *channels)
{
    if (!channels)
        return;
    struct sj_finding late = sj_search_take(channels->search);
    sj_finding_release(&late);
    sj_finding_release(&channels->found);
    free(channels);
}

const struct sj_sensors *sj_channels_sensors(const struct sj_channels *channels)
{
    return channels->found.sensors;
}

const struct sj_layout *sj_channels_layout(const struct sj_channels *channels)
{
    return &channels->binding.layout;
}

static void complain(struct sj_channels *channels, uint32_t index, int error, bool bridged,
                     uint64_t now_ns)
{
    const struct sj_channel *channel = &channels->book->channels[index];
    uint64_t *last_ns = &channels->complained_ns[index];

    if (*last_ns && (!bridged || now_ns - *last_ns < COMPLAINT_PAUSE_NS))
        return;
    *last_ns = now_ns;
    sj_logf(channels->log, SJ_LOG_ERROR, "%s %s%s%s; %s", channel->id,
            sj_fault_text(channel->counter.fault), error ? ": " : "", error ? strerror(error) : "",
            bridged ? "the gap is estimated from its last power" : "its energy is not reported");
}

uint64_t sj_channels_read(struct sj_channels *channels, struct sj_energy energy[SJ_MAX_CHANNELS])
{
    struct sj_sampler *sampler = sj_sensors_sampler(channels->found.sensors);

    sj_sampler_request(sampler, SJ_BATCH_QUICK);
    sj_sampler_wait(sampler, SJ_BATCH_QUICK, READ_TIMEOUT_NS);
    uint64_t now_ns = sj_now_ns();
    for (uint32_t i = 0; i < channels->book->nchannels; i++) {
        struct sj_channel *channel = &channels->book->channels[i];
        struct sj_reading reading = {.error = ENODEV};
        uint64_t seen_ns = channel->counter.seen_ns;
        bool was_failing = sj_channel_is_failing(channel);
        if (channels->binding.sensor_of[i] != SJ_NO_SENSOR)
            reading = sj_sampler_reading(sampler, channels->binding.sensor_of[i]);
        energy[i] = sj_counter_advance(&channel->counter, &channel->scale, &reading, now_ns);
        channel->total_uj += energy[i].uj;
        /* Through a gap the device's energy stays with its last owners. */
        if (!reading.error || reading.error == SJ_EASLEEP)
            channel->health = reading.health;
        if (!sj_channel_is_failing(channel))
            continue;
        channel->errors += !was_failing || channel->counter.seen_ns != seen_ns;
        if (channel->counted)
            complain(channels, i, reading.error, energy[i].known, now_ns);
    }
    return now_ns;
}

struct trouble {
    bool any;
    bool orphaned; /* a channel is being bridged with no sensor to come back to */
    unsigned suspects;
};

static struct trouble find_trouble(const struct sj_channels *channels, uint64_t now_ns)
{
    const char *summary;
    struct trouble trouble = {.any = sj_sensors_summary(channels->found.sensors, &summary) !=
                                     SJ_COVERS_ALL};

    for (uint32_t i = 0; i < channels->book->nchannels; i++) {
        const struct sj_channel *channel = &channels->book->channels[i];
        uint64_t gap_ns = sj_excess(now_ns, channel->counter.good_ns);
        if (!sj_channel_is_failing(channel) || !channel->counted || gap_ns < FIRST_SEARCH_PAUSE_NS)
            continue;
        trouble.any = true;
        if (channels->binding.sensor_of[i] == SJ_NO_SENSOR)
            trouble.orphaned |= channel->counter.good_ns && gap_ns < SJ_MAX_GAP_NS;
        else if (sj_channel_is_socket(channel))
            trouble.suspects |= 1U << channel->source;
    }
    return trouble;
}

bool sj_channels_maintain(struct sj_channels *channels, struct sj_hints *hints, uint64_t now_ns)
{
    struct trouble trouble = find_trouble(channels, now_ns);

    trouble.any |= hints->gres_stranded;
    /* Only a search reopens a sensor, and each pause is a longer estimate. */
    if (trouble.orphaned || (trouble.any && (!channels->troubled || hints->gres_arrived)))
        channels->search_pause_ns = FIRST_SEARCH_PAUSE_NS;
    channels->troubled = trouble.any;
    hints->gres_arrived = false;
    if (channels->search ||
        (!hints->cpus_changed && now_ns < channels->searched_ns + channels->search_pause_ns))
        return false;
    if (!sj_sampler_stuck(sj_sensors_sampler(channels->found.sensors)))
        channels->searches_while_stuck = 0;
    else if (channels->searches_while_stuck < MAX_SEARCHES_WHILE_STUCK)
        channels->searches_while_stuck++;
    else if (!hints->cpus_changed)
        return false;
    channels->searched_ns = now_ns;
    channels->search_pause_ns = sj_min(2 * channels->search_pause_ns, LAST_SEARCH_PAUSE_NS);
    channels->must_adopt = hints->cpus_changed;
    channels->search = sj_search_start(channels->root, channels->options, trouble.suspects);
    hints->cpus_changed &= !channels->search;
    return channels->search;
}

bool sj_channels_await_search(struct sj_channels *channels, uint64_t timeout_ns)
{
    return !channels->search || sj_search_wait(channels->search, timeout_ns);
}

bool sj_channels_adopt(struct sj_channels *channels)
{
    if (!channels->search || !sj_search_wait(channels->search, 0))
        return false;
    struct sj_finding finding = sj_search_take(channels->search);
    channels->search = NULL;
    bool has_news =
        channels->troubled || strcmp(summary_of(&finding), summary_of(&channels->found)) != 0;
    /* A vendor's library that hangs on one device reports none, while the old handles still work.
     */
    if (!finding.sensors || !(channels->must_adopt ||
                              (has_news && sj_keeps_devices(channels->book, finding.sensors)))) {
        sj_finding_release(&finding);
        return false;
    }
    change_to(channels, finding);
    return true;
}
