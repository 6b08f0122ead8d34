/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Slurm program that has loaded the plugin. */
#include "slurm/host.h"

#include <dlfcn.h>
#include <string.h>

#include "slurm/private.h"

enum sj_host sj_host_kind(void)
{
    /* By what it exports: sites rename the programs, and Debian does. */
    if (dlsym(RTLD_DEFAULT, "job_manager"))
        return SJ_HOST_SLURMSTEPD;
    if (dlsym(RTLD_DEFAULT, "slurmd_req"))
        return SJ_HOST_SLURMD;
    return dlsym(RTLD_DEFAULT, "slurmctld_config") ? SJ_HOST_SLURMCTLD : SJ_HOST_OTHER;
}

void sj_host_log(enum sj_log_level level, const char *message)
{
    (level == SJ_LOG_ERROR ? slurm_error : slurm_info)("sjoule: %s", message);
}

void sj_host_conf_path(char *path, size_t size)
{
    char *beside = slurm_get_extra_conf_path("sjoule.conf");

    sj_options_locate(beside, path, size);
    slurm_xfree((void **)&beside);
}

void sj_host_show_options(void *list, const struct sj_options *options)
{
    char name[64], value[256];
    const char *key;

    for (size_t i = 0; (key = sj_options_show(options, i, value, sizeof(value))); i++) {
        struct slurm_key_pair *pair =
            slurm_xcalloc(1, sizeof(*pair), true, false, __FILE__, __LINE__, __func__);
        snprintf(name, sizeof(name), "Sjoule%s", key);
        *pair = (struct slurm_key_pair){slurm_xstrdup(name), slurm_xstrdup(value)};
        slurm_list_append(list, pair);
    }
}

/* Slurm's wire format: big-endian numbers; strings and arrays after a 32-bit count. */
struct cursor {
    const unsigned char *at, *end;
    bool overrun;
};

static const unsigned char *skip(struct cursor *cursor, uint64_t bytes)
{
    const unsigned char *start = cursor->at;

    cursor->overrun |= bytes > (uint64_t)(cursor->end - cursor->at);
    if (cursor->overrun)
        return NULL;
    cursor->at += bytes;
    return start;
}

static uint32_t take_number(struct cursor *cursor, size_t bytes)
{
    const unsigned char *start = skip(cursor, bytes);
    uint32_t value = 0;

    for (size_t i = 0; start && i < bytes; i++)
        value = value << 8 | start[i];
    return value;
}

static const char *take_string(struct cursor *cursor)
{
    uint32_t size = take_number(cursor, 4);
    const char *text = (const char *)skip(cursor, size);

    return text && size && !text[size - 1] ? text : "";
}

/* CpuSpecList counts threads, and reserves the whole core of each. */
static int count_spec_cores(const char *cpu_spec_list, int threads)
{
    struct sj_cpuset cpus, cores = {0};

    if (threads < 1 || sj_cpuset_parse_list(&cpus, cpu_spec_list) < 0)
        return 0;
    SJ_FOR_EACH_CPU (cpu, &cpus)
        sj_cpuset_add(&cores, cpu / threads);
    return sj_cpuset_count(&cores);
}

/* Follows pack_slurmd_conf_lite() in src/slurmd/common/slurmstepd_init.c. */
static bool unpack_node(struct sj_host_node *node, struct cursor *cursor)
{
    char conf[sizeof(node->places.conf)];

    skip(cursor, 2);     /* protocol version */
    take_string(cursor); /* host name */
    skip(cursor, 2 + 2); /* CPUs, boards */
    uint32_t cores = take_number(cursor, 2);
    cores *= take_number(cursor, 2);
    int threads = (int)take_number(cursor, 2);
    skip(cursor, SJ_SLURM_AT_LEAST(23, 11) ? 2 : 0); /* threads of the hardware */
    int spec_cores = count_spec_cores(take_string(cursor), threads);
    int core_spec_count = (int)take_number(cursor, 2);
    skip(cursor, 8 + 8); /* two memory sizes */
    node->hides_threads = 2 * cores * (uint32_t)threads <= take_number(cursor, 2);
    for (int map = 0; map < 2; map++)
        skip(cursor, 2 * (uint64_t)take_number(cursor, 4));
    if (SJ_SLURM_AT_LEAST(24, 5))
        take_string(cursor); /* slurm.conf */
    const char *spool = take_string(cursor), *name = take_string(cursor);
    if (cursor->overrun || !*spool || !*name || strchr(name, '/'))
        return false;
    sj_host_conf_path(conf, sizeof(conf));
    node->places = sj_places_of_node(name, conf);
    node->allocatable_cores = (int)cores - (spec_cores ? spec_cores : core_spec_count);
    return true;
}

/* The daemon's own record is private and changes with most releases. Its packed form, which slurmd
 * sends to each step, has hardly changed, and reading it wrongly cannot crash. */
int sj_host_node(struct sj_host_node *node, struct sj_error *err)
{
    slurm_pack_conf_fn pack = (slurm_pack_conf_fn)dlsym(RTLD_DEFAULT, "pack_slurmd_conf_lite");
    void **conf = dlsym(RTLD_DEFAULT, "conf");
    bool understood = false;

    if (pack && conf && *conf) {
        struct slurm_buffer *buffer = slurm_init_buf(4096);
        pack(*conf, buffer);
        struct cursor cursor = {buffer->head, buffer->head + buffer->processed, false};
        understood = unpack_node(node, &cursor);
        slurm_free_buf(buffer);
    }
    return understood ? 0
                      : sj_errprintf(err, "this build of Slurm does not describe its node as "
                                          "the released ones do");
}
