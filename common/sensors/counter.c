/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From raw readings to energy. */
#include "sensors/counter.h"

/* Counters step about once a millisecond, and drivers cache. */
#define SLACK_NS (100 * SJ_MS)
/* Sensors that are read in the background are up to a tick behind without being at fault. */
#define PATIENCE_NS (2500 * SJ_MS)
/* How far past twice its known peak a part may have gone while nobody looked. */
#define UNSEEN_WATTS 200
#define FIRST_SPAN_NS (10 * SJ_MS)
#define SPAN_NS (500 * SJ_MS)

const char *sj_fault_text(enum sj_fault fault)
{
    static const char *const texts[] = {
        [SJ_FAULT_NONE] = "works",
        [SJ_FAULT_FAILED] = "cannot be read",
        [SJ_FAULT_SILENT] = "does not answer",
        [SJ_FAULT_ZERO] = "reads zero",
        [SJ_FAULT_FROZEN] = "has stopped counting",
        [SJ_FAULT_RESET] = "was reset",
        [SJ_FAULT_JUMP] = "shows an impossible power",
        [SJ_FAULT_ASLEEP] = "is asleep",
    };

    return texts[(unsigned)fault < SJ_COUNT(texts) ? fault : SJ_FAULT_FAILED];
}

enum sj_fault sj_counter_step(const struct sj_scale *scale, uint64_t before, uint64_t after,
                              uint64_t span_ns, uint64_t *counts)
{
    if (after >= before)
        *counts = after - before;
    else if (before - after < scale->wrap)
        *counts = scale->wrap - (before - after);
    else if (before - after < scale->wide_wrap)
        *counts = scale->wide_wrap - (before - after);
    else
        return SJ_FAULT_RESET;
    if ((double)*counts * scale->micro <=
        (double)sj_energy_uj(scale->max_watts, span_ns + SLACK_NS))
        return SJ_FAULT_NONE;
    return after < before ? SJ_FAULT_RESET : SJ_FAULT_JUMP;
}

void sj_counter_rebase(struct sj_counter *counter)
{
    counter->raw_ns = 0;
    counter->seen_ns = 0;
}

static void learn_power(struct sj_counter *counter, uint64_t uj, uint64_t span_ns, uint64_t at_ns)
{
    counter->span_uj += uj;
    counter->span_ns += span_ns;
    if (counter->span_ns >= (counter->good_ns ? SPAN_NS : FIRST_SPAN_NS)) {
        counter->watts = sj_watts(counter->span_uj, counter->span_ns);
        if (counter->watts > counter->peak_watts)
            counter->peak_watts = counter->watts;
        counter->span_uj = counter->span_ns = 0;
    } else if (!counter->good_ns) {
        return;
    }
    counter->good_ns = at_ns;
}

/* Whole wraps leave no trace in the counter: take the number that best fits the last power. */
static uint64_t hidden_wraps_uj(const struct sj_counter *counter, const struct sj_scale *scale,
                                uint64_t raw, uint64_t uj, uint64_t span_ns)
{
    if (!scale->wrap || raw >= scale->wrap || !counter->good_ns)
        return 0;
    uint64_t wrap_uj = (uint64_t)((double)scale->wrap * scale->micro);
    uint64_t missing_uj = sj_excess(sj_energy_uj(counter->watts, span_ns), uj);
    return wrap_uj ? (missing_uj + wrap_uj / 2) / wrap_uj * wrap_uj : 0;
}

/* Take a counter's new value. Fills in `energy` if the step from the last one is good. */
static enum sj_fault take_count(struct sj_counter *counter, const struct sj_scale *scale,
                                const struct sj_reading *reading, struct sj_energy *energy)
{
    uint64_t span_ns = sj_excess(reading->at_ns, counter->raw_ns), counts = 0;
    bool comparable = counter->raw_ns && span_ns <= SJ_MAX_GAP_NS;
    enum sj_fault fault = SJ_FAULT_RESET;

    if (counter->raw_ns && reading->raw == counter->raw)
        return span_ns > PATIENCE_NS ? SJ_FAULT_FROZEN : counter->fault;
    if (comparable)
        fault = sj_counter_step(scale, counter->raw, reading->raw, span_ns, &counts);
    /* Over a long span the hardware's limit would let any reset pass for a wrap. */
    if (!fault && reading->raw < counter->raw && span_ns > PATIENCE_NS && counter->good_ns &&
        (double)counts * scale->micro >
            (double)sj_energy_uj(2 * counter->peak_watts + UNSEEN_WATTS, span_ns))
        fault = SJ_FAULT_RESET;
    counter->raw = reading->raw;
    counter->raw_ns = reading->at_ns;
    if (fault) {
        counter->advance_uj = 0;
        return comparable ? fault : SJ_FAULT_NONE;
    }
    double measured_uj = (double)counts * scale->micro + counter->fraction_uj;
    uint64_t uj = (uint64_t)measured_uj;
    uint64_t hidden_uj = hidden_wraps_uj(counter, scale, reading->raw, uj, span_ns);
    counter->fraction_uj = measured_uj - (double)uj;
    uj += hidden_uj;
    learn_power(counter, uj, span_ns, reading->at_ns);
    energy->known = true;
    energy->exact = !hidden_uj && !counter->bridging;
    energy->uj = sj_excess(uj, counter->advance_uj);
    energy->estimated_uj = sj_min(hidden_uj, energy->uj);
    counter->advance_uj = sj_excess(counter->advance_uj, uj);
    /* What a gap was overestimated by stays with the job that ran then: taking it back slowly
     * would show the next job at 0 W. */
    if (counter->bridging)
        counter->advance_uj = 0;
    counter->bridging = false;
    return SJ_FAULT_NONE;
}

static enum sj_fault take_power(struct sj_counter *counter, const struct sj_scale *scale,
                                const struct sj_reading *reading)
{
    double watts = (double)reading->raw * scale->micro / 1e6;

    if (watts > scale->max_watts)
        return SJ_FAULT_JUMP;
    counter->watts = watts;
    counter->good_ns = reading->at_ns;
    return SJ_FAULT_NONE;
}

struct sj_energy sj_counter_advance(struct sj_counter *counter, const struct sj_scale *scale,
                                    const struct sj_reading *reading, uint64_t now_ns)
{
    uint64_t span_ns = counter->covered_ns ? sj_excess(now_ns, counter->covered_ns) : 0;
    bool fresh = reading->at_ns > counter->seen_ns;
    struct sj_energy energy = {0};

    counter->covered_ns = now_ns;
    if (fresh)
        counter->seen_ns = reading->at_ns;
    if (reading->error == SJ_EASLEEP) {
        counter->fault = SJ_FAULT_ASLEEP;
        counter->watts = 0; /* so that no wraps are read into the time that it slept */
        return energy;
    }
    if (reading->error)
        counter->fault = SJ_FAULT_FAILED;
    else if (!fresh && sj_excess(now_ns, reading->at_ns) > PATIENCE_NS)
        counter->fault = SJ_FAULT_SILENT;
    else if (fresh && !reading->raw && !scale->zero_is_real)
        counter->fault = SJ_FAULT_ZERO; /* drivers turn failed reads into 0 */
    else if (fresh)
        counter->fault = scale->gauge ? take_power(counter, scale, reading)
                                      : take_count(counter, scale, reading, &energy);
    if (energy.known || !counter->good_ns || span_ns > SJ_MAX_GAP_NS ||
        sj_excess(now_ns, counter->good_ns) > SJ_MAX_GAP_NS)
        return energy;

    bool rebased = !scale->gauge && fresh && counter->raw_ns == reading->at_ns;
    bool gap = counter->fault || rebased || (scale->gauge && span_ns > PATIENCE_NS);
    energy = (struct sj_energy){.known = true, .exact = !gap};
    energy.uj = sj_energy_uj(counter->watts, span_ns);
    energy.estimated_uj = gap ? energy.uj : 0;
    if (!scale->gauge && !rebased) {
        counter->advance_uj += energy.uj;
        counter->bridging |= gap;
    }
    return energy;
}
