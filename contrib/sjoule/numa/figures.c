/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of a report. */
#include "sjoule/numa/figures.h"

#include <math.h>
#include <stdarg.h>

#include "base/units.h"
#include "sjoule/command.h"

struct words words_of(const char *format, ...)
{
    struct words words;
    va_list args;

    va_start(args, format);
    vsnprintf(words.text, sizeof(words.text), format, args);
    va_end(args);
    return words;
}

struct words size_words(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;

    for (; bytes >= 999.5 && unit + 1 < SJ_COUNT(units); unit++)
        bytes /= 1024;
    int decimals = !unit || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2;
    return bytes ? words_of("%.*f %s", decimals, bytes, units[unit]) : words_of("0");
}

double touches_of(const struct sj_profile *profile, uint64_t bytes)
{
    return round(
        ratio_of((double)bytes * (double)profile->period, (double)profile->sample_bytes).value);
}

struct words amount_words(const struct sj_profile *profile, uint64_t bytes)
{
    return is_first_touch(profile) ? words_of("%.0f", touches_of(profile, bytes))
                                   : size_words((double)bytes);
}

struct sj_maybe score_of(const struct sj_profile *profile, const struct sj_tally *tally)
{
    struct sj_maybe score = {0};

    score.known = sj_profile_score(profile, tally, &score.value);
    return score;
}

struct sj_maybe share_of(const struct sj_profile *profile, uint64_t bytes)
{
    return ratio_of((double)bytes, (double)sj_tally_bytes(&profile->total));
}

struct sj_maybe remote_share_of(const struct sj_tally *tally)
{
    uint64_t bytes = sj_tally_bytes(tally);

    return ratio_of((double)(bytes - tally->bytes[SJ_REACH_LOCAL]), (double)bytes);
}

struct sj_maybe latency_of(const struct sj_area *area)
{
    return ratio_of((double)area->latency_cycles, (double)area->latency_samples);
}

static double placed_bytes_of(const struct sj_profile *profile)
{
    return (double)profile->placed_local_bytes + (double)profile->placed_remote_bytes;
}

struct sj_maybe placed_share_of(const struct sj_profile *profile)
{
    return ratio_of((double)profile->placed_local_bytes,
                    profile->has_placement ? placed_bytes_of(profile) : 0);
}

struct sj_maybe distance_of(const struct sj_geometry *geometry, size_t from, size_t to)
{
    return (struct sj_maybe){geometry->distances[from][to] != 0, geometry->distances[from][to]};
}

struct sj_maybe cpus_of(const struct sj_profile *profile, bool known, uint64_t cpu_ns)
{
    return ratio_of((double)cpu_ns, known ? (double)profile->duration_ns : 0);
}

struct sj_maybe slot_of(const struct sj_profile *profile, const struct sj_timeline *timeline,
                        unsigned slot, double *seconds)
{
    uint64_t start_ns = (timeline->first + slot) << timeline->shift;
    uint64_t began_ns = profile->began_ns ? profile->began_ns : timeline->first << timeline->shift;
    uint64_t ns = sj_excess(start_ns + (UINT64_C(1) << timeline->shift) / 2, began_ns);
    struct sj_maybe mean = {0};

    mean.known = sj_timeline_at(timeline, slot, &start_ns, &mean.value);
    *seconds = (double)(profile->duration_ns ? sj_min(ns, profile->duration_ns) : ns) / SJ_SECOND;
    return mean;
}

static enum sj_method best_method(const struct numa_report *report)
{
    enum sj_method method = SJ_METHOD_AUTO;

    for (size_t i = 0; i < report->count; i++) {
        if (sj_profile_has_traffic(report->profiles[i]))
            return report->profiles[i]->method;
        if (method == SJ_METHOD_AUTO || report->profiles[i]->total.samples)
            method = report->profiles[i]->method;
    }
    return method;
}

struct numa_whole whole_of(const struct numa_report *report)
{
    struct numa_whole whole = {.method = best_method(report)};
    double bytes = 0, remote = 0, scored = 0, score = 0, placed = 0, placed_local = 0;

    for (size_t i = 0; i < report->count; i++) {
        const struct sj_profile *profile = report->profiles[i];
        const struct sj_tally *total = &profile->total;
        struct sj_maybe own = score_of(profile, total);

        whole.partial |= *profile->partial != '\0';
        if (profile->has_placement) {
            placed += placed_bytes_of(profile);
            placed_local += (double)profile->placed_local_bytes;
        }
        if (is_first_touch(profile) != (whole.method == SJ_METHOD_FAULTS))
            continue;
        whole.samples += total->samples;
        bytes += (double)sj_tally_bytes(total);
        remote += (double)(sj_tally_bytes(total) - total->bytes[SJ_REACH_LOCAL]);
        if (own.known) {
            double weight = (double)(sj_tally_bytes(total) - total->bytes[SJ_REACH_OTHER]);
            scored += weight;
            score += weight * own.value;
        }
    }
    whole.score = ratio_of(score, scored);
    whole.remote_share = ratio_of(remote, bytes);
    whole.placed_share = ratio_of(placed_local, placed);
    return whole;
}

const void **ranked_rows(const struct sj_profile *profile, enum sj_list list)
{
    return or_exit(sj_profile_ranked(profile, list));
}

size_t heaviest_of(const uint64_t *node_bytes, size_t count)
{
    size_t heaviest = 0;

    for (size_t node = 1; node < count; node++)
        heaviest = node_bytes[node] > node_bytes[heaviest] ? node : heaviest;
    return heaviest;
}
