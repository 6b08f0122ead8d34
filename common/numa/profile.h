/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who accessed which node's memory, in a bounded space. */
#ifndef SJOULE_NUMA_PROFILE_H
#define SJOULE_NUMA_PROFILE_H

#include "base/options.h"
#include "numa/geometry.h"
#include "numa/sample.h"
#include "numa/timeline.h"

/* Past these the lighter half of a list is dropped. The total and the matrix stay exact; a row
 * that was dropped and came back counts from its return. */
#define SJ_MAX_PROCESSES 2048
#define SJ_MAX_THREADS 8192
#define SJ_MAX_AREAS 4096

#define SJ_COMMAND_SIZE 64
#define SJ_AREA_NAME_SIZE 96

struct sj_tally {
    uint64_t samples;
    uint64_t bytes[SJ_REACHES]; /* numa_local, numa_die, numa_socket, numa_other */
    double cost;                /* numa_cost, in bytes; means nothing unless profile->scored */
};

static inline uint64_t sj_tally_bytes(const struct sj_tally *tally)
{
    return tally->bytes[SJ_REACH_LOCAL] + tally->bytes[SJ_REACH_DIE] +
           tally->bytes[SJ_REACH_SOCKET] + tally->bytes[SJ_REACH_OTHER];
}

/* A process or a thread. Commands and names are users' bytes: not always UTF-8 or printable. */
struct sj_actor {
    int pid, tid;     /* equal for a process */
    uint32_t threads; /* of a process: at least so many */
    bool has_cpu_time;
    uint64_t cpu_ns;
    uint64_t migrations; /* between nodes: those that samples or context switches showed */
    struct sj_tally tally;
    char command[SJ_COMMAND_SIZE]; /* empty if unknown */
    /* Processes only: [n] is bytes from node n's memory, [count + n] bytes by node n's CPUs. */
    uint64_t node_bytes[];
};

/* A mapping of a process or, where none is known, the sampled part of an aligned GiB. */
struct sj_area {
    int pid;
    uint64_t start, end;
    struct sj_tally tally;
    uint64_t latency_cycles, latency_samples; /* their quotient is the mean */
    char name[SJ_AREA_NAME_SIZE]; /* a path's end, "[heap]", "[anon]"; empty without a mapping */
    uint64_t node_bytes[];        /* from each node's memory */
};

struct sj_cell {
    uint64_t samples, bytes;
};

enum sj_count {
    SJ_COUNT_SEEN,        /* every sample, cache hits too */
    SJ_COUNT_UNRESOLVED,  /* memory samples whose CPU or address has no node: in no tally */
    SJ_COUNT_LOST,        /* records that the kernel dropped */
    SJ_COUNT_GAPS,        /* times that sampling stopped: a full AUX ring, throttling */
    SJ_COUNT_COLLISIONS,  /* AUX chunks in which SPE dropped samples */
    SJ_COUNT_BAD_PACKETS, /* damaged SPE packets and perf records */
    SJ_COUNTS
};

enum sj_list {
    SJ_LIST_PROCESSES, /* of struct sj_actor */
    SJ_LIST_THREADS,   /* of struct sj_actor */
    SJ_LIST_AREAS,     /* of struct sj_area */
    SJ_LISTS
};

/* Not thread-safe. Whoever fills a profile sets the first group of fields directly. */
struct sj_profile {
    enum sj_method method; /* AUTO: nothing sampled. FAULTS: first touches, which are no traffic */
    uint64_t period, sample_bytes; /* the latest; each sample carries its own weight */
    bool multiplexed;              /* bytes were scaled up for time without a counter */
    uint32_t job_id;               /* 0 for none */
    char host[72];
    uint64_t start_time;  /* seconds since 1970; 0 is unknown */
    uint64_t began_ns;    /* the start on the timelines' clock; 0 to take their first slot */
    uint64_t duration_ns; /* 0 is unknown */
    uint64_t counts[SJ_COUNTS];
    char partial[200];   /* why part of the input is missing; empty if none is */
    char unsampled[320]; /* why there are no samples, such as a sampler's error; or empty */
    bool has_cpu_time;   /* node_cpu_ns was measured */
    bool has_placement;  /* the next three were, at the peak of resident memory */
    uint64_t placed_local_bytes, placed_remote_bytes, node_placed_bytes[SJ_MAX_NODES];
    uint64_t node_cpu_ns[SJ_MAX_NODES];
    struct sj_timeline watts;     /* sj_timeline_add(&watts, sj_now_ns(), watts, seconds) */
    struct sj_geometry *geometry; /* its own copy, which sj_geometry_refresh() may be given */

    /* Only to be read. */
    bool scored;               /* the geometry has a scale of costs */
    struct sj_tally total;     /* total.samples is the number of memory samples */
    struct sj_cell *matrix;    /* [CPU's node * geometry->count + memory's node] */
    struct sj_timeline scores; /* live, on the clock of sj_now_ns() */
    bool overflowed[SJ_LISTS]; /* rows were dropped */

    struct sj_table *lists[SJ_LISTS];
    struct sj_route *routes;
};

struct sj_profile *sj_profile_create(const struct sj_geometry *geometry);
void sj_profile_destroy(struct sj_profile *profile);

/* The mapping that holds a sample's address. */
struct sj_mapping {
    uint64_t start, end;
    uint64_t id; /* stays the same while the mapping grows */
};

/* The rows that a sample went to, each NULL if there is none. */
struct sj_entry {
    struct sj_actor *process, *thread;
    struct sj_area *area;
};

/* Count a memory sample, but not as SJ_COUNT_SEEN. mapping may be NULL. Here and below, a row is
 * valid until the profile next changes, and the caller may write its name, migrations, threads
 * and CPU time. */
struct sj_entry sj_profile_add(struct sj_profile *profile, const struct sj_sample *sample,
                               const struct sj_mapping *mapping);

/* NULL unless it is listed. */
struct sj_actor *sj_profile_process(const struct sj_profile *profile, int pid);
struct sj_actor *sj_profile_thread(const struct sj_profile *profile, int tid);

/* Rows in no order. */
size_t sj_profile_rows(const struct sj_profile *profile, enum sj_list list);
void *sj_profile_row(const struct sj_profile *profile, enum sj_list list, size_t index);

/* All rows, most bytes first, and then NULL. The caller frees the array. */
const void **sj_profile_ranked(const struct sj_profile *profile, enum sj_list list);

/* 1 is all local, 0 all at the greatest distance. False where there is no score. */
bool sj_profile_score(const struct sj_profile *profile, const struct sj_tally *tally,
                      double *score);

/* What one node's CPUs accessed. */
struct sj_tally sj_profile_node_tally(const struct sj_profile *profile, int node);

/* Sampled by hardware, with samples: only then does `total` belong in the numa_* TRES. */
bool sj_profile_has_traffic(const struct sj_profile *profile);

/* The first reason stays. */
void sj_profile_mark_partial(struct sj_profile *profile, const char *format, ...) SJ_PRINTF(2, 3);

/* Add a later interval. Durations and CPU times add up, and the larger placement stays. EINVAL if
 * the nodes differ, or if one has traffic and the other first touches. */
int sj_profile_merge(struct sj_profile *profile, const struct sj_profile *later,
                     struct sj_error *err);

#endif
