/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A snapshot as the metrics of sjoule exporter. */
#include "base/units.h"
#include "sensors/sensors.h"
#include "sjoule/names.h"
#include "sjoule/page.h"
#include "sjoule/render.h"

struct scrape {
    struct page page;
    const struct sj_snapshot *snapshot;
    struct name names[SJ_MAX_CHANNELS];
};

/* Writes the samples that a sensor has in the current family. */
typedef void (*sensor_fn)(struct scrape *scrape, uint32_t index);

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

/* slurmd's counts and our own start at different times. In one series, a switch from ours back to
 * slurmd's would look like weeks of energy in one scrape. */
static void count_sample(struct page *page, const struct sj_snapshot *snapshot,
                         struct sj_maybe count)
{
    page_label(page, "origin", *snapshot->node ? "slurmd" : "sensors");
    page_sample(page, count);
}

/* Begin a sample with the labels that tell this sensor from the others of its group. */
static const struct sj_snapshot_sensor *label(struct scrape *scrape, uint32_t index)
{
    const struct sj_snapshot_sensor *sensor = &scrape->snapshot->sensors[index];
    enum group group = group_of(sensor);

    page_label(&scrape->page, group == GROUP_DEVICE ? "device" : "sensor",
               scrape->names[index].text);
    page_label(&scrape->page, "kind", sj_kind_name(sensor->kind));
    if (group == GROUP_SOCKET)
        page_label_number(&scrape->page, "socket", (uint64_t)sensor->package);
    return sensor;
}

static void energy(struct scrape *scrape, uint32_t index)
{
    count_sample(&scrape->page, scrape->snapshot, label(scrape, index)->figure.joules);
}

static void power(struct scrape *scrape, uint32_t index)
{
    page_sample(&scrape->page, label(scrape, index)->figure.watts);
}

static void cap(struct scrape *scrape, uint32_t index)
{
    page_sample(&scrape->page, label(scrape, index)->health.cap_watts);
}

static void temperatures(struct scrape *scrape, uint32_t index)
{
    for (size_t probe = 0; probe < SJ_COUNT(scrape->snapshot->sensors->health.celsius); probe++) {
        const struct sj_snapshot_sensor *sensor = label(scrape, index);
        page_label_number(&scrape->page, "probe", probe);
        page_sample(&scrape->page, sensor->health.celsius[probe]);
    }
}

static void fan_rpm(struct scrape *scrape, uint32_t index)
{
    page_sample(&scrape->page, label(scrape, index)->health.fan_rpm);
}

static void fan_ratio(struct scrape *scrape, uint32_t index)
{
    struct sj_maybe percent = label(scrape, index)->health.fan_percent;

    page_sample(&scrape->page, (struct sj_maybe){percent.known, percent.value / 100});
}

static void asleep(struct scrape *scrape, uint32_t index)
{
    page_sample(&scrape->page, sj_known(label(scrape, index)->asleep));
}

static void device_info(struct scrape *scrape, uint32_t index)
{
    const struct sj_device *device = &label(scrape, index)->device;

    page_label(&scrape->page, "product", device->product);
    page_label(&scrape->page, "board", device->board);
    page_label(&scrape->page, "key", device->key);
    page_sample(&scrape->page, sj_known(1));
}

static void each_of(struct scrape *scrape, enum group group, const char *name, const char *help,
                    sensor_fn samples)
{
    page_family(&scrape->page, name, help);
    for (uint32_t i = 0; i < scrape->snapshot->nsensors; i++)
        if (group_of(&scrape->snapshot->sensors[i]) == group)
            samples(scrape, i);
}

static void write_readings(struct scrape *scrape)
{
    static const struct {
        enum group group;
        const char *name, *help;
        sensor_fn samples;
    } families[] = {
        {GROUP_SOCKET, "sjoule_socket_energy_joules_total", "Energy of a package, die or DRAM.",
         energy},
        {GROUP_SOCKET, "sjoule_socket_power_watts", "Power of a package, die or DRAM.", power},
        {GROUP_METER, "sjoule_meter_energy_joules_total", "Energy by a node meter.", energy},
        {GROUP_METER, "sjoule_meter_power_watts", "Power by a node meter.", power},
        {GROUP_DEVICE, "sjoule_device_info", "What an NPU or GPU is.", device_info},
        {GROUP_DEVICE, "sjoule_device_energy_joules_total", "Energy of an NPU or GPU.", energy},
        {GROUP_DEVICE, "sjoule_device_power_watts", "Power of an NPU or GPU.", power},
        {GROUP_DEVICE, "sjoule_device_power_cap_watts", "A device's power limit.", cap},
        {GROUP_DEVICE, "sjoule_device_temperature_celsius", "A device's temperatures.",
         temperatures},
        {GROUP_DEVICE, "sjoule_device_fan_rpm", "A device's fan speed.", fan_rpm},
        {GROUP_DEVICE, "sjoule_device_fan_ratio", "A fan's share of its full speed.", fan_ratio},
        {GROUP_DEVICE, "sjoule_device_asleep", "1 while a device sleeps and is not read.", asleep},
    };

    for (size_t i = 0; i < SJ_COUNT(families); i++)
        each_of(scrape, families[i].group, families[i].name, families[i].help, families[i].samples);
}

static void write_sensors(struct scrape *scrape)
{
    const struct sj_snapshot *snapshot = scrape->snapshot;
    struct page *page = &scrape->page;

    page_family(page, "sjoule_sensor_info", "How a sensor is read, and if it adds to the node.");
    for (uint32_t i = 0; i < snapshot->nsensors; i++) {
        page_label(page, "sensor", scrape->names[i].text);
        page_label(page, "source", sj_source_name(snapshot->sensors[i].source));
        page_label(page, "counted", truth(snapshot->sensors[i].counted));
        page_sample(page, sj_known(1));
    }
    page_family(page, "sjoule_sensor_errors_total", "Readings that were no use.");
    for (uint32_t i = 0; i < snapshot->nsensors; i++) {
        page_label(page, "sensor", scrape->names[i].text);
        count_sample(page, snapshot, sj_known((double)snapshot->sensors[i].errors));
    }
    page_family(page, "sjoule_sensor_failing", "1 while its figures are estimates, or absent.");
    for (uint32_t i = 0; i < snapshot->nsensors; i++) {
        page_label(page, "sensor", scrape->names[i].text);
        page_sample(page, sj_known(snapshot->sensors[i].failing));
    }
}

static void write_node(struct page *page, const struct sj_snapshot *snapshot)
{
    page_family(page, "sjoule_node_info", "Slurm's name for the node, and sjoule's version.");
    page_label(page, "node", snapshot->node);
    page_label(page, "version", PACKAGE_VERSION);
    page_sample(page, sj_known(1));
    page_family(page, "sjoule_node_energy_joules_total", "Energy of all that counts.");
    count_sample(page, snapshot, snapshot->total.joules);
    page_family(page, "sjoule_node_power_watts", "Power of all that counts.");
    page_sample(page, snapshot->total.watts);
    page_family(page, "sjoule_node_share_energy_joules_total", "The node's energy by who pays.");
    page_label(page, "share", "jobs");
    page_sample(page, snapshot->jobs_joules);
    page_label(page, "share", "system");
    page_sample(page, snapshot->system_joules);
    page_label(page, "share", "unallocated");
    page_sample(page, snapshot->unallocated_joules);
}

/* Users go by number: a name could keep a scrape waiting for a directory service. */
static void write_jobs(struct page *page, const struct sj_snapshot *snapshot)
{
    const struct sj_snapshot_job *end = snapshot->jobs + snapshot->njobs;

    page_family(page, "sjoule_job_info", "Whose a job is, and whether it runs.");
    for (const struct sj_snapshot_job *job = snapshot->jobs; job < end; job++) {
        page_label_number(page, "job_id", job->id);
        page_label_number(page, "uid", job->uid);
        page_label(page, "state", job_state(job));
        page_sample(page, sj_known(1));
    }
    page_family(page, "sjoule_job_energy_joules_total", "A job's energy on this node.");
    for (const struct sj_snapshot_job *job = snapshot->jobs; job < end; job++) {
        page_label_number(page, "job_id", job->id);
        page_sample(page, job->figure.joules);
    }
    page_family(page, "sjoule_job_power_watts", "A job's power on this node.");
    for (const struct sj_snapshot_job *job = snapshot->jobs; job < end; job++) {
        page_label_number(page, "job_id", job->id);
        page_sample(page, job->figure.watts);
    }
    page_family(page, "sjoule_job_part_energy_joules_total", "A job's energy by what used it.");
    for (const struct sj_snapshot_job *job = snapshot->jobs; job < end; job++) {
        for (enum sj_part part = 0; part < SJ_PARTS; part++) {
            page_label_number(page, "job_id", job->id);
            page_label(page, "part", sj_part_name(part));
            page_sample(page, job->part_joules[part]);
        }
    }
}

static bool repeats_owner(const struct sj_health *health, uint32_t owner)
{
    for (uint32_t earlier = 0; earlier < owner; earlier++)
        if (health->owners[earlier] == health->owners[owner])
            return true;
    return false;
}

static void write_owners(struct scrape *scrape, const struct sj_root *root)
{
    const struct sj_snapshot *snapshot = scrape->snapshot;
    const struct sj_snapshot_job *end = snapshot->jobs + snapshot->njobs;
    struct page *page = &scrape->page;

    page_family(page, "sjoule_device_job_info", "A job that pays for a device.");
    for (const struct sj_snapshot_job *job = snapshot->jobs; job < end; job++) {
        for (uint32_t i = 0; job->devices && i < snapshot->nsensors; i++) {
            if (!job_pays_for(job, i))
                continue;
            label(scrape, i);
            page_label_number(page, "job_id", job->id);
            page_sample(page, sj_known(1));
        }
    }
    page_family(page, "sjoule_device_process_info", "A process that the driver names as a user.");
    for (uint32_t i = 0; i < snapshot->nsensors; i++) {
        const struct sj_health *health = &snapshot->sensors[i].health;
        for (uint32_t owner = 0; owner < health->nowners; owner++) {
            if (repeats_owner(health, owner))
                continue;
            label(scrape, i);
            page_label_number(page, "pid", (uint32_t)health->owners[owner]);
            page_label(page, "process", process_name(root, health->owners[owner]).text);
            page_sample(page, sj_known(1));
        }
    }
}

char *render_metrics(const struct sj_snapshot *snapshot, const struct sj_root *root, bool jobs,
                     size_t *size)
{
    struct scrape scrape = {.snapshot = snapshot};

    page_family(&scrape.page, "sjoule_up", "0 while nothing can be read; the log says why.");
    page_sample(&scrape.page, sj_known(snapshot != NULL));
    if (snapshot) {
        name_sensors(snapshot, scrape.names);
        write_node(&scrape.page, snapshot);
        write_readings(&scrape);
        write_sensors(&scrape);
    }
    if (snapshot && jobs) {
        write_jobs(&scrape.page, snapshot);
        write_owners(&scrape, root);
    }
    return page_finish(&scrape.page, size);
}
