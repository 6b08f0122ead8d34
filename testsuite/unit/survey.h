/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tree for each test, and the sensors that are found in it. */
#ifndef SJOULE_UNIT_SURVEY_H
#define SJOULE_UNIT_SURVEY_H

#include "sensors/sensors.h"
#include "support/tree.h"
#include "unit/unit.h"

#define SURVEY_TEST(name) cmocka_unit_test_setup_teardown(name, survey_set_up, survey_tear_down)

extern struct tree tree;
extern struct sj_options options;
extern struct sj_sensors *sensors;
extern const char *summary;
extern enum sj_coverage coverage;

int survey_set_up(void **state);
int survey_tear_down(void **state);

void find(void);
void find_suspecting(unsigned suspects);
void forget(void);

/* Take the options from this text, which must be free of faults. */
void configure(const char *text);

/* Joules or watts over the sensors of this kind and use. */
double total(enum sj_kind kind, enum sj_use use);
double counted(enum sj_kind kind);

/* The sensor that is followed for the accelerator of this name. */
const struct sj_sensor *device(const char *name);

/* Have the slow batch read, and return that accelerator's reading. */
struct sj_reading sample(const char *name);

void put_hwmon(int number, const char *name);
const char *hwmon_file(int number, const char *file);

/* A link in the tree. A target in /dev stands in for a device file, which only root could make. */
void put_link(const char *path, const char *target);

#define NULL_NODE sj_device_number(1, 3)
#define ZERO_NODE sj_device_number(1, 5)
#define FULL_NODE sj_device_number(1, 7)

#endif
