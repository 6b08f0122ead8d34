/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of the kernel's perf records. */
#ifndef SJOULE_NUMA_RECORDS_H
#define SJOULE_NUMA_RECORDS_H

#include <linux/perf_event.h>

#include "numa/bytes.h"
#include "numa/sample.h"

/* What a sample says, or the end of any other record. */
struct sj_record_fields {
    struct sj_sample sample;         /* without node and bytes */
    uint64_t id, period, page_bytes; /* 0 where there is none */
};

/* body is what follows the header. With `whole` false, a sample is read only up to its period.
 * Any other record's body loses the fields that end it. False if it is too short. */
bool sj_record_read(const struct perf_event_attr *attr, uint32_t type, struct sj_bytes *body,
                    bool whole, struct sj_record_fields *fields);

#endif
