/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Binding and starting a vendor's library. */
#include "sensors/library.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

static int bind_symbol(void *handle, const struct sj_symbol *symbol, void *calls,
                       struct sj_error *err)
{
    void *address = dlsym(handle, symbol->name);

    memcpy((char *)calls + symbol->offset, (const void *)&address, sizeof(address));
    return address || symbol->optional ? 0 : sj_errprintf(err, "lacks %s", symbol->name);
}

int sj_library_start(const struct sj_probe *probe, struct sj_library *library, void *calls,
                     struct sj_error *err)
{
    void *handle = NULL;
    int (*init)(void);

    for (const char *const *file = library->files; *file && !handle; file++)
        handle = sj_library_open(probe->root, *file, file == library->files ? err : NULL);
    if (!handle || bind_symbol(handle, &(struct sj_symbol){.name = library->init}, &init, err) < 0)
        return -1;
    for (const struct sj_symbol *symbol = library->symbols; symbol->name; symbol++)
        if (bind_symbol(handle, symbol, calls, err) < 0)
            return -1;
    int code = library->started_in == getpid() ? 0 : init();
    if (code)
        return sj_errprintf(err, "%s failed with code %d", library->init, code);
    library->started_in = getpid();
    return 0;
}
