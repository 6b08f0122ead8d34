/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Backing off, and coming back. */
#include "numa/live/pace.h"

#include "base/units.h"

/* At longer periods one operation cannot be in flight for a whole period but by chance. */
#define MAX_COLLIDING_PERIOD (UINT64_C(1) << 18)

/* With fewer samples a second than this, it is other records that fill the rings. */
#define MIN_LOSSY_RATE 1000

static bool is_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

static uint64_t period_at(const struct sj_plan *plan, unsigned shift)
{
    uint64_t period = plan->period << shift;

    /* Every fourth page of memory that is interleaved over four nodes is on the same one. */
    if (shift > 0 && !plan->randomised)
        for (period = sj_max(period, 17); !is_prime(period);)
            period++;
    return sj_min(period, plan->max_period);
}

/* 1 is at the limit. */
static double strain(const struct sj_plan *plan, const struct sj_load *load)
{
    double seconds = (double)load->duration_ns / (double)SJ_SECOND;
    double offered = (double)(load->samples + load->lost) / (double)sj_max(load->samples, 1);
    double total = (double)load->samples / SJ_MAX_SAMPLE_RATE;
    double busiest = (double)load->busiest / (double)plan->max_rate;

    return (total > busiest ? total : busiest) * offered / seconds;
}

uint64_t sj_pace_judge(struct sj_pace *pace, const struct sj_plan *plan, const struct sj_load *load)
{
    uint64_t period = period_at(plan, pace->shift);
    double over = strain(plan, load);
    bool colliding = load->collisions && period < MAX_COLLIDING_PERIOD;
    bool losing = (load->truncations || load->lost * 100 > load->samples) &&
                  load->samples * SJ_SECOND / load->duration_ns >= MIN_LOSSY_RATE;

    if (over > 1 || colliding || losing) {
        while (period_at(plan, pace->shift) < plan->max_period) {
            if ((double)period_at(plan, ++pace->shift) >= over * (double)period)
                break;
        }
        if (colliding)
            pace->least_shift++;
        return period_at(plan, pace->shift);
    }
    /* Straight back to where the load would be half the limit, or a quiet phase goes unseen. */
    while (pace->shift > pace->least_shift && !load->lost && !load->truncations &&
           2 * over * (double)period < (double)period_at(plan, pace->shift - 1))
        pace->shift--;
    return period_at(plan, pace->shift);
}
