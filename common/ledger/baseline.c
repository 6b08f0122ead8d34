/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Learning idle power. */
#include "ledger/baseline.h"

#include "base/units.h"

#define PERIOD_SECONDS 0.9
#define LEARNED_AFTER_PERIODS 3
#define MEMORY_SECONDS 600.0
#define RESTORED_SECONDS 10.0
#define FULL_LOAD_FACTOR 3.0
/* A quiet socket beside a busy one still serves its memory and cannot sleep deeply. It is better
 * than nothing on a node that is never all quiet. */
#define BESIDE_LOAD_WEIGHT 0.02
/* A period with this share of the load that still passes for quiet has half the weight. */
#define TRUSTED_SHARE 0.125

/* In busy cores. Well below 1 on any socket, or a serial job would be learned as idle power. */
static double quiet_limit(int cores)
{
    return 0.25 + 0.005 * (cores < 50 ? cores : 50);
}

static struct sj_periods shortened(struct sj_periods periods, double most_seconds)
{
    double keep = periods.seconds > most_seconds ? most_seconds / periods.seconds : 1;

    return (struct sj_periods){keep * periods.joules, keep * periods.busy_seconds,
                               keep * periods.seconds};
}

static void add(struct sj_periods *sum, struct sj_periods more)
{
    sum->joules += more.joules;
    sum->busy_seconds += more.busy_seconds;
    sum->seconds += more.seconds;
    *sum = shortened(*sum, MEMORY_SECONDS);
}

static void close_period(struct sj_baseline *baseline, const struct sj_observation *seen)
{
    struct sj_periods period = baseline->open;
    bool node_quiet =
        baseline->open_node_busy_seconds / period.seconds <= quiet_limit(seen->node_cores);

    if (baseline->recent_load > quiet_limit(seen->cores)) {
        add(&baseline->loaded, period);
        return;
    }
    /* The more that ran, the less sure its correction: weigh by the inverse of that variance. */
    double doubt = baseline->recent_load / (TRUSTED_SHARE * quiet_limit(seen->cores));
    double weight = (node_quiet ? 1 : BESIDE_LOAD_WEIGHT) / (1 + doubt * doubt);
    add(&baseline->quiet, shortened(period, weight * period.seconds));
    baseline->quiet_seen_seconds += period.seconds;
    baseline->learned |= baseline->quiet_seen_seconds >= LEARNED_AFTER_PERIODS * PERIOD_SECONDS;
}

void sj_observe_sockets(struct sj_observation seen[SJ_MAX_SOCKETS], const struct sj_layout *layout,
                        const struct sj_interval *interval)
{
    uint64_t core_ns[SJ_MAX_CPUS], node_busy_ns = 0;
    int node_cores = 0;

    for (int socket = 0; socket < layout->nsockets; socket++)
        seen[socket] = (struct sj_observation){.ns = interval->ns};
    SJ_FOR_EACH_CPU (cpu, &layout->cpus) {
        int core = layout->core_of[cpu];
        uint64_t before_ns = cpu == core ? 0 : core_ns[core];
        core_ns[core] = sj_max(before_ns, interval->busy_ns[cpu]);
        seen[layout->socket_of[cpu]].busy_ns += core_ns[core] - before_ns;
        seen[layout->socket_of[cpu]].cores += cpu == core;
    }
    for (int socket = 0; socket < layout->nsockets; socket++) {
        node_busy_ns += seen[socket].busy_ns;
        node_cores += seen[socket].cores;
    }
    for (int socket = 0; socket < layout->nsockets; socket++) {
        seen[socket].node_busy_ns = node_busy_ns;
        seen[socket].node_cores = node_cores;
    }
}

void sj_baseline_observe(struct sj_baseline *baseline, const struct sj_observation *seen)
{
    add(&baseline->open, (struct sj_periods){(double)seen->uj / 1e6, (double)seen->busy_ns / 1e9,
                                             (double)seen->ns / 1e9});
    baseline->open_node_busy_seconds += (double)seen->node_busy_ns / 1e9;
    baseline->open_spoiled |= !seen->exact;
    if (baseline->open.seconds < PERIOD_SECONDS)
        return;
    baseline->recent_load = baseline->open.busy_seconds / baseline->open.seconds;
    if (!baseline->open_spoiled)
        close_period(baseline, seen);
    baseline->open = (struct sj_periods){0};
    baseline->open_node_busy_seconds = 0;
    baseline->open_spoiled = false;
}

static double idle_by_rule(double watts, double load, int cores)
{
    double busy_share = load < cores ? load / cores : cores > 0;

    return watts / (1 + (FULL_LOAD_FACTOR - 1) * busy_share);
}

static double idle_from_quiet(const struct sj_baseline *baseline, int cores)
{
    const struct sj_periods *quiet = &baseline->quiet, *loaded = &baseline->loaded;
    double watts = quiet->joules / quiet->seconds, load = quiet->busy_seconds / quiet->seconds;
    double more_load = loaded->seconds > 0 ? loaded->busy_seconds / loaded->seconds - load : 0;

    if (more_load < quiet_limit(cores))
        return idle_by_rule(watts, load, cores);
    double correction = load * (loaded->joules / loaded->seconds - watts) / more_load;
    if (correction < 0)
        return watts;
    return correction < watts / 2 ? watts - correction : watts / 2;
}

uint64_t sj_baseline_idle_uj(const struct sj_baseline *baseline, const struct sj_observation *seen)
{
    if (baseline->quiet.seconds > 0)
        return sj_energy_uj(idle_from_quiet(baseline, seen->cores), seen->ns);
    /* Busy time over a few ticks says little. */
    double load =
        seen->ns >= 100 * SJ_MS ? (double)seen->busy_ns / (double)seen->ns : baseline->recent_load;
    return (uint64_t)idle_by_rule((double)seen->uj, load, seen->cores);
}

void sj_baseline_restore(struct sj_baseline *baseline, struct sj_periods quiet,
                         struct sj_periods loaded)
{
    baseline->quiet = shortened(quiet, RESTORED_SECONDS);
    baseline->loaded = shortened(loaded, RESTORED_SECONDS);
    baseline->learned = true;
}
