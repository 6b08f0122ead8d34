/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one place where foreign code is loaded. */
#include <dlfcn.h>

#include "sensors/library.h"

void *sj_library_open(const struct sj_root *root, const char *file, struct sj_error *err)
{
    if (!sj_root_is_live(root)) {
        sj_errprintf(err, "is only used on the live machine");
        return NULL;
    }
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        sj_errprintf(err, "%s", dlerror());
    return handle;
}
