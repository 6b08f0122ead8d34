/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one place where foreign code is loaded. */
#include <dlfcn.h>
#include <sys/stat.h>

#include "sensors/library.h"

void *sj_library_open(int top, const char *file, struct sj_error *err)
{
    struct stat root, live;

    if (fstat(top, &root) < 0 || stat("/", &live) < 0 || root.st_dev != live.st_dev ||
        root.st_ino != live.st_ino) {
        sj_errprintf(err, "is only used on the live machine");
        return NULL;
    }
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        sj_errprintf(err, "%s", dlerror());
    return handle;
}
