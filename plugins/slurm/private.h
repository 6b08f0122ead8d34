/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm's daemons export but its installed headers do not declare. */
#ifndef SJOULE_SLURM_PRIVATE_H
#define SJOULE_SLURM_PRIVATE_H

#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <stdbool.h>

/* Each declaration below matches the source of every release from 22.05 to 26.05, and configure
 * refuses any other. The host process supplies the symbols: linking libslurm would load a second
 * copy of its state. */

#define SJ_SLURM_AT_LEAST(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

/* For the entry points that Slurm looks up; all else is hidden. */
#define SJ_EXPORT __attribute__((visibility("default")))

#pragma GCC visibility push(default)

extern slurm_conf_t slurm_conf;

/* src/common/xmalloc.h, xstring.h */
void *slurm_xcalloc(size_t count, size_t size, bool clear, bool try, const char *file, int line,
                    const char *function);
void slurm_xfree(void **pointer);
char *slurm_xstrdup(const char *text);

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

#pragma GCC visibility pop

/* Only slurmd and slurmstepd have these, so they are found with dlsym(). */
typedef void (*slurm_pack_conf_fn)(void *conf, struct slurm_buffer *buffer);
typedef int (*slurm_abs_to_mac_fn)(char *abstract_cores, char **machine_cpus);

#endif
