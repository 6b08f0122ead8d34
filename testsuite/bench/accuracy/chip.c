/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The physics of one simulated socket. */
#include "bench/accuracy/chip.h"

#include <math.h>

struct chip chip_draw(struct dice *dice, bool amd)
{
    double size = amd ? 0.5 : 1; /* of a core's power */
    struct chip chip = {.cores = amd ? 64 : 32};

    chip.idle_watts[SJ_PART_CPU] = between(dice, 45, 100);
    chip.wake_watts[SJ_PART_CPU] = between(dice, 8, 30);
    chip.traffic_watts[SJ_PART_CPU] = between(dice, 15, 35);
    chip.idle_watts[SJ_PART_DRAM] = amd ? 0 : between(dice, 5, 12);
    chip.wake_watts[SJ_PART_DRAM] = amd ? 0 : between(dice, 1, 4);
    chip.traffic_watts[SJ_PART_DRAM] = amd ? 0 : between(dice, 20, 40);
    chip.all_core_ghz = between(dice, 2.4, 3.0);
    chip.one_core_ghz = chip.all_core_ghz + between(dice, 0.4, 0.9);
    chip.volts_per_ghz = between(dice, 0.10, 0.16);
    chip.leak_watts = size * between(dice, 0.4, 1.0);
    chip.clock_watts = size * between(dice, 0.5, 0.9);
    chip.work_watts = size * between(dice, 0.35, 0.6);
    chip.vector_cost = between(dice, 0.4, 0.9);
    chip.smt_gain = between(dice, 0.15, 0.45);
    chip.bandwidth_gbs = between(dice, 120, 250);
    return chip;
}

static double traffic_gbs(const struct load *load)
{
    return load->awake * load->ghz * load->ipc * load->phase->bytes;
}

/* Turbo fades as cores wake, and wide vectors lower it further. A second thread gains most where
 * the first one stalls. */
static void find_speed(const struct chip *chip, struct load *load, double awake_cores)
{
    double turbo = (chip->one_core_ghz - chip->all_core_ghz) * (1 - awake_cores / chip->cores);
    double both = load->job->threads > 1 ? pow(load->phase->duty, 2) / load->awake : 0;

    load->ghz = fmin(chip->all_core_ghz + turbo - 0.35 * load->phase->vector, load->job->limit_ghz);
    load->ipc = load->phase->ipc * (1 + both * fmin(1, chip->smt_gain * 1.4 / load->phase->ipc));
}

static double core_watts(const struct chip *chip, const struct load *load)
{
    double volts = 0.58 + chip->volts_per_ghz * load->ghz;
    double work = pow(load->ipc, 0.8) * (1 + chip->vector_cost * load->phase->vector);
    double switching = chip->clock_watts + chip->work_watts * work * load->phase->heat;

    return load->awake * (chip->leak_watts * pow(volts, 3) + switching * load->ghz * volts * volts);
}

/* What the cores share is truly caused by none of them alone: waking is split by the time awake,
 * and the cost of traffic by the bytes. */
void chip_run(const struct chip *chip, struct load *loads, int count)
{
    double awake_cores = 0, wanted_gbs = 0, gbs = 0;

    for (struct load *load = loads; load < loads + count; load++) {
        load->awake = 1 - pow(1 - load->phase->duty, load->job->threads);
        awake_cores += load->cores * load->awake;
    }
    for (struct load *load = loads; load < loads + count; load++) {
        find_speed(chip, load, awake_cores);
        wanted_gbs += load->cores * traffic_gbs(load);
    }
    double excess = fmax(0, wanted_gbs / chip->bandwidth_gbs - 0.8);
    for (struct load *load = loads; load < loads + count; load++) {
        load->ipc /= 1 + excess * fmin(1, load->phase->bytes);
        load->core_watts = core_watts(chip, load);
        gbs += load->cores * traffic_gbs(load);
    }
    for (struct load *load = loads; load < loads + count; load++) {
        for (int part = 0; part < SJ_SOCKET_PARTS; part++) {
            double waking = chip->wake_watts[part] * (1 - exp(-2 * awake_cores));
            double moving = chip->traffic_watts[part] * pow(gbs / chip->bandwidth_gbs, 0.85);
            load->watts[part] = waking * load->awake / awake_cores +
                                moving * traffic_gbs(load) / gbs +
                                (part == SJ_PART_CPU ? load->core_watts : 0);
        }
    }
}
