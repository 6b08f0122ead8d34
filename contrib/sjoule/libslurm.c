/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libslurm, loaded on demand. */
#include "sjoule/libslurm.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "sjoule/command.h"

static void *library;
static bool configuring;

static void explain_exit(void)
{
    if (configuring)
        complain("found no usable slurm.conf; run this where sinfo works, or set SLURM_CONF");
}

int libslurm_open(struct sj_error *err)
{
    const char *path = getenv("SLURM_CONF");

    if (library)
        return 0;
    /* libslurm would wait a minute for it to appear. */
    if (path && access(path, R_OK) < 0)
        return sj_errprintf(err, "cannot read SLURM_CONF, %s: %m", path);
    /* Global, since Slurm's own plugins take their symbols from it. */
    if (!(library = dlopen(SLURM_LIBRARY, RTLD_LAZY | RTLD_GLOBAL)))
        return sj_errprintf(err, "this needs Slurm " SLURM_RELEASE "'s library: %s", dlerror());
    atexit(explain_exit);
    configuring = true;
    SLURM(slurm_init)(NULL);
    configuring = false;
    return 0;
}

void *libslurm_symbol(const char *name)
{
    void *symbol = dlsym(library, name);

    if (!symbol)
        exit(complain("this needs Slurm " SLURM_RELEASE "'s library: %s", dlerror()));
    return symbol;
}
