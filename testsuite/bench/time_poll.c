/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A SPANK plugin that times sjoule's poll and that of Slurm's RAPL plugin, by turns, inside one
 * real slurmstepd. Arguments: the paths of the two. */
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <slurm/spank.h>
#include <unistd.h>

#include "base/units.h"
#include "slurm/private.h"

#define ROUNDS 51
#define POLLS 2000

SPANK_PLUGIN(time_poll, 1)

typedef int get_data_fn(enum acct_energy_type type, void *data);

static void time_polls(const char *name, void *plugin)
{
    get_data_fn *get_data = (get_data_fn *)dlsym(plugin, "acct_gather_energy_p_get_data");
    acct_gather_energy_t energy = {0};
    uint64_t began_ns = sj_now_ns();

    for (int poll = 0; poll < POLLS; poll++)
        get_data(ENERGY_DATA_NODE_ENERGY_UP, &energy);
    uint64_t ns = sj_now_ns() - began_ns;
    slurm_info("%s polled %" PRIu64 " J in %.1f ns", name,
               energy.consumed_energy + energy.base_consumed_energy, (double)ns / POLLS);
}

/* As Slurm's polling thread: to sjoule, a poll on the main thread is a task's last. */
static void *run(void *arg)
{
    char **paths = arg;
    void *ours = dlopen(paths[0], RTLD_LAZY | RTLD_NOLOAD), *theirs = dlopen(paths[1], RTLD_LAZY);

    sleep(2); /* until the step has joules to report */
    for (int round = 0; ours && theirs && round < ROUNDS; round++) {
        time_polls("sjoule", ours);
        time_polls("rapl", theirs);
    }
    return NULL;
}

int slurm_spank_task_post_fork(spank_t spank, int count, char **paths)
{
    pthread_t thread;
    uint32_t step = 0;

    spank_get_item(spank, S_JOB_STEPID, &step);
    if (step == SLURM_EXTERN_CONT)
        return 0;
    if (count != 2 || pthread_create(&thread, NULL, run, paths))
        return -1;
    return pthread_detach(thread);
}
