/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Walking a perf record by its sample_type. */
#include "numa/records.h"

/* Older kernel headers lack them. */
#define SAMPLE_CGROUP (1U << 21)
#define SAMPLE_DATA_PAGE_SIZE (1U << 22)
#define SAMPLE_WEIGHT_STRUCT (1U << 24)
#define FORMAT_LOST (1U << 4)
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

static size_t count_bits(uint64_t bits)
{
    size_t count = 0;

    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

static inline uint64_t take_if(struct sj_bytes *body, uint64_t present)
{
    return present ? sj_take(body, 8) : 0;
}

static inline void take_thread(struct sj_bytes *body, uint64_t type, struct sj_sample *sample)
{
    uint64_t ids = type & PERF_SAMPLE_TID ? sj_take(body, 8) : UINT64_MAX;

    sample->pid = (int)(uint32_t)ids;
    sample->tid = (int)(ids >> 32);
    sample->time_ns = take_if(body, type & PERF_SAMPLE_TIME);
}

static inline void take_origin(struct sj_bytes *body, uint64_t type,
                               struct sj_record_fields *fields)
{
    if (type & PERF_SAMPLE_ID)
        fields->id = sj_take(body, 8);
    take_if(body, type & PERF_SAMPLE_STREAM_ID);
    fields->sample.cpu = type & PERF_SAMPLE_CPU ? (int)(uint32_t)sj_take(body, 8) : -1;
}

static void skip_counts(struct sj_bytes *body, uint64_t format)
{
    uint64_t values = format & PERF_FORMAT_GROUP ? sj_take(body, 8) : 1;
    uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);

    sj_skip(body, count_bits(times), 8);
    sj_skip(body, values, 8 + 8 * count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST)));
}

/* What lies between the period and the weight. */
static void skip_traces(struct sj_bytes *body, const struct perf_event_attr *attr)
{
    uint64_t type = attr->sample_type;

    if (type & PERF_SAMPLE_READ)
        skip_counts(body, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sj_skip(body, sj_take(body, 8), 8);
    if (type & PERF_SAMPLE_RAW)
        sj_skip(body, sj_take(body, 4), 1);
    if (type & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t branches = sj_take(body, 8);
        take_if(body, attr->branch_sample_type & BRANCH_HW_INDEX);
        sj_skip(body, branches, attr->branch_sample_type & BRANCH_COUNTERS ? 32 : 24);
    }
    if (take_if(body, type & PERF_SAMPLE_REGS_USER))
        sj_skip(body, count_bits(attr->sample_regs_user), 8);
    uint64_t stack_bytes = take_if(body, type & PERF_SAMPLE_STACK_USER);
    sj_skip(body, stack_bytes, 1);
    take_if(body, stack_bytes);
}

static void take_access(struct sj_bytes *body, const struct perf_event_attr *attr,
                        struct sj_record_fields *fields)
{
    uint64_t type = attr->sample_type;

    skip_traces(body, attr);
    fields->sample.latency =
        (uint32_t)take_if(body, type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
    fields->sample.level = sj_data_source_level(take_if(body, type & PERF_SAMPLE_DATA_SRC));
    take_if(body, type & PERF_SAMPLE_TRANSACTION);
    if (take_if(body, type & PERF_SAMPLE_REGS_INTR))
        sj_skip(body, count_bits(attr->sample_regs_intr), 8);
    fields->sample.physical = take_if(body, type & PERF_SAMPLE_PHYS_ADDR);
    take_if(body, type & SAMPLE_CGROUP);
    fields->page_bytes = take_if(body, type & SAMPLE_DATA_PAGE_SIZE);
}

static bool take_trailer(struct sj_bytes *body, uint64_t type, struct sj_record_fields *fields)
{
    size_t size =
        8 * count_bits(type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                               PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER));
    if (size > body->left)
        return false;
    body->left -= size;
    struct sj_bytes trailer = {body->at + body->left, size, false};

    take_thread(&trailer, type, &fields->sample);
    take_origin(&trailer, type, fields);
    if (type & PERF_SAMPLE_IDENTIFIER)
        fields->id = sj_take(&trailer, 8);
    return true;
}

bool sj_record_read(const struct perf_event_attr *attr, uint32_t type, struct sj_bytes *body,
                    bool whole, struct sj_record_fields *fields)
{
    uint64_t sample_type = attr->sample_type;

    *fields = (struct sj_record_fields){0};
    if (type != PERF_RECORD_SAMPLE)
        return take_trailer(body, attr->sample_id_all ? sample_type : 0, fields);
    fields->id = take_if(body, sample_type & PERF_SAMPLE_IDENTIFIER);
    take_if(body, sample_type & PERF_SAMPLE_IP);
    take_thread(body, sample_type, &fields->sample);
    fields->sample.address = take_if(body, sample_type & PERF_SAMPLE_ADDR);
    take_origin(body, sample_type, fields);
    fields->period = take_if(body, sample_type & PERF_SAMPLE_PERIOD);
    if (whole)
        take_access(body, attr, fields);
    return !body->overrun;
}
