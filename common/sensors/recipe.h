/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sensor that is read from text files, which may go and come back. Private to this folder. */
#ifndef SJOULE_SENSORS_RECIPE_H
#define SJOULE_SENSORS_RECIPE_H

#include "sensors/probe.h"

enum sj_figure {
    SJ_FIGURE_WATTS,
    SJ_FIGURE_CAP,
    SJ_FIGURE_CELSIUS,
    SJ_FIGURE_CELSIUS_2,
    SJ_FIGURE_FAN,
    SJ_FIGURE_PRODUCT,
    SJ_FIGURE_PID,
    SJ_FIGURES
};

struct sj_recipe {
    unsigned index;     /* of the reading among the words of the sensor's own file */
    double gauge_watts; /* in one count, which may have a fraction; 0 for a counter */
    /* One that the sensor's own line lacks fails the read; any other is only absent. */
    struct sj_recipe_figure {
        struct sj_field field;
        double scale;
    } figures[SJ_FIGURES];
    double cap_watts;           /* where no file has it; else 0 */
    char device[SJ_PATH_BYTES]; /* nothing is read while this device sleeps; may be empty */
    char pids[64];              /* a file with a line for each user's PID; may be empty */
    bool in_sysfs;              /* its files are attributes, which can be read again from 0 */
};

/* Have a figure read from the first word of a file beside the sensor's own. */
void sj_recipe_file(struct sj_recipe *recipe, enum sj_figure figure, double scale,
                    const char *format, ...) SJ_PRINTF(4, 5);

/* For a sensor whose id is the path of its own file. The recipe is copied. */
void sj_sensor_attach_recipe(const struct sj_probe *probe, struct sj_sensor *sensor,
                             const struct sj_recipe *recipe);

#endif
