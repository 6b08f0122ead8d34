/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tying sensors to channels. */
#include "ledger/binding.h"

#include <string.h>

/* A counter of all packages together leaves nothing to tell sockets apart by. */
static bool has_one_cpu_counter(const struct sj_sensors *sensors)
{
    for (size_t i = 0; i < sj_sensors_count(sensors); i++) {
        const struct sj_sensor *sensor = sj_sensors_at(sensors, i);
        if (sensor->use == SJ_USE_COUNTED && sensor->kind == SJ_KIND_CPU && sensor->package < 0)
            return true;
    }
    return false;
}

static void lay_out(struct sj_layout *layout, struct sj_lasting *lasting,
                    const struct sj_topology *topology, bool as_one_socket)
{
    memset(layout, 0, sizeof(*layout));
    layout->npackages = sj_cpuset_count(sj_topology_packages(topology));
    SJ_FOR_EACH_CPU (cpu, sj_topology_cpus(topology)) {
        const struct sj_cpu *place = sj_topology_cpu(topology, cpu);
        int socket = sj_lasting_socket(lasting, as_one_socket ? -1 : place->package);
        if (socket < 0)
            continue;
        sj_cpuset_add(&layout->cpus, cpu);
        layout->socket_of[cpu] = (uint8_t)socket;
        layout->core_of[cpu] = (uint16_t)place->core;
        layout->cpus_on[socket]++;
    }
}

/* An accelerator is known by its key, since its files may be renumbered. */
static bool is_for(const struct sj_channel *channel, const struct sj_sensor *sensor)
{
    if (channel->kind != sensor->kind)
        return false;
    if (sj_channel_is_device(channel) && *sensor->device.key)
        return strcmp(channel->device.key, sensor->device.key) == 0;
    if (sj_channel_is_socket(channel))
        return channel->package == sensor->package && channel->die == sensor->die;
    return strcmp(channel->id, sensor->id) == 0;
}

static bool is_followed(const struct sj_sensor *sensor)
{
    return sensor->use == SJ_USE_COUNTED || sensor->use == SJ_USE_SHOWN;
}

bool sj_keeps_devices(const struct sj_book *book, const struct sj_sensors *sensors)
{
    for (uint32_t i = 0; i < book->nchannels; i++) {
        const struct sj_channel *channel = &book->channels[i];
        /* Cray's stand in only until a driver's are found. */
        bool kept = !sj_channel_is_device(channel) || channel->counter.fault ||
                    channel->source == SJ_SOURCE_CRAY;
        for (size_t j = 0; !kept && j < sj_sensors_count(sensors); j++)
            kept = is_followed(sj_sensors_at(sensors, j)) &&
                   is_for(channel, sj_sensors_at(sensors, j));
        if (!kept)
            return false;
    }
    return true;
}

/* Cray's accelerators have no device numbers. Were they to replace a driver's that are out of
 * reach for now, as behind a step's device filter, no job would be charged. */
static bool would_displace(const struct sj_book *book, const struct sj_sensor *sensor)
{
    for (uint32_t i = 0; sensor->source == SJ_SOURCE_CRAY && i < book->nchannels; i++)
        if (sensor->kind == SJ_KIND_GPU && book->channels[i].kind == SJ_KIND_GPU &&
            book->channels[i].counted && book->channels[i].device.nnodes)
            return true;
    return false;
}

static unsigned count_devices(const struct sj_book *book)
{
    unsigned devices = 0;

    for (uint32_t i = 0; i < book->nchannels; i++)
        devices += sj_channel_is_device(&book->channels[i]);
    return devices;
}

static struct sj_channel *add_channel(struct sj_book *book, const struct sj_sensor *sensor)
{
    struct sj_channel channel = {
        .kind = sensor->kind, .package = sensor->package, .die = sensor->die};
    int socket =
        sj_channel_is_socket(&channel) ? sj_lasting_socket(&book->lasting, sensor->package) : 0;

    if (socket < 0 || book->nchannels == SJ_MAX_CHANNELS ||
        (sj_channel_is_device(&channel) && count_devices(book) == SJ_MAX_DEVICES))
        return NULL;
    channel.socket = (uint8_t)socket;
    book->channels[book->nchannels] = channel;
    return &book->channels[book->nchannels++];
}

static void tie(struct sj_binding *binding, struct sj_book *book, const struct sj_sensor *sensor,
                size_t index)
{
    struct sj_channel *channel = NULL;

    for (uint32_t i = 0; i < book->nchannels && !channel; i++)
        if (binding->sensor_of[i] == SJ_NO_SENSOR && is_for(&book->channels[i], sensor))
            channel = &book->channels[i];
    if (!channel && !(channel = add_channel(book, sensor)))
        return;
    if (sensor->from_zero || strcmp(channel->id, sensor->id) != 0)
        sj_counter_rebase(&channel->counter);
    memcpy(channel->id, sensor->id, sizeof(channel->id));
    channel->scale = sensor->scale;
    channel->source = (uint8_t)sensor->source;
    channel->counted = sensor->use == SJ_USE_COUNTED;
    channel->period_ns = sensor->period_ns;
    channel->device = sensor->device;
    binding->sensor_of[channel - book->channels] = index;
}

/* A channel without a sensor is bridged like any gap, unless that would count something twice:
 * a newcomer of its kind may be the same thing under another name. */
static bool is_obsolete(const struct sj_binding *binding, const struct sj_book *book,
                        uint32_t index, uint32_t first_new)
{
    const struct sj_channel *channel = &book->channels[index];
    bool socket = sj_channel_is_socket(channel);

    if (binding->sensor_of[index] != SJ_NO_SENSOR)
        return false;
    for (uint32_t i = socket ? 0 : first_new; i < book->nchannels; i++)
        if (binding->sensor_of[i] != SJ_NO_SENSOR && book->channels[i].kind == channel->kind &&
            book->channels[i].socket == channel->socket)
            return true;
    return socket ? !binding->layout.cpus_on[channel->socket]
                  : sj_excess(book->settled_ns, channel->counter.good_ns) > SJ_MAX_GAP_NS;
}

void sj_bind(struct sj_binding *binding, struct sj_book *book, const struct sj_sensors *sensors,
             const struct sj_topology *topology)
{
    uint32_t first_new = book->nchannels, kept = 0;
    bool obsolete[SJ_MAX_CHANNELS];

    lay_out(&binding->layout, &book->lasting, topology, has_one_cpu_counter(sensors));
    for (size_t i = 0; i < SJ_MAX_CHANNELS; i++)
        binding->sensor_of[i] = SJ_NO_SENSOR;
    for (size_t i = 0; i < sj_sensors_count(sensors); i++) {
        const struct sj_sensor *sensor = sj_sensors_at(sensors, i);
        if (is_followed(sensor) && !would_displace(book, sensor))
            tie(binding, book, sensor, i);
    }
    uint32_t count = book->nchannels;
    for (uint32_t i = 0; i < count; i++)
        obsolete[i] = is_obsolete(binding, book, i, first_new);
    for (uint32_t i = 0; i < count; i++) {
        if (obsolete[i])
            continue;
        book->channels[kept] = book->channels[i];
        binding->sensor_of[kept++] = binding->sensor_of[i];
    }
    book->nchannels = kept;
    binding->layout.nsockets = (int)book->lasting.nsockets;
}
