/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One access that memory served, or one first touch, whatever sampled it. */
#ifndef SJOULE_NUMA_SAMPLE_H
#define SJOULE_NUMA_SAMPLE_H

#include <stdint.h>

/* What the hardware says served an access. */
enum sj_level {
    SJ_LEVEL_CACHE,  /* or anything else that is not known to be memory */
    SJ_LEVEL_MEMORY, /* somewhere */
    SJ_LEVEL_LOCAL_MEMORY,
    SJ_LEVEL_REMOTE_MEMORY,
};

struct sj_sample {
    uint64_t time_ns;           /* 0 is unknown */
    uint64_t address, physical; /* 0 is unknown */
    uint64_t bytes;             /* that it stands for */
    int pid, tid, cpu;          /* -1 is unknown */
    int node;                   /* of the memory, as an index of the geometry; -1 is unknown */
    uint32_t latency;           /* in cycles; 0 is unknown */
    enum sj_level level;
};

/* From PERF_SAMPLE_DATA_SRC, as PEBS and IBS fill it. */
enum sj_level sj_data_source_level(uint64_t data_src);

#endif
