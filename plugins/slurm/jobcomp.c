/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job completion plugin asks slurmctld. */
#include "slurm/jobcomp.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static char *expand(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = vxstrfmt(format, arguments);
    va_end(arguments);
    return text;
}

/* Slurm writes JobId=N, JobId=A_T(N), JobId=H+O(N), or JobId=N_* for an array's pending tasks. */
uint32_t sj_slurm_job_id(const void *job)
{
    char *text = expand("%pJ", job);
    const char *before = text ? strchr(text, '(') : NULL;

    if (text && !before)
        before = strchr(text, '=');
    uint32_t id = before ? (uint32_t)strtoul(before + 1, NULL, 10) : 0;
    slurm_xfree((void **)&text);
    return id;
}

bool sj_slurm_only_tests_config(void)
{
    const bool *testing = SJ_SLURM_AT_LEAST(23, 11) ? NULL : dlsym(RTLD_DEFAULT, "test_config");

    return testing && *testing;
}
