/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event names to numbers, by libpfm4. */
#include "numa/live/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>

#include "base/units.h"

#define LOOK_UP(library, name) ((__typeof__(&(name)))dlsym(library, #name))

/* The first from Haswell on, the second before Ice Lake. */
static const char *const spellings[] = {"LOAD_LATENCY", "LATENCY_ABOVE_THRESHOLD"};

static bool encode(void *library, unsigned cycles, struct perf_event_attr *attr)
{
    __typeof__(&pfm_initialize) initialize = LOOK_UP(library, pfm_initialize);
    __typeof__(&pfm_terminate) terminate = LOOK_UP(library, pfm_terminate);
    __typeof__(&pfm_get_os_event_encoding) get = LOOK_UP(library, pfm_get_os_event_encoding);
    bool found = false;

    if (!initialize || !terminate || !get || initialize() != PFM_SUCCESS)
        return false;
    for (size_t i = 0; !found && i < SJ_COUNT(spellings); i++) {
        pfm_perf_encode_arg_t arg = {.attr = attr, .size = sizeof(arg)};
        char name[96];
        snprintf(name, sizeof(name), "MEM_TRANS_RETIRED:%s:ldlat=%u:precise=2", spellings[i],
                 cycles);
        found = get(name, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &arg) == PFM_SUCCESS;
    }
    terminate();
    return found;
}

bool sj_pfm_load_latency(unsigned cycles, uint64_t *config, uint64_t *config1)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* its state is global */
    struct perf_event_attr attr = {.size = sizeof(attr)};

    pthread_mutex_lock(&lock);
    void *library = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_LOCAL);
    bool found = library && encode(library, cycles, &attr);
    if (library)
        dlclose(library);
    pthread_mutex_unlock(&lock);
    *config = attr.config;
    *config1 = attr.config1;
    return found;
}
