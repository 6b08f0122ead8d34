/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of a perf.data file. */
#ifndef SJOULE_NUMA_PERFFILE_H
#define SJOULE_NUMA_PERFFILE_H

#include "numa/bytes.h"
#include "numa/stream.h"

enum sj_feature {
    SJ_FEATURE_HOSTNAME = 3,
    SJ_FEATURE_CPUID = 9,
    SJ_FEATURE_CPU_TOPOLOGY = 13,
    SJ_FEATURE_NUMA_TOPOLOGY = 14,
    SJ_FEATURE_PMU_MAPPINGS = 16,
    SJ_FEATURE_CACHE = 20,
    SJ_FEATURE_MEM_TOPOLOGY = 22,
    SJ_FEATURE_DIR_FORMAT = 24,
    SJ_FEATURE_COMPRESSED = 27,
    SJ_FEATURES = 64
};

/* What perf itself adds to the kernel's records. */
enum {
    SJ_RECORD_FIRST_OF_PERF = 64,
    SJ_RECORD_FINISHED_ROUND = 68,
    SJ_RECORD_AUXTRACE_INFO = 70,
    SJ_RECORD_AUXTRACE = 71,
    SJ_RECORD_TIME_CONV = 79,
};

struct sj_perffile {
    struct sj_bytes data, features[SJ_FEATURES]; /* empty where there is none */
    const char *damage;                          /* or NULL */
    size_t nevents, nids;
    struct sj_event *events;
    struct sj_event_id *ids;
    enum sj_method method;
    struct sj_event *spe;     /* among the events, or NULL */
    struct sj_bytes spe_cpus; /* what newer perfs note of each */
};

/* Fails unless it holds memory samples of some kind. Close it in any case. */
int sj_perffile_open(struct sj_perffile *file, const void *data, size_t size, struct sj_error *err);
void sj_perffile_close(struct sj_perffile *file);

/* Say which events count, and by what method. */
int sj_perffile_choose(struct sj_perffile *file, struct sj_error *err);

/* The SPE event as it was on one CPU. */
struct sj_event sj_perffile_spe(const struct sj_perffile *file, int cpu);

/* The event that wrote a record of the kernel's. */
const struct sj_event *sj_perffile_event(const struct sj_perffile *file, uint32_t type,
                                         struct sj_bytes body);

struct sj_file_record {
    struct perf_event_header header;
    struct sj_bytes body;
    struct sj_bytes aux; /* what follows an AUXTRACE record; with `overrun`, as much as is there */
};

/* False at the end, and where no record can start: then some data is left. */
bool sj_perffile_next(struct sj_bytes *data, struct sj_file_record *record);

/* Where the data of an AUXTRACE record comes from. */
struct sj_chunk {
    uint64_t offset; /* in its ring */
    int tid, cpu;
};

/* False if the record is too short. */
bool sj_perffile_chunk(const struct sj_file_record *record, struct sj_chunk *chunk);

static inline const char *sj_take_string(struct sj_bytes *bytes)
{
    return sj_bytes_text(sj_take_bytes(bytes, sj_take(bytes, 4)));
}

/* The recorded machine's. root may be NULL. */
struct sj_geometry *sj_perffile_geometry(const struct sj_perffile *file, const struct sj_root *root,
                                         struct sj_error *err);

#endif
