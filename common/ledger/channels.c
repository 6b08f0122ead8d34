/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sensors, tied to the book's channels. */
#include "ledger/channels.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Paid once: a sensor that is stuck is not asked again until it answers. */
#define READ_TIMEOUT_NS (250 * SJ_MS)
#define FIRST_SEARCH_PAUSE_NS (10 * SJ_SECOND)
#define LAST_SEARCH_PAUSE_NS (600 * SJ_SECOND)
#define COMPLAINT_PAUSE_NS (600 * SJ_SECOND)
/* Each search loses a thread to a sensor that hangs for good. */
#define MAX_SEARCHES_WHILE_STUCK 3
#define NO_SENSOR SIZE_MAX

struct sj_channels {
    struct sj_book *book;
    const struct sj_root *root;
    const struct sj_options *options;
    sj_log_fn log;

    struct sj_topology *topology;
    struct sj_sensors *sensors;
    struct sj_layout layout;
    size_t sensor_of[SJ_MAX_CHANNELS];
    uint64_t complained_ns[SJ_MAX_CHANNELS];

    uint64_t searched_ns, search_pause_ns;
    int searches_while_stuck;
};

static void lay_out(struct sj_channels *channels)
{
    struct sj_layout *layout = &channels->layout;

    memset(layout, 0, sizeof(*layout));
    SJ_FOR_EACH_CPU (cpu, sj_topology_cpus(channels->topology)) {
        int socket = sj_lasting_socket(&channels->book->lasting,
                                       sj_topology_cpu(channels->topology, cpu)->package);
        if (socket < 0)
            continue;
        sj_cpuset_add(&layout->cpus, cpu);
        layout->socket_of[cpu] = (uint8_t)socket;
        layout->core_of[cpu] = (uint16_t)sj_topology_cpu(channels->topology, cpu)->core;
        layout->cpus_on[socket]++;
    }
}

static void tie(struct sj_channels *channels, size_t index)
{
    const struct sj_sensor *sensor = sj_sensors_at(channels->sensors, index);
    struct sj_book *book = channels->book;
    int socket = sj_lasting_socket(&book->lasting, sensor->package);
    uint8_t part = sensor->kind == SJ_KIND_DRAM ? SJ_PART_DRAM : SJ_PART_CPU;
    struct sj_channel *channel = book->channels, *end = channel + book->nchannels;

    while (channel < end &&
           (channel->socket != socket || channel->part != part || channel->die != sensor->die))
        channel++;
    if (socket < 0 || channel == book->channels + SJ_MAX_CHANNELS)
        return;
    if (channel == end) {
        *channel = (struct sj_channel){.socket = (uint8_t)socket, .part = part, .die = sensor->die};
        book->nchannels++;
    }
    if (sensor->from_zero || strcmp(channel->id, sensor->id) != 0)
        sj_counter_rebase(&channel->counter);
    memcpy(channel->id, sensor->id, sizeof(channel->id));
    channel->scale = sensor->scale;
    channels->sensor_of[channel - book->channels] = index;
}

/* A channel without a sensor is bridged like any gap, unless a source that knows no dies has
 * taken its socket over, or the socket is offline. */
static bool is_obsolete(const struct sj_channels *channels, uint32_t index)
{
    const struct sj_channel *all = channels->book->channels;

    if (channels->sensor_of[index] != NO_SENSOR)
        return false;
    for (uint32_t i = 0; i < channels->book->nchannels; i++)
        if (channels->sensor_of[i] != NO_SENSOR && all[i].socket == all[index].socket &&
            all[i].part == all[index].part)
            return true;
    return !channels->layout.cpus_on[all[index].socket];
}

static void tie_all(struct sj_channels *channels)
{
    struct sj_book *book = channels->book;

    lay_out(channels);
    for (size_t i = 0; i < SJ_MAX_CHANNELS; i++)
        channels->sensor_of[i] = NO_SENSOR;
    for (size_t i = 0; i < sj_sensors_count(channels->sensors); i++)
        if (sj_sensors_at(channels->sensors, i)->use == SJ_USE_COUNTED)
            tie(channels, i);
    for (uint32_t i = book->nchannels; i-- > 0;) {
        if (!is_obsolete(channels, i))
            continue;
        book->channels[i] = book->channels[--book->nchannels];
        channels->sensor_of[i] = channels->sensor_of[book->nchannels];
    }
    channels->layout.nsockets = (int)book->lasting.nsockets;
}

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
    tie_all(channels);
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
    return &channels->layout;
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

uint64_t sj_channels_read(struct sj_channels *channels,
                          struct sj_energy energy[SJ_MAX_SOCKETS][SJ_PARTS])
{
    struct sj_sampler *sampler = sj_sensors_sampler(channels->sensors);
    bool spoiled[SJ_MAX_SOCKETS][SJ_PARTS] = {0};

    sj_sampler_request(sampler, SJ_BATCH_QUICK);
    sj_sampler_wait(sampler, SJ_BATCH_QUICK, READ_TIMEOUT_NS);
    uint64_t now_ns = sj_now_ns();
    memset(energy, 0, SJ_MAX_SOCKETS * sizeof(*energy));
    for (uint32_t i = 0; i < channels->book->nchannels; i++) {
        struct sj_channel *channel = &channels->book->channels[i];
        struct sj_energy *sum = &energy[channel->socket][channel->part];
        struct sj_reading reading = {.error = ENODEV};
        if (channels->sensor_of[i] != NO_SENSOR)
            reading = sj_sampler_reading(sampler, channels->sensor_of[i]);
        struct sj_energy step =
            sj_counter_advance(&channel->counter, &channel->scale, &reading, now_ns);
        if (channel->counter.fault)
            complain(channels, i, reading.error, step.known, now_ns);
        sum->known |= step.known;
        sum->uj += step.uj;
        sum->estimated_uj += step.estimated_uj;
        spoiled[channel->socket][channel->part] |= !step.exact;
        sum->exact = !spoiled[channel->socket][channel->part];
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
        const struct sj_counter *counter = &channels->book->channels[i].counter;
        if (!counter->fault || sj_excess(now_ns, counter->good_ns) < FIRST_SEARCH_PAUSE_NS)
            continue;
        lacking = true;
        if (channels->sensor_of[i] != NO_SENSOR)
            suspects |= 1U << sj_sensors_at(channels->sensors, channels->sensor_of[i])->source;
        else
            orphaned |= counter->good_ns && sj_excess(now_ns, counter->good_ns) < SJ_MAX_GAP_NS;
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
