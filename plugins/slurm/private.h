/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm's daemons export but its installed headers do not declare. */
#ifndef SJOULE_SLURM_PRIVATE_H
#define SJOULE_SLURM_PRIVATE_H

#include <slurm/slurm.h>
#include <slurm/slurmdb.h>
#include <slurm/spank.h>
#include <stdbool.h>

/* Each declaration below matches the source of every release from 22.05 to 26.05, as
 * testsuite/mirrors/run checks, and configure refuses any other. The host process supplies the
 * symbols: linking libslurm would load a second copy of its state. */

#define SJ_SLURM_AT_LEAST(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#ifdef PROLOG_FLAG_RUN_IN_JOB
#define SJ_PROLOG_IN_JOB PROLOG_FLAG_RUN_IN_JOB
#else
#define SJ_PROLOG_IN_JOB 0
#endif

/* For the entry points that Slurm looks up; all else is hidden. */
#define SJ_EXPORT __attribute__((visibility("default")))

#pragma GCC visibility push(default)

extern slurm_conf_t slurm_conf;

/* src/common/xmalloc.h, xstring.h */
void *slurm_xcalloc(size_t count, size_t size, bool clear, bool try, const char *file, int line,
                    const char *function);
void slurm_xfree(void **pointer);
size_t slurm_xsize(void *pointer);
char *slurm_xstrdup(const char *text);

/* src/common/list.c, bitstring.h */
#define SLURM_LIST_MAGIC 0xDEADBEEF
int slurm_list_for_each(void *list, int (*visit)(void *item, void *arg), void *arg);
int slurm_bit_test(void *bitmap, int64_t bit);
int64_t slurm_bit_size(void *bitmap);

/* src/common/plugin.h, assoc_mgr.h */
void *plugin_load_and_link(const char *type, int count, const char *names[], void *functions[]);
void plugin_unload(void *plugin);
int assoc_mgr_find_tres_pos(slurmdb_tres_rec_t *tres, bool locked);
extern uint32_t g_tres_count;

/* src/common/read_config.h */
struct slurm_key_pair {
    char *name, *value;
};
char *slurm_get_extra_conf_path(const char *name);

/* src/common/pack.h; later releases append members. */
struct slurm_buffer {
    uint32_t magic;
    unsigned char *head;
    uint32_t size, processed;
};
struct slurm_buffer *slurm_init_buf(uint32_t size);
void slurm_free_buf(struct slurm_buffer *buffer);

/* src/common/spank.c. spank_get_item() reads only these members of its handle. */
#define SLURM_SPANK_MAGIC 0x00a5a500
#define SLURM_SPANK_REMOTE 2
struct spank_stack {
    int type;
};
struct spank_handle {
    int magic;
    void *plugin;
    int phase;
    void *job, *task;
    struct spank_stack *stack;
};

/* src/interfaces/acct_gather.h, acct_gather_profile.h */
#define SLURM_PROFILE_NO_PARENT (-1)
#define SLURM_PROFILE_UINT64 1
struct slurm_profile_field {
    const char *name;
    int type;
};
int acct_gather_profile_g_create_dataset(const char *name, int64_t parent,
                                         struct slurm_profile_field *fields);
int acct_gather_profile_g_add_sample_data(int dataset, void *values, time_t when);
bool acct_gather_suspend_test(void);

/* src/interfaces/gres.h: the first members of each. */
struct slurm_gres_device {
    int index, alloc;
    uint32_t major, minor;
};
struct slurm_gres_job {
    uint32_t type_id;
    char *type_name;
    uint16_t flags, cpus_per_gres;
    uint64_t per_job, per_node;
};
struct slurm_gres_state {
    uint32_t config_flags, plugin_id;
    struct slurm_gres_job *job; /* in a job's list */
    char *name;
};
/* The last two arguments are unused without a binding. */
#if SJ_SLURM_AT_LEAST(23, 2)
void *gres_g_get_devices(void *states, bool of_job, uint16_t accel_bind, char *tres_bind, int task,
                         void *step);
#else
void *gres_g_get_devices(void *states, bool of_job, uint16_t accel_bind, char *tres_bind, int task,
                         pid_t pid);
#endif
#define SLURM_GRES_BITMAP 1
int gres_get_job_info(void *states, const char *name, uint32_t node, int what,
                      void *result); /* to 24.05 */
int gres_get_step_info(void *states, const char *name, uint32_t node, int what, void *result);

/* src/interfaces/jobacct_gather.h: struct jobacctinfo, checked again at run time. */
#define SLURM_TRES_ENERGY_AT 2
#define SLURM_TRES_ENERGY_ID 3
struct slurm_tres_usage {
    uint64_t *max, *max_node, *max_task, *min, *min_node, *min_task, *tot;
};
struct slurm_jobacct {
    pid_t pid;
    uint64_t sys_cpu_sec;
    uint32_t sys_cpu_usec;
    uint64_t user_cpu_sec;
    uint32_t user_cpu_usec, act_cpufreq;
    acct_gather_energy_t energy;
    double last_total_cputime, this_sampled_cputime;
    uint32_t current_weighted_freq, current_weighted_power, tres_count;
    uint32_t *tres_ids;
    void *tres_list;
    struct slurm_tres_usage in, out;
    uint32_t task_id, node_id;
    void *step;
    int dataset_id;
    double last_in_tot, last_out_tot;
    time_t cur_time, last_time;
};

#pragma GCC visibility pop

/* Only slurmd and slurmstepd have these, so they are found with dlsym(). */
typedef void (*slurm_pack_conf_fn)(void *conf, struct slurm_buffer *buffer);
typedef int (*slurm_abs_to_mac_fn)(char *abstract_cores, char **machine_cpus);

#endif
