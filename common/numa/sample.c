/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The data source of a PEBS or IBS sample. */
#include "numa/sample.h"

#include <linux/perf_event.h>
#include <stdbool.h>

/* Older kernel headers lack them. */
#define LEVEL_NUMBER_CXL 0x9
#define LEVEL_NUMBER_PMEM 0xE

enum sj_level sj_data_source_level(uint64_t data_src)
{
    uint64_t level = data_src >> PERF_MEM_LVL_SHIFT & 0x3FFF;
    uint64_t number = data_src >> PERF_MEM_LVLNUM_SHIFT & 0xF;
    bool remote = data_src >> PERF_MEM_REMOTE_SHIFT & 1;

    if (level & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2))
        return SJ_LEVEL_REMOTE_MEMORY;
    if (number == PERF_MEM_LVLNUM_RAM || level & PERF_MEM_LVL_LOC_RAM)
        return remote ? SJ_LEVEL_REMOTE_MEMORY : SJ_LEVEL_LOCAL_MEMORY;
    return number == LEVEL_NUMBER_CXL || number == LEVEL_NUMBER_PMEM ? SJ_LEVEL_MEMORY
                                                                     : SJ_LEVEL_CACHE;
}
