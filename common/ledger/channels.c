/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sensors, tied to the book's channels. */
#include "ledger/channels.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "ledger/binding.h"

/* Paid once: a sensor that is stuck is not asked again until it answers. */
#define READ_TIMEOUT_NS (250 * SJ_MS)
#define FIRST_SEARCH_PAUSE_NS (10 * SJ_SECOND)
#define LAST_SEARCH_PAUSE_NS (600 * SJ_SECOND)
#define COMPLAINT_PAUSE_NS (600 * SJ_SECOND)
/* Each search loses a thread to a sensor that hangs for good. */
#define MAX_SEARCHES_WHILE_STUCK 3

struct sj_channels {
    struct sj_book *book;
    const struct sj_root *root;
    const struct sj_options *options;
    sj_log_fn log;

    struct sj_topology *topology;
    struct sj_sensors *sensors;
    struct sj_binding binding;
    uint64_t complained_ns[SJ_MAX_CHANNELS];

    uint64_t searched_ns, search_pause_ns;
    int searches_while_stuck;
};

static int search(struct sj_channels *channels, unsigned suspects, struct sj_error *err)
{
    struct sj_topology *topology = sj_topology_read(channels->root, err);
    struct sj_sensors *sensors =
        topology ? sj_sensors_find(channels->root, topology, channels->options, suspects, err)
                 : NULL;
    const char *before = "", *now;

    channels->searched_ns = sj_now_ns();
    if (!sensors) {
        sj_topology_destroy(topology);
        return -1;
    }
    if (channels->sensors)
        sj_sensors_summary(channels->sensors, &before);
    enum sj_coverage coverage = sj_sensors_summary(sensors, &now);
    if (strcmp(before, now) != 0)
        sj_logf(channels->log, coverage == SJ_COVERS_ALL ? SJ_LOG_INFO : SJ_LOG_ERROR, "%s", now);
    sj_sensors_destroy(channels->sensors);
    sj_topology_destroy(channels->topology);
    channels->sensors = sensors;
    channels->topology = topology;
    sj_bind(&channels->binding, channels->book, sensors, topology);
    return 0;
}

struct sj_channels *sj_channels_create(struct sj_book *book, const struct sj_root *root,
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
    if (search(channels, 0, err) < 0) {
        free(channels);
        return NULL;
    }
    return channels;
}

void sj_channels_destroy(struct sj_channels *channels)
{
    if (!channels)
        return;
    sj_sensors_destroy(channels->sensors);
    sj_topology_destroy(channels->topology);
    free(channels);
}

const struct sj_sensors *sj_channels_sensors(const struct sj_channels *channels)
{
    return channels->sensors;
}

const struct sj_topology *sj_channels_topology(const struct sj_channels *channels)
{
    return channels->topology;
}

const struct sj_layout *sj_channels_layout(const struct sj_channels *channels)
{
    return &channels->binding.layout;
}

static bool is_failing(const struct sj_channel *channel)
{
    return channel->counter.fault && channel->counter.fault != SJ_FAULT_ASLEEP;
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
    struct sj_sampler *sampler = sj_sensors_sampler(channels->sensors);

    sj_sampler_request(sampler, SJ_BATCH_QUICK);
    sj_sampler_wait(sampler, SJ_BATCH_QUICK, READ_TIMEOUT_NS);
    uint64_t now_ns = sj_now_ns();
    for (uint32_t i = 0; i < channels->book->nchannels; i++) {
        struct sj_channel *channel = &channels->book->channels[i];
        struct sj_reading reading = {.error = ENODEV};
        uint64_t seen_ns = channel->counter.seen_ns;
        bool was_failing = is_failing(channel);
        if (channels->binding.sensor_of[i] != SJ_NO_SENSOR)
            reading = sj_sampler_reading(sampler, channels->binding.sensor_of[i]);
        energy[i] = sj_counter_advance(&channel->counter, &channel->scale, &reading, now_ns);
        channel->total_uj += energy[i].uj;
        /* Through a gap the device's energy stays with its last owners. */
        if (!reading.error || reading.error == SJ_EASLEEP)
            channel->health = reading.health;
        if (!is_failing(channel))
            continue;
        channel->errors += !was_failing || channel->counter.seen_ns != seen_ns;
        if (channel->counted)
            complain(channels, i, reading.error, energy[i].known, now_ns);
    }
    return now_ns;
}

bool sj_channels_maintain(struct sj_channels *channels, bool cpus_changed, uint64_t now_ns)
{
    const char *summary;
    bool lacking = sj_sensors_summary(channels->sensors, &summary) != SJ_COVERS_ALL;
    unsigned suspects = 0;
    bool orphaned = false;

    for (uint32_t i = 0; i < channels->book->nchannels; i++) {
        const struct sj_channel *channel = &channels->book->channels[i];
        uint64_t gap_ns = sj_excess(now_ns, channel->counter.good_ns);
        size_t sensor = channels->binding.sensor_of[i];
        if (!is_failing(channel) || !channel->counted || gap_ns < FIRST_SEARCH_PAUSE_NS)
            continue;
        lacking = true;
        if (sensor == SJ_NO_SENSOR)
            orphaned |= channel->counter.good_ns && gap_ns < SJ_MAX_GAP_NS;
        else if (sj_channel_is_socket(channel))
            suspects |= 1U << channel->source;
    }
    /* Only a search reopens a sensor, and each pause is a longer estimate. */
    if (!lacking || orphaned)
        channels->search_pause_ns = FIRST_SEARCH_PAUSE_NS;
    if (!cpus_changed && (!lacking || now_ns < channels->searched_ns + channels->search_pause_ns))
        return false;
    if (sj_sampler_stuck(sj_sensors_sampler(channels->sensors)) && !cpus_changed &&
        channels->searches_while_stuck++ >= MAX_SEARCHES_WHILE_STUCK) {
        channels->searches_while_stuck = MAX_SEARCHES_WHILE_STUCK;
        return false;
    }
    channels->search_pause_ns = sj_min(2 * channels->search_pause_ns, LAST_SEARCH_PAUSE_NS);
    return search(channels, suspects, NULL) == 0;
}
