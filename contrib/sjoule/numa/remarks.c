/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sentences of a report. */
#include "sjoule/numa/remarks.h"

#include <inttypes.h>

#include "base/units.h"

/* Less may be no more than the shared libraries that a process maps. */
#define LEAST_ADVISED_BYTES (16 << 20)

struct words method_remark(const struct sj_profile *profile)
{
    static const char *const names[SJ_METHODS] = {
        [SJ_METHOD_SPE] = "Arm SPE", [SJ_METHOD_PEBS] = "Intel PEBS", [SJ_METHOD_IBS] = "AMD IBS"};

    if (profile->method == SJ_METHOD_AUTO)
        return words_of("Memory accesses were not sampled%s%s", *profile->unsampled ? ": " : ".",
                        profile->unsampled);
    struct words period = words_of(" (period %" PRIu64 "%s)", profile->period,
                                   profile->multiplexed ? ", scaled up for a shared counter" : "");
    if (!profile->period)
        *period.text = '\0';
    if (is_first_touch(profile))
        return words_of("First touch, not traffic: figures count pages, each when a fault put it "
                        "in place%s.",
                        period.text);
    return words_of("Memory traffic, estimated from %s samples%s.", names[profile->method],
                    period.text);
}

struct words samples_remark(const struct sj_profile *profile)
{
    static const char *const names[SJ_COUNTS] = {
        [SJ_COUNT_UNRESOLVED] = "more without a node",
        [SJ_COUNT_LOST] = "lost",
        [SJ_COUNT_GAPS] = "gaps in sampling",
        [SJ_COUNT_COLLISIONS] = "buffers with collisions",
        [SJ_COUNT_BAD_PACKETS] = "damaged packets",
    };

    if (profile->method == SJ_METHOD_AUTO)
        return (struct words){""};
    struct words words =
        words_of("Samples: %" PRIu64 " taken, %" PRIu64 " %s", profile->counts[SJ_COUNT_SEEN],
                 profile->total.samples, is_first_touch(profile) ? "counted" : "from memory");
    for (enum sj_count count = 0; count < SJ_COUNTS; count++)
        if (names[count] && (profile->counts[count] || count == SJ_COUNT_LOST))
            words =
                words_of("%s, %" PRIu64 " %s", words.text, profile->counts[count], names[count]);
    return words_of("%s.", words.text);
}

struct words coverage_remark(const struct sj_profile *profile)
{
    const uint64_t *counts = profile->counts;
    double samples = (double)profile->total.samples, seen = (double)counts[SJ_COUNT_SEEN];

    if (!samples)
        return (struct words){""};
    if (counts[SJ_COUNT_UNRESOLVED] > profile->total.samples)
        return words_of("Only %.2g%% of the samples from memory could be traced to a node.",
                        100 * samples / (samples + (double)counts[SJ_COUNT_UNRESOLVED]));
    if (counts[SJ_COUNT_LOST] > counts[SJ_COUNT_SEEN])
        return words_of("Only %.2g%% of the samples were kept: sample with a longer period (-c).",
                        100 * seen / (seen + (double)counts[SJ_COUNT_LOST]));
    if (!sj_profile_rows(profile, SJ_LIST_PROCESSES))
        return words_of("No sample names its thread, so there are no processes or areas: record "
                        "with --switch-events.");
    return (struct words){""};
}

struct words no_score_remark(const struct sj_profile *profile)
{
    const struct sj_geometry *geometry = profile->geometry;
    size_t with_cpus = 0;

    if (profile->method == SJ_METHOD_AUTO || score_of(profile, &profile->total).known)
        return (struct words){""};
    if (!profile->total.samples && *profile->unsampled)
        return words_of("No score: %s", profile->unsampled);
    if (!profile->total.samples && profile->counts[SJ_COUNT_UNRESOLVED])
        return words_of("No score: no sample could be traced to a node. A recording needs "
                        "--phys-data and --sample-cpu, and perhaps its machine's tree as --root.");
    if (!profile->total.samples)
        return words_of("No score: %s.", profile->counts[SJ_COUNT_SEEN]
                                             ? "no sampled access went to memory"
                                             : "nothing was sampled in this time");
    for (size_t node = 0; node < geometry->count; node++)
        with_cpus += geometry->nodes[node].socket >= 0;
    if (with_cpus < 2)
        return words_of("No score: only one NUMA node has CPUs.");
    if (profile->scored)
        return words_of("No score: only nodes without CPUs were accessed.");
    if (geometry->distances[0][0])
        return words_of("No score: the firmware gives all nodes the same distance.");
    return words_of("No score: perf.data holds no distances. Name the recorded machine's tree "
                    "with --root, which is / on that machine.");
}

static double placed_total(const struct sj_profile *profile)
{
    double bytes = 0;

    for (size_t node = 0; node < profile->geometry->count; node++)
        bytes += (double)profile->node_placed_bytes[node];
    return bytes;
}

struct words placement_remark(const struct sj_profile *profile)
{
    struct sj_maybe share = placed_share_of(profile);

    if (!profile->has_placement)
        return (struct words){""};
    if (!share.known)
        return words_of("Placement, not traffic: %s of memory%s.",
                        size_words(placed_total(profile)).text,
                        profile->geometry->count == 1 ? ", on the only NUMA node"
                                                      : "; -j or -p tells how much of it is local");
    return words_of("Placement, not traffic: %.0f%% of %s lies where its threads run.",
                    100 * share.value, size_words(placed_total(profile)).text);
}

/* Nodes without CPUs are left out: memory is put there on purpose. */
static struct words advise_process(const struct sj_profile *profile, const struct sj_actor *process)
{
    const struct sj_geometry *geometry = profile->geometry;
    const uint64_t *memory = process->node_bytes, *cpus = memory + geometry->count;
    const char *what = is_first_touch(profile) ? "first touches" : "accesses";
    double bytes = (double)sj_tally_bytes(&process->tally), away = 0;
    uint64_t unvisited[SJ_MAX_NODES] = {0};
    size_t home = heaviest_of(cpus, geometry->count), most = heaviest_of(memory, geometry->count);
    struct words who = words_of(*process->command ? "process %d (%s)" : "process %d", process->pid,
                                process->command);

    for (size_t node = 0; node < geometry->count; node++) {
        /* A process may start on any node before it is bound. */
        bool visited = cpus[node] > cpus[home] / 20;
        unvisited[node] = !visited && geometry->nodes[node].socket >= 0 ? memory[node] : 0;
        away += (double)unvisited[node];
    }
    if (away >= bytes / 2)
        return words_of("%s runs on node %d, but %.0f%% of its %s go to memory where it does "
                        "not run, most to node %d: bind both to one node (srun --cpu-bind=cores "
                        "--mem-bind=local, or numactl).",
                        who.text, geometry->nodes[home].id, 100 * away / bytes, what,
                        geometry->nodes[heaviest_of(unvisited, geometry->count)].id);
    if (process->migrations >= 10 * sj_max(process->threads, 1))
        return words_of("the threads of %s moved between nodes %" PRIu64 " times: pin them (srun "
                        "--cpu-bind=cores, OMP_PROC_BIND=true).",
                        who.text, process->migrations);
    if ((double)memory[most] >= 0.8 * bytes && geometry->nodes[most].socket >= 0)
        return words_of("%s runs on several nodes, but %.0f%% of its %s go to node %d: let each "
                        "thread first touch its own data, or use numactl --interleave.",
                        who.text, 100 * (double)memory[most] / bytes, what,
                        geometry->nodes[most].id);
    return (struct words){""};
}

static uint64_t remote_bytes(const struct sj_actor *process)
{
    return process->tally.bytes[SJ_REACH_DIE] + process->tally.bytes[SJ_REACH_SOCKET];
}

struct words advice_remark(const struct sj_profile *profile)
{
    const struct sj_actor *worst = NULL;
    struct sj_maybe placed = placed_share_of(profile);

    /* Advice needs a process with enough samples, many of them remote, in a profile with many. */
    for (size_t i = 0; i < sj_profile_rows(profile, SJ_LIST_PROCESSES); i++) {
        const struct sj_actor *process = sj_profile_row(profile, SJ_LIST_PROCESSES, i);
        if (process->pid > 0 && process->tally.samples >= 50 &&
            (!is_first_touch(profile) || remote_bytes(process) >= LEAST_ADVISED_BYTES) &&
            remote_bytes(process) > sj_tally_bytes(&process->tally) / 3 &&
            (!worst || remote_bytes(process) > remote_bytes(worst)))
            worst = process;
    }
    if (worst && remote_share_of(&profile->total).value >= 0.1)
        return advise_process(profile, worst);
    size_t most = heaviest_of(profile->node_placed_bytes, profile->geometry->count);
    if (sj_profile_has_traffic(profile) || !placed.known || placed.value > 0.5 ||
        profile->placed_remote_bytes < LEAST_ADVISED_BYTES ||
        profile->geometry->nodes[most].socket < 0)
        return (struct words){""};
    return words_of("%.0f%% of the memory lies away from its threads, and node %d holds the most: "
                    "bind both to the same nodes (srun --cpu-bind=cores --mem-bind=local, or "
                    "numactl).",
                    100 * (1 - placed.value), profile->geometry->nodes[most].id);
}
