/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tree for each test, and the sensors that are found in it. */
#include "unit/survey.h"

#include <unistd.h>

struct tree tree;
struct sj_options options;
struct sj_sensors *sensors;
const char *summary;
enum sj_coverage coverage;

static struct sj_root *root;
static struct sj_topology *topology;

void forget(void)
{
    sj_sensors_destroy(sensors);
    sj_topology_destroy(topology);
    sensors = NULL;
    topology = NULL;
}

int survey_set_up(void **state)
{
    (void)state;
    tree = tree_create();
    root = sj_root_create(tree.path, NULL);
    return sj_options_load(&options, NULL, NULL);
}

int survey_tear_down(void **state)
{
    (void)state;
    forget();
    sj_root_destroy(root);
    tree_remove(&tree);
    return 0;
}

void find_suspecting(unsigned suspects)
{
    forget();
    topology = sj_topology_read(root, NULL);
    sensors = sj_sensors_find(root, topology, &options, suspects, NULL);
    assert_non_null(sensors);
    coverage = sj_sensors_summary(sensors, &summary);
}

void find(void)
{
    find_suspecting(0);
}

void configure(const char *text)
{
    put(tree_file(&tree, "/sjoule.conf"), "%s", text);
    if (sj_options_load(&options, tree_file(&tree, "/sjoule.conf"), log_keep))
        fail_msg("%s", log_text);
}

double total(enum sj_kind kind, enum sj_use use)
{
    double sum = 0;

    for (size_t i = 0; i < sj_sensors_count(sensors); i++) {
        const struct sj_sensor *sensor = sj_sensors_at(sensors, i);
        if (sensor->kind == kind && sensor->use == use)
            sum += (double)sj_sampler_reading(sj_sensors_sampler(sensors), i).raw *
                   sensor->scale.micro / 1e6;
    }
    return sum;
}

double counted(enum sj_kind kind)
{
    return total(kind, SJ_USE_COUNTED);
}

static size_t index_of(const char *name)
{
    for (size_t i = 0; i < sj_sensors_count(sensors); i++) {
        const struct sj_sensor *sensor = sj_sensors_at(sensors, i);
        if (strcmp(sensor->device.name, name) == 0 &&
            (sensor->use == SJ_USE_COUNTED || sensor->use == SJ_USE_SHOWN))
            return i;
    }
    fail_msg("no %s: %s", name, summary);
    return 0;
}

const struct sj_sensor *device(const char *name)
{
    return sj_sensors_at(sensors, index_of(name));
}

struct sj_reading sample(const char *name)
{
    struct sj_sampler *sampler = sj_sensors_sampler(sensors);

    sj_sampler_request(sampler, SJ_BATCH_SLOW);
    assert_true(sj_sampler_wait(sampler, SJ_BATCH_SLOW, 60 * SJ_SECOND));
    return sj_sampler_reading(sampler, index_of(name));
}

const char *hwmon_file(int number, const char *file)
{
    return tree_file(&tree, "/sys/class/hwmon/hwmon%d/%s", number, file);
}

void put_hwmon(int number, const char *name)
{
    put(hwmon_file(number, "name"), "%s\n", name);
}

void put_link(const char *path, const char *target)
{
    assert_int_equal(symlink(target, path), 0);
}
